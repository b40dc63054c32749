"""The page for a regulator, against the house's own books."""

from bs4 import BeautifulSoup

from ops.audit.exports import export_store
from service.domain.money import Money
from tests.e2e.cli.command import run
from tests.world import ok


def test_each_table_and_the_total_are_those_of_reconciliation(world, player, tmp_path):
    ada = world.seat(table="tavern")
    for account in (player, ada):
        for _ in range(3):
            account.play()
        hand = ok(account.bet(30))["hand"]["number"]
        ok(world.ops.post(f"{account.path}/hands/{hand}/void", reason="stuck"))
    ok(ada.bet())
    world.run_workers()
    books = ok(world.ops.get("/v1/reports/reconciliation"))
    export, path, key = tmp_path / "export", tmp_path / "r.html", world.credentials["log_key"]
    export_store(world.casino, export)
    assert run("verify", export, "--log-key", key, "--report", path).exit_code == 0

    page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    rows = page.find("h2", string="Returns by table").find_next("table")("tr")[1:]
    cells = [[next(td.stripped_strings) for td in row("td")[:6]] for row in rows]
    shown = {name: figures for name, *figures in cells}
    euros = Money("EUR", 2).words
    assert shown == {
        each["table"]: [
            str(each["hands"]),
            *(euros(each[name]) for name in ("stakes", "payouts", "ggr")),
            str(each["voids"]),
        ]
        for each in (*books["tables"], books["totals"] | {"table": "Total"})
    }
    assert (books["totals"]["hands"], books["totals"]["voids"]) == (8, 2)
