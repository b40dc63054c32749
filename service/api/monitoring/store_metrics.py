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
from service.domain.ledger.breaks import BreakKind
from service.domain.ledger.period import Period, date_of
from service.integrity.witnesses.cosignatures import statuses
from service.projections.histories.reading import owed_to_wallets
from service.projections.ledger.periods import summary
from service.refusals import Refusal
from service.reports.luck import luck_of
from service.reports.standing import Standing
from service.store.database.connection import DatabaseUnavailable
from service.store.database.identity import WrongDatabase
from service.store.redis.safety import Severity, inspect_servers, is_waived
from service.store.refusals import DatabaseBehind, IndexIncomplete


class StoreMetrics(Collector):
    """Read from the store at each scrape, so every server gives the same."""

    def __init__(self, casino: Casino) -> None:
        self._casino = casino

    def collect(self) -> Iterator[Metric]:
        """Play goes on while the database is away, so the other metrics must too."""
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
        today = Period.of(date_of(casino.clock()))
        casino.database.check_takes_writes()
        standing = Standing(casino)
        yield from self._checks(standing, today)
        yield from self._workers(standing)
        yield from self._gold(today)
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
        casino = self._casino
        owed = [sent for _, sent in owed_to_wallets(casino.log)]
        amount = sum(sent.amount for sent in owed) / 10 ** casino.house.last_known().decimals
        age = unix_time(casino.clock()) - unix_time(owed[0].since) if owed else 0
        yield _gauge("wallet_owed_calls", "Credits and rollbacks not yet confirmed.", len(owed))
        yield _gauge("wallet_owed", "Their sum, in the store's currency.", amount)
        yield _gauge("wallet_owed_seconds", "How long the oldest of them has been owed.", age)

    def _checks(self, standing: Standing, today: Period) -> Iterator[Metric]:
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
        alarms = luck_of(
            self._casino.database, self._casino.house.current(), today.last
        ).alarm_counts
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

    def _gold(self, today: Period) -> Iterator[Metric]:
        house, figures = self._casino.house.current(), summary(self._casino.database, today)
        totals, unit = figures.totals(), 10**house.decimals
        owed = {account: totals[account] / unit for account in ("purses", "stacks", "in_play")}
        yield _gauges("liability", "What the house owes players, in its currency.", "account", owed)
        ggr = {table: figures.table(table)["ggr"] / unit for table in house.tables}
        yield _gauges("ggr_today", "Stakes less payouts since midnight UTC.", "table", ggr)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"{PREFIX}_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, readings: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"{PREFIX}_{name}", meaning, labels=[label])
    for labelled, value in readings.items():
        family.add_metric([str(labelled)], value)
    return family
