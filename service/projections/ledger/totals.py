"""Reading totals. The cost follows the number of spans asked for, never the number of events."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from service.adapters.log import Log
from service.adapters.redis.keys import keys_of
from service.domain.ledger.figures import Summary, running
from service.domain.ledger.period import Period
from service.domain.ledger.postings import SettledHand, largest
from service.domain.ledger.totals import ByTable, total_by_table
from service.projections.ledger.layout import check_whole, ledger_keys, read_totals, read_wins


def summary(log: Log, period: Period) -> Summary:
    return Summary(*_sums(log, [list(period.before.spans()), list(period.spans())]))


def series(log: Log, period: Period, kind: int) -> Iterator[tuple[str, Summary]]:
    """Each hour, day or month of the period. A month at either end may be part of one."""
    steps = {name: list(spans) for name, spans in groupby(period.spans(kind), lambda s: s[:kind])}
    before, *within = _sums(log, [list(period.before.spans()), *steps.values()])
    return zip((spans[0] for spans in steps.values()), running(before, within), strict=True)


def largest_wins(log: Log, period: Period) -> list[SettledHand]:
    spans = list(period.spans())
    asks = [("HMGET", ledger_keys(shard).wins, *spans) for shard in range(log.shards)]
    stored = (wins for reply in log.connection.run(asks) for wins in reply if wins)
    return largest(win for wins in stored for win in read_wins(wins))


def _sums(log: Log, groups: Sequence[Sequence[str]]) -> list[ByTable]:
    """One command a shard, so that each shard's figures are those of a single moment."""
    spans = [span for group in groups for span in group]
    asks = [("HMGET", ledger_keys(shard).totals, *spans) for shard in range(log.shards)]
    replies = log.connection.run([*asks, *(("GET", keys_of(s).build) for s in range(log.shards))])
    for shard, build in enumerate(replies[log.shards :]):
        check_whole(shard, build)
    stored = dict(zip(spans, zip(*replies[: log.shards], strict=True), strict=True))
    return [
        total_by_table(read_totals(part) for span in group for part in stored[span] if part)
        for group in groups
    ]
