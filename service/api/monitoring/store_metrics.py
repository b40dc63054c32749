"""Prometheus gauges of the store, which all servers share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from service.api.monitoring.request_metrics import PREFIX
from service.casino import Casino
from service.clock import unix_time
from service.domain.house.state import House
from service.domain.ledger.breaks import BreakKind
from service.domain.ledger.period import Period, date_of
from service.domain.markets import (
    Market,
    Selection,
)
from service.domain.player.state import Transaction
from service.integrity.witnesses.cosignatures import statuses
from service.projections.histories.accounts import exposure
from service.projections.histories.reading import owed_to_wallets
from service.projections.ledger.periods import summaries
from service.projections.luck import luck_report
from service.reconciliation.standing import Standing
from service.refusals import Refusal
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import WrongDatabase
from service.store.redis.safety import Severity, inspect_servers, is_waived
from service.store.refusals import DatabaseBehind, IndexIncomplete

_MARKET = ("brand", "currency")  # the labels of every gauge of money


class StoreMetrics(Collector):
    """Read from the store at each scrape, so every server gives the same."""

    def __init__(self, casino: Casino, selection: Selection) -> None:
        self._casino, self._selection = casino, selection

    def collect(self) -> Iterator[Metric]:
        """Play goes on while the database is away, so the other metrics must too."""
        if self._selection.brand:  # a brand's key is told nothing of the store as a whole
            yield from self._wallet()
            yield from self._books(self._casino.standing(self._selection.brand))
            return
        yield from self._checkpoints()
        yield from self._clocks()
        yield _gauge("redis_safe", "1 if Redis has no danger that is not waived.", self._is_safe())
        with suppress(IndexIncomplete):  # during a rebuild, no figure rather than a false one
            yield from self._wallet()
        try:
            from_database = list(self._from_database())
        except (DatabaseBehind, DatabaseUnavailable, WrongDatabase):
            from_database = []
        yield from from_database
        yield _gauge("database_up", "1 if the database answers, and commits.", bool(from_database))

    def _from_database(self) -> Iterator[Metric]:
        casino = self._casino
        casino.database.check_takes_writes()
        standing = casino.standing()
        yield from self._books(standing)
        yield from self._workers(standing)
        yield from self._trimming()
        yield from self._witnesses()

    def _witnesses(self) -> Iterator[Metric]:
        signed, known = self._casino.checkpoints.latest(), statuses(self._casino.database).values()
        up = {each.name: each.up for each in known}
        lag = {each.name: each.lag(signed) for each in known}
        times = {each.name: each.cosigned_at for each in known}
        yield _gauges("witness_up", "1 if it cosigned all that it was last sent.", "witness", up)
        yield _gauges("witness_lag_events", "Signed events it has not cosigned.", "witness", lag)
        yield _gauges(
            "witness_cosigned_timestamp_seconds", "When it last did; 0 if never.", "witness", times
        )

    def _trimming(self) -> Iterator[Metric]:
        log = self._casino.log
        trimmed = sum(marks.trimmed for marks in log.streams.marks(range(log.shards)))
        due = sum(map(len, self._casino.trimmer.trimmable().values()))
        yield _gauge("trimmed_events", "Events that have left Redis.", trimmed)
        yield _gauge("trimmable_events", "Events that are due to leave it.", due)

    def _checkpoints(self) -> Iterator[Metric]:
        log = self._casino.log
        signed, fault = sum(log.watermarks.saved.sizes), log.watermarks.storage.fault()
        unsigned = max(sum(log.sizes()) - signed, 0)
        yield _gauge("signed_events", "Events that a saved checkpoint covers.", signed)
        yield _gauge("unsigned_events", "Events that none covers yet.", unsigned)
        yield _gauge(
            "checkpoints_unwritable", "1 while the checkpoints' folder takes no file.", bool(fault)
        )

    def _is_safe(self) -> bool:
        """A start checks this too, but Redis can be changed or replaced while servers run."""
        casino, settings = self._casino, self._casino.settings
        with suppress(Refusal):
            replicas = casino.shared.current().replicas
            issues = inspect_servers(casino.log.connection, settings.redis_url, replicas)
            return all(it.severity is Severity.WARNING or is_waived(it, settings) for it in issues)
        return False

    def _clocks(self) -> Iterator[Metric]:
        clocks = self._casino.clock_guard.measure()
        yield _gauge("clock_drift_seconds", "This server's clock less Redis's.", clocks.drift or 0)
        yield _gauge(
            "clock_refused", "1 while this server's clock may date no event.", bool(clocks.fault())
        )

    def _wallet(self) -> Iterator[Metric]:
        casino, now = self._casino, unix_time(self._casino.clock())
        owed: dict[Market, list[Transaction]] = {
            market: [] for market in self._selection.markets(casino.house.last_known())
        }
        for player, sent in owed_to_wallets(casino.log):
            owed.get(casino.players.market_of(player), []).append(sent)
        calls = {market: len(own) for market, own in owed.items()}
        sums = {
            market: _whole(sum(each.amount for each in own), market) for market, own in owed.items()
        }
        ages = {market: now - unix_time(own[0].since) if own else 0 for market, own in owed.items()}
        yield _by_market("wallet_owed_calls", "Credits and rollbacks not yet confirmed.", calls)
        yield _by_market("wallet_owed", "Their sum.", sums)
        yield _by_market("wallet_owed_seconds", "How long the oldest of them has been owed.", ages)

    def _books(self, standing: Standing) -> Iterator[Metric]:
        casino, house = self._casino, self._casino.house.current()
        yield from self._gold(house)
        breaks = Counter(each.found.kind for each in standing.breaks)
        yield _gauges(
            "open_breaks",
            "Breaks that are open.",
            "kind",
            {kind: breaks[kind] for kind in BreakKind},
        )
        yield _gauge(
            "findings", "Faults that the verifier has found, closed or not.", standing.findings
        )
        today = date_of(casino.clock(), self._selection.time_zone(house))
        alarms = luck_report(casino.database, house, self._selection, today).alarm_counts
        yield _gauges("luck_alarms", "Alarms of the last seven days.", "kind", alarms)

    def _workers(self, standing: Standing) -> Iterator[Metric]:
        casino, readers = self._casino, standing.lags.items()
        events = {name: reader.events for name, reader in readers}
        seconds = {name: reader.seconds for name, reader in readers}
        yield _gauges(
            "worker_lag_events", "Events that a reader has yet to count.", "reader", events
        )
        yield _gauges(
            "worker_lag_seconds", "How long the oldest of them has waited.", "reader", seconds
        )
        swept = standing.reconciled_at
        yield _gauge(
            "reconciled_timestamp_seconds",
            "Every balance was compared since; 0 if never.",
            unix_time(swept) if swept else 0,
        )
        yield _gauge(
            "days_to_close",
            "Days that are due to be closed, and are not.",
            len(casino.day_closer.days_to_close()),
        )

    def _gold(self, house: House) -> Iterator[Metric]:
        database, markets = self._casino.database, self._selection.markets(house)
        today = {
            market: date_of(self._casino.clock(), house.brands[market.brand].time_zone)
            for market in markets
        }
        figures = {
            day: summaries(database, self._selection, Period.of(day)) for day in set(today.values())
        }
        owed = _family("liability", "What the house owes players.", "account", *_MARKET)
        ggr = _family(
            "ggr_today", "Stakes less payouts since the brand's midnight.", "table", *_MARKET
        )
        for market in markets:
            own, labels = figures[today[market]][market], (market.brand, market.currency)
            totals = own.totals()
            for account in ("purses", "stacks", "in_play"):
                owed.add_metric([account, *labels], _whole(totals[account], market))
            for table in house.tables:
                ggr.add_metric([table, *labels], _whole(own.table(table)["ggr"], market))
        yield from (owed, ggr)
        exposed = exposure(database, self._selection, house.tables)
        most = {market: _whole(exposed[market], market) for market in markets}
        yield _by_market("exposure", "The most that the open hands could still pay.", most)


def _whole(amount: int, market: Market) -> float:
    return amount / int(10**market.decimals)


def _family(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=labels)


def _by_market(name: str, meaning: str, readings: Mapping[Market, float]) -> Metric:
    family = _family(name, meaning, *_MARKET)
    for market, value in readings.items():
        family.add_metric([market.brand, market.currency], value)
    return family


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"{PREFIX}_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, readings: Mapping[Any, float]) -> Metric:
    family = _family(name, meaning, label)
    for labelled, value in readings.items():
        family.add_metric([str(labelled)], value)
    return family
