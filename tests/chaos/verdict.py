"""After the last fault: the model, then the product's own `verify` and books."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta

import msgspec

from ops.client.api import Client, Json
from ops.errors import CouldNotRun
from service.log.envelope import history_of, shard_of
from service.refusals import Unavailable
from service.store.log import Log
from tests.chaos.clients import Clients
from tests.chaos.model import Model
from tests.chaos.product import Product
from tests.chaos.records import ClientRecord, Violation
from tests.chaos.waiting import Stuck, wait_for
from tests.faulty_wallet.accounts import WalletAccounts

_TOTALS = (
    *("deposits", "withdrawals", "hands", "stakes", "payouts", "wallet_net", "closing"),
    *("free_hands", "free_stakes", "free_payouts"),
)


class FinalCheck:
    def __init__(self, product: Product, clients: Clients, log: Log, shards: int) -> None:
        self._product, self._clients, self._log, self._shards = product, clients, log, shards
        self.model, self.events, self.trimmed = Model(), 0, 0

    @property
    def _credentials(self) -> dict[str, str]:
        """Read each time, because a restore issues new staff keys."""
        return self._product.folder.credentials()

    def on_a_broken_product(self) -> Iterator[Violation]:
        """When the product no longer answers, check only its log against the clients' records."""
        return self._against_model({})

    def in_full(self, wallets: dict[str, WalletAccounts]) -> Iterator[Violation]:
        with closing(Client(self._product.url, self._credentials["auditor"])) as auditor:
            live: dict[str, Json] = {}
            try:
                live = {player: _at_rest(auditor, player) for player in self._clients.players}
                report = caught_up(auditor)
            except Stuck as stuck:
                yield Violation("stuck", str(stuck))
                yield from self._against_model(live)
                return
        yield from self._against_model(live)
        yield from self._books(report, live)
        yield from self._wallet(wallets["main"], self._clients.seamless)
        yield from self._wallet(wallets["uk"], self._clients.british)
        yield from self._verify()

    def _against_model(self, live: dict[str, Json]) -> Iterator[Violation]:
        records: dict[str, list[ClientRecord]] = defaultdict(list)
        for record in self._clients.records:
            records[record.request.player].append(record)
        for shard in range(self._shards):
            try:
                lines = self._histories(shard)
            except Unavailable as error:
                yield Violation("lost", f"Shard {shard} cannot be read. {error}")
                continue
            for line in lines[None]:
                yield Violation("unasked", f"Shard {shard} holds {line[:80]!r}, which is no event.")
            for player in self._clients.players:
                if shard_of(history := history_of(player), self._shards) == shard:
                    yield from self.model.check(lines[history], records[player], live.get(player))

    def _histories(self, shard: int) -> dict[str | None, list[bytes]]:
        histories = defaultdict(list)
        self.trimmed += self._log.streams.marks([shard])[0].trimmed
        for page in self._log.pages(shard):
            self.events += len(page)
            for _, line in page:
                histories[_history_in(line)].append(line)
        return histories

    def _books(self, report: Json, live: dict[str, Json]) -> Iterator[Violation]:
        totals = self.model.totals
        put_in = totals["deposits"] - totals["withdrawals"] + totals["wallet_net"]
        held = sum(player["purse"] + player["stack"] for player in live.values())
        if put_in != held + totals["stakes"] - totals["payouts"] - totals["free_payouts"]:
            yield Violation("gold", f"Players hold {held}, which {dict(totals)} do not explain.")
        if report["status"] != "balanced" or report["findings"]:
            found = f"{report['findings']} findings and the breaks {report['breaks'][:3]}"
            yield Violation("books", f"The report says {report['status']}, with {found}.")
        for name in _TOTALS:
            if (reported := report["totals"][name]) != totals[name]:
                yield Violation("books", f"The report has {name} {reported}, not {totals[name]}.")

    def _wallet(self, wallet: WalletAccounts, players: list[str]) -> Iterator[Violation]:
        for stranger in wallet.balances.keys() - set(players):
            yield Violation("wallet", f"The wallet was called for {stranger}, of another brand.")
        for player in players:
            held, due = wallet.balances[player], wallet.start + self.model.won[history_of(player)]
            if held != due:
                yield Violation("wallet", f"The wallet has {held} for {player}, and not {due}.")
        for debit in wallet.open_debits:
            yield Violation("wallet", f"The debit {debit} was never closed.")
        for detail in wallet.violations:
            yield Violation("wallet", detail)

    def _verify(self) -> Iterator[Violation]:
        folder = self._product.folder.path
        export, receipts = folder / "export", folder / "receipts.jsonl"
        receipts.write_bytes(msgspec.json.Encoder().encode_lines(self._clients.receipts))
        verify = ("verify", export, "--log-key", self._credentials["log_key"])
        for command in (("export", "--out", export), (*verify, "--receipts", receipts)):
            done = self._product.command(*command)
            if done.returncode:
                said = (done.stdout + done.stderr)[:1000]
                yield Violation("verify", f"`{command[0]}` ended with {done.returncode}: {said}")
                return


def _history_in(line: bytes) -> str | None:
    try:
        return str(msgspec.json.decode(line)["history"])
    except ValueError:
        return None


def _at_rest(auditor: Client, player: str) -> Json:
    """Once the workers have cashed out any hand that was left open, and paid the wallet."""
    path = f"/v1/players/{player}"

    def is_done() -> bool:
        now = auditor.get(path)
        return not (now["hand"] or (now["wallet"] and now["wallet"]["pending"]))

    wait_for(f"the round of {player} to end", is_done)
    try:
        return auditor.get(path)
    except CouldNotRun as error:
        raise Stuck(str(error)) from None


def caught_up(auditor: Client) -> Json:
    """The report of the whole run, which may have begun before midnight."""
    report: Json = {}
    today = datetime.now(UTC).date()
    period = {"from": today - timedelta(days=1), "to": today}
    left = math.inf

    def has_progressed() -> bool:
        nonlocal left
        report.update(auditor.get("/v1/reports/reconciliation", **period))
        before, left = left, sum(reader["lag"] for reader in (report, *report["readers"]))
        return left < before

    while left:
        wait_for("the workers to catch up", has_progressed)
    return report
