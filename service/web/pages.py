"""Serves the pages. They hold no data and no secret, so anyone may fetch them.

Their policy admits scripts, styles and requests from this server alone, and forbids turning text
into markup. The offline verifier's policy admits its own script and style, and no request at all.
"""

import gzip
import hashlib
from base64 import b64encode
from contextlib import suppress
from functools import lru_cache

from flask import Blueprint, Response, current_app, render_template, request
from jinja2.utils import htmlsafe_json_dumps

from schemas.origins import origin_pattern
from service.domain.audit.trail import SCOPES
from service.domain.brands import MAIN
from service.domain.game.tables import Table
from service.refusals import Unavailable
from service.web.language import ENGLISH, Language, language_for
from service.web.scripts import script_of, style_of

_FORBIDDEN = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_POLICY = f"{_FORBIDDEN}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
_FRAMED = {"pages.table", "pages.replay"}  # by a brand's own sites, and never /ops
_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

blueprint = Blueprint(
    "pages",
    __name__,
    template_folder="templates",
    static_folder="static",
    static_url_path="/assets",
)


@blueprint.get("/")
def table() -> Response:
    origins = _frame_origins()
    framers = {"origins": origins, "pattern": "|".join(map(origin_pattern, origins))}
    return _page("table", _language(), framers=framers)


@blueprint.get("/replay")
def replay() -> Response:
    return _page("replay", _language(), tables=_tables())


@blueprint.get("/ops")
def ops() -> Response:
    trail_types = sorted(SCOPES)
    return _page("ops", language_for([ENGLISH]), trail_types=trail_types)


@blueprint.get("/assets/<any(table, replay, ops):page>.js")
def page_script(page: str) -> Response:
    return _revalidated(script_of(page), "text/javascript")


@blueprint.get("/assets/<any(table, replay, ops):page>.css")
def page_style(page: str) -> Response:
    return _revalidated(style_of(page), "text/css")


@blueprint.get("/replay/offline")
def offline_verifier() -> Response:
    script, style = script_of("replay"), style_of("replay")
    policy = f"{_FORBIDDEN}; script-src {_hash_source(script)}; style-src {_hash_source(style)}"
    inline = {"script": script, "style": style, "policy": policy}
    page = _page("replay", _language(), tables=_tables(), inline=inline)
    page.headers["Content-Disposition"] = 'attachment; filename="fortunes-tower-verifier.html"'
    return page


@blueprint.after_request
def _guard(response: Response) -> Response:
    origins = _frame_origins() if request.endpoint in _FRAMED else ()
    ancestors = " ".join(origins) or "'none'"
    response.headers["Content-Security-Policy"] = f"{_POLICY}; frame-ancestors {ancestors}"
    response.headers.update(_HEADERS)
    return response


def _frame_origins() -> tuple[str, ...]:
    """The frame origins of the brand in the address. --frame-origin is the main brand's."""
    brand_id = request.args.get("brand", MAIN)
    origins: tuple[str, ...] = current_app.config["FRAME_ORIGINS"] if brand_id == MAIN else ()
    with suppress(Unavailable, KeyError):
        origins += current_app.config["READ_BRANDS"]()[brand_id].frame_origins
    return origins


def _language() -> Language:
    """The language that the address names, as a session's does, or else the browser's."""
    named = request.args.get("language")
    return language_for([named] if named else (tag for tag, q in request.accept_languages if q))


def _tables() -> list[Table]:
    """The tables for the replay page, or none in an outage: it can check hands without them."""
    try:
        return list(current_app.config["READ_TABLES"]())
    except Unavailable:
        return []


def _page(page: str, language: Language, **values: object) -> Response:
    html = render_template(
        f"{page}.html",
        page=page,
        language=language.tag,
        catalogue=htmlsafe_json_dumps(language.texts, ensure_ascii=False, indent=0),
        t=lambda key, **placeholders: language.texts[key].format(**placeholders),
        **values,
    )
    response = _revalidated(html, "text/html")
    response.vary.add("Accept-Language")
    return response


def _revalidated(text: str, mimetype: str) -> Response:
    """A response that a browser keeps, and checks for changes before each use."""
    response = Response(text, mimetype=mimetype, headers={"Cache-Control": "no-cache"})
    response.vary.add("Accept-Encoding")
    if request.accept_encodings["gzip"]:
        response.data, response.content_encoding = _compressed(text), "gzip"
    response.add_etag()
    response.make_conditional(request)
    return response


@lru_cache(maxsize=32)
def _compressed(text: str) -> bytes:
    """The text as gzip with no time stamp, so that every process gives a file the same ETag."""
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


def _hash_source(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
