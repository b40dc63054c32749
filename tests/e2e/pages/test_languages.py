"""The catalogues and the choice among them, with no browser."""

import json
import re

import pytest

from service.web.language import FOLDER, TAGS, language_for

ENGLISH = language_for([]).texts
PLURAL_FORM = re.compile(r"\.(zero|one|two|few|many|other)$")


def placeholders(texts):
    """Each key with the placeholders of its text. A plural's forms all go under its own key."""
    return {
        (PLURAL_FORM.sub("", key), *sorted(set(re.findall(r"\{[^}]*\}", text))))
        for key, text in texts.items()
    }


@pytest.mark.parametrize("tag", TAGS)
def test_a_catalogue_has_the_keys_and_placeholders_of_the_english_one(tag):
    texts = language_for([tag]).texts
    assert placeholders(texts) == placeholders(ENGLISH)
    plurals = {PLURAL_FORM.sub(".other", key) for key in texts if PLURAL_FORM.search(key)}
    assert plurals <= set(texts)


@pytest.mark.parametrize(
    ("path", "browser", "tag"),
    [
        ("/", "", "en"),
        ("/", "fr, de-CH;q=0.9, en;q=0.8", "de"),
        ("/", "sv;q=0, fr", "en"),
        ("/?language=pt-PT", "de", "pt-BR"),
        ("/?language=fi", "de", "en"),
        ("/?language=../en", "de", "en"),
        ("/replay", "ES-mx", "es"),
        ("/replay/offline?language=ja", "de", "ja"),
        ("/ops?language=de", "de", "en"),
    ],
)
def test_a_page_holds_the_one_language_that_its_address_or_its_browser_asks_for(
    world, path, browser, tag
):
    page = world.anyone.open("GET", path, {"Accept-Language": browser}).text
    catalogue = re.search(r'<script id="catalogue".*?>(.*?)</script>', page, re.S)[1]
    assert f'<html lang="{tag}">' in page
    assert json.loads(catalogue) == language_for([tag]).texts


def test_the_pages_use_every_text_and_no_other():
    sections = "|".join({key.partition(".")[0] for key in ENGLISH})
    pages = [*FOLDER.parent.rglob("*.js"), *FOLDER.parent.rglob("*.html")]
    source = "".join(page.read_text(encoding="utf-8") for page in pages)
    written = re.findall(rf"""["'`]((?:{sections})\.[\w.${{}}]*)["'`]""", source)
    # A page may complete a key as it runs: `limit.${kind}` in a script, "limit." ~ in a template.
    patterns = {re.sub(r"\$\{.*?\}|(?<=\.)$", r"\\w+", key) for key in written}
    keys = {PLURAL_FORM.sub("", key) for key in ENGLISH}
    used = {each: set(filter(re.compile(each).fullmatch, keys)) for each in patterns}
    assert [each for each in patterns if not used[each]] == []
    assert keys - set().union(*used.values()) == set()
