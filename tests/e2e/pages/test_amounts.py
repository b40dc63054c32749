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


def test_an_amount_that_a_page_writes_reads_back_the_same(tab, site):
    tab.goto(f"{site}/replay")
    amounts = [0, 1, -1, 1250, -1250, 125_000, 1_250_000, 125_000_000, 10**15 - 1]
    assert tab.evaluate(WRITE_AND_READ, [amounts, DECIMALS]) == [amounts] * len(DECIMALS)
