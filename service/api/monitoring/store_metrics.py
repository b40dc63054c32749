"""Prometheus gauges of the store. They are read at each scrape, so every server gives the same."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from service.api.monitoring.request_metrics import PREFIX
from service.clock import Instant, unix_time
from service.domain.house.state import House
from service.domain.ledger.breaks import BreakKind
from service.domain.ledger.period import Period, date_of
from service.domain.markets import Market, Selection
from service.domain.player.state import Transaction
from service.integrity.witnesses.cosignatures import statuses
from service.play.players import Players
from service.projections.histories.accounts import exposure
from service.projections.histories.reading import owed_to_wallets
from service.projections.ledger.periods import summaries
from service.projections.verifier.luck import luck_report
from service.reconciliation.closing import DayCloser
from service.reconciliation.standing import Standing
from service.recovery.trim import Trimmer
from service.refusals import Refusal
from service.settings import Settings
from service.store.clock_guard import ClockComparison
from service.store.database.connection import Database
from service.store.log import Log
from service.store.redis.safety import Severity, inspect_servers, is_waived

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


class Gauges(Collector):
    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = samples

    def collect(self) -> Iterable[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=labels)
            for name, (meaning, *labels) in _GAUGES.items()
        }
        for name, value, *labelled in self._samples:
            gauges[name].add_metric(labelled, value)
        return gauges.values()


def safety(
    log: Log, clocks: ClockComparison, settings: Settings, replicas: int
) -> Iterator[Sample]:
    signed = sum(log.watermarks.saved.sizes)
    yield "signed_events", signed
    yield "unsigned_events", max(sum(log.sizes()) - signed, 0)
    yield "checkpoints_unwritable", bool(log.watermarks.storage.why_unwritable())
    yield "clock_drift_seconds", clocks.drift or 0
    yield "clock_refused", bool(clocks.why_refused())
    is_safe = False
    with suppress(Refusal):  # a start checks this too, but Redis can be changed while servers run
        issues = inspect_servers(log.connection, settings.redis_url, replicas)
        is_safe = all(it.severity is Severity.WARNING or is_waived(it, settings) for it in issues)
    yield "redis_safe", is_safe


def debts(log: Log, players: Players, markets: list[Market], now: float) -> Iterator[Sample]:
    owed: dict[Market, list[Transaction]] = {market: [] for market in markets}
    for player, sent in owed_to_wallets(log):
        owed.get(players.market_of(player), []).append(sent)
    for market, calls in owed.items():
        labels = market.brand, market.currency
        yield "wallet_owed_calls", len(calls), *labels
        yield "wallet_owed", _whole(sum(each.amount for each in calls), market), *labels
        yield "wallet_owed_seconds", now - unix_time(calls[0].since) if calls else 0, *labels


def books(
    database: Database, house: House, selection: Selection, standing: Standing, now: Instant
) -> Iterator[Sample]:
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


def workers(log: Log, standing: Standing, closer: DayCloser, trimmer: Trimmer) -> Iterator[Sample]:
    for reader, lag in standing.lags.items():
        yield "worker_lag_events", lag.events, reader
        yield "worker_lag_seconds", lag.seconds, reader
    swept = standing.reconciled_at
    yield "reconciled_timestamp_seconds", unix_time(swept) if swept else 0
    yield "days_to_close", len(closer.days_to_close())
    yield "trimmed_events", sum(each.trimmed for each in log.streams.marks(range(log.shards)))
    yield "trimmable_events", sum(map(len, trimmer.trimmable().values()))
    for witness in statuses(log.database).values():
        yield "witness_up", witness.up, witness.name
        yield "witness_lag_events", witness.lag(log.watermarks.saved), witness.name
        yield "witness_cosigned_timestamp_seconds", witness.cosigned_at, witness.name


def _whole(amount: int, market: Market) -> float:
    return amount / int(10**market.decimals)
