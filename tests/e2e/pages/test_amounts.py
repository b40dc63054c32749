import pytest

from service.web.language import TAGS
from tests.amounts import DECIMALS, READINGS

READ = """async ([texts, decimals]) => {
    const { amountIn } = await import("/assets/js/ui/amounts.js");
    return texts.map((value) => decimals.map((decimals) => amountIn({ value }, { decimals })));
}"""
WRITE_AND_READ = """async ([amounts, decimals]) => {
    const { readAmount } = await import("/assets/js/ui/amounts.js");
    const { Money } = await import("/assets/js/ui/format.js");
    return decimals.map((decimals) =>
        amounts.map((each) => readAmount(new Money({ decimals }).signed(each), decimals)));
}"""


def test_an_amount_is_read_as_it_was_meant_or_refused(tab, site):
    tab.goto(f"{site}/replay")
    read = tab.evaluate(READ, [list(READINGS), DECIMALS])
    assert dict(zip(READINGS, map(tuple, read), strict=True)) == READINGS


def test_the_pages_own_decimal_mark_is_the_one_that_needs_no_second_mark(tab, site):
    tab.goto(f"{site}/replay?language=de")
    read = tab.evaluate(READ, [["1,250", "1.250", "\uff11\uff12\uff0c\uff15"], DECIMALS])
    assert read == [
        [1250, None, 1250, 125_000_000],
        [1250, None, None, None],
        [None, 1250, 12_500, 1_250_000_000],
    ]


@pytest.mark.parametrize("language", TAGS)
def test_an_amount_that_a_page_writes_reads_back_the_same(tab, site, language):
    tab.goto(f"{site}/replay?language={language}")
    amounts = [0, 1, -1, 1250, -1250, 125_000, 1_250_000, 125_000_000, 10**15 - 1]
    assert tab.evaluate(WRITE_AND_READ, [amounts, DECIMALS]) == [amounts] * len(DECIMALS)
