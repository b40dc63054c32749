"""For readers that go on past a damaged event, which is the verifier's to report."""

from service.log.records import CorruptLog, ReaderTooOld, Record, decode


def legible(raw: bytes) -> Record | None:
    """None if the event is damaged. One from a later version raises: it must not be skipped."""
    try:
        return decode(raw)
    except ReaderTooOld:
        raise
    except CorruptLog:
        return None
