"""Prometheus gauges of the store, which all servers share."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from service.api.monitoring.request_metrics import PREFIX
from service.casino import Casino
from service.clock import unix_time
from service.domain.ledger.breaks import BreakKind
from service.domain.ledger.period import Period, date_of
from service.domain.markets import Market, Selection
from service.domain.player.state import Transaction
from service.integrity.witnesses.cosignatures import statuses
from service.projections.histories.accounts import exposure
from service.projections.histories.reading import owed_to_wallets
from service.projections.ledger.periods import summaries
from service.projections.verifier.luck import luck_report
from service.reconciliation.standing import Standing
from service.refusals import Refusal
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import WrongDatabase
from service.store.redis.safety import Severity, inspect_servers, is_waived
from service.store.refusals import DatabaseBehind, IndexIncomplete

_MARKET = ("brand", "currency")  # the labels of every gauge of money
_GAUGES = {  # each one's meaning, and its labels
    "signed_events": ("Events that a saved checkpoint covers.",),
    "unsigned_events": ("Events that none covers yet.",),
    "checkpoints_unwritable": ("1 while the checkpoints' folder takes no file.",),
    "clock_drift_seconds": ("This server's clock less Redis's.",),
    "clock_refused": ("1 while this server's clock may date no event.",),
    "redis_safe": ("1 if Redis has no danger that is not waived.",),
    "wallet_owed_calls": ("Credits and rollbacks not yet confirmed.", *_MARKET),
    "wallet_owed": ("Their sum.", *_MARKET),
    "wallet_owed_seconds": ("How long the oldest of them has been owed.", *_MARKET),
    "liability": ("What the house owes players.", "account", *_MARKET),
    "ggr_today": ("Stakes less payouts since the brand's midnight.", "table", *_MARKET),
    "exposure": ("The most that the open hands could still pay.", *_MARKET),
    "open_breaks": ("Breaks that are open.", "kind"),
    "findings": ("Faults that the verifier has found, closed or not.",),
    "luck_alarms": ("Alarms of the last seven days.", "kind"),
    "worker_lag_events": ("Events that a reader has yet to count.", "reader"),
    "worker_lag_seconds": ("How long the oldest of them has waited.", "reader"),
    "reconciled_timestamp_seconds": ("Every balance was compared since; 0 if never.",),
    "days_to_close": ("Days that are due to be closed, and are not.",),
    "trimmed_events": ("Events that have left Redis.",),
    "trimmable_events": ("Events that are due to leave it.",),
    "witness_up": ("1 if it cosigned all that it was last sent.", "witness"),
    "witness_lag_events": ("Signed events it has not cosigned.", "witness"),
    "witness_cosigned_timestamp_seconds": ("When it last did; 0 if never.", "witness"),
    "database_up": ("1 if the database answers, and commits.",),
}

Sample = tuple[str, float, *tuple[str, ...]]  # a gauge's name, its value, and its labels' values


class StoreMetrics(Collector):
    """Read from the store at each scrape, so every server gives the same."""

    def __init__(self, casino: Casino, selection: Selection) -> None:
        self._casino, self._selection = casino, selection

    def collect(self) -> Iterable[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=labels)
            for name, (meaning, *labels) in _GAUGES.items()
        }
        for name, value, *labelled in self._samples():
            gauges[name].add_metric(labelled, value)
        return gauges.values()

    def _samples(self) -> Iterator[Sample]:
        """Play goes on while the database is away, so the other metrics must too."""
        if self._selection.brand:  # a brand's key is told nothing of the store as a whole
            yield from self._wallet()
            yield from self._books(self._casino.standing(self._selection.brand))
            return
        yield from self._safety()
        with suppress(IndexIncomplete):  # during a rebuild, no figure rather than a false one
            yield from self._wallet()
        from_database = []
        with suppress(DatabaseBehind, DatabaseUnavailable, WrongDatabase):
            self._casino.database.check_takes_writes()
            standing = self._casino.standing()
            from_database = [*self._books(standing), *self._workers(standing)]
        yield from from_database
        yield "database_up", bool(from_database)

    def _safety(self) -> Iterator[Sample]:
        log, clocks = self._casino.log, self._casino.clock_guard.measure()
        signed = sum(log.watermarks.saved.sizes)
        yield "signed_events", signed
        yield "unsigned_events", max(sum(log.sizes()) - signed, 0)
        yield "checkpoints_unwritable", bool(log.watermarks.storage.fault())
        yield "clock_drift_seconds", clocks.drift or 0
        yield "clock_refused", bool(clocks.fault())
        yield "redis_safe", self._is_safe()

    def _is_safe(self) -> bool:
        """A start checks this too, but Redis can be changed or replaced while servers run."""
        casino, settings = self._casino, self._casino.settings
        with suppress(Refusal):
            replicas = casino.shared.current().replicas
            issues = inspect_servers(casino.log.connection, settings.redis_url, replicas)
            return all(it.severity is Severity.WARNING or is_waived(it, settings) for it in issues)
        return False

    def _wallet(self) -> Iterator[Sample]:
        casino, now = self._casino, unix_time(self._casino.clock())
        markets = self._selection.markets(casino.house.last_known())
        owed: dict[Market, list[Transaction]] = {market: [] for market in markets}
        for player, sent in owed_to_wallets(casino.log):
            owed.get(casino.players.market_of(player), []).append(sent)
        for market, calls in owed.items():
            labels = market.brand, market.currency
            yield "wallet_owed_calls", len(calls), *labels
            yield "wallet_owed", _whole(sum(each.amount for each in calls), market), *labels
            yield "wallet_owed_seconds", now - unix_time(calls[0].since) if calls else 0, *labels

    def _books(self, standing: Standing) -> Iterator[Sample]:
        database, selection, now = self._casino.database, self._selection, self._casino.clock()
        house = self._casino.house.current()
        figures_on = cache(lambda day: summaries(database, selection, Period.of(day)))
        exposed = exposure(database, selection, house.tables)
        for market in selection.markets(house):
            figures = figures_on(date_of(now, house.brands[market.brand].time_zone))[market]
            totals, labels = figures.totals(), (market.brand, market.currency)
            for account in ("purses", "stacks", "in_play"):
                yield "liability", _whole(totals[account], market), account, *labels
            for table in house.tables:
                yield "ggr_today", _whole(figures.table(table)["ggr"], market), table, *labels
            yield "exposure", _whole(exposed[market], market), *labels
        yield from (("open_breaks", standing.open_by_kind[kind], kind) for kind in BreakKind)
        yield "findings", standing.findings
        luck = luck_report(database, house, selection, date_of(now, selection.time_zone(house)))
        yield from (("luck_alarms", count, kind) for kind, count in luck.alarm_counts.items())

    def _workers(self, standing: Standing) -> Iterator[Sample]:
        casino, log, swept = self._casino, self._casino.log, standing.reconciled_at
        for reader, lag in standing.lags.items():
            yield "worker_lag_events", lag.events, reader
            yield "worker_lag_seconds", lag.seconds, reader
        yield "reconciled_timestamp_seconds", unix_time(swept) if swept else 0
        yield "days_to_close", len(casino.day_closer.days_to_close())
        yield "trimmed_events", sum(each.trimmed for each in log.streams.marks(range(log.shards)))
        yield "trimmable_events", sum(map(len, casino.trimmer.trimmable().values()))
        signed = casino.log.watermarks.saved
        for witness in statuses(casino.database).values():
            yield "witness_up", witness.up, witness.name
            yield "witness_lag_events", witness.lag(signed), witness.name
            yield "witness_cosigned_timestamp_seconds", witness.cosigned_at, witness.name


def _whole(amount: int, market: Market) -> float:
    return amount / int(10**market.decimals)
