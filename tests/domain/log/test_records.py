import json
import zlib

import pytest

from service.domain.events.player import CashedOut, HandSettled
from service.domain.events.records import ReaderTooOld, decode, seal
from service.log.envelope import CorruptLog, Head, Origin, encode, shard_of

AT = "2026-12-25T09:00:00.123Z"
LINE = (
    b'{"v":1,"history":"player:ada","seq":7,"at":"2026-12-25T09:00:00.123Z","type":"CashedOut",'
    b'"command":"c","request":"r","actor":"player:ada","prev":"ab","data":{"hand":1,"row":3}}'
)


def test_a_commands_events_are_chained_and_only_the_first_has_the_request():
    events = [CashedOut(1, 3), HandSettled(1, "cashed_out", 9, "seed")]
    first, second = seal("player:ada", Head(6, "ab"), AT, Origin("player:ada", "c", "r"), events)
    assert first.raw == LINE == encode(decode(LINE))
    assert json.loads(second.raw) == {
        "v": 1,
        "history": "player:ada",
        "seq": 8,
        "at": AT,
        "type": "HandSettled",
        "command": "c",
        "actor": "player:ada",
        "prev": first.hash,
        "data": {"hand": 1, "outcome": "cashed_out", "payout": 9, "server_seed": "seed"},
    }


@pytest.mark.parametrize(("old", "new"), [(b'"v":1', b'"v":2'), (b"CashedOut", b"Doubled")])
def test_a_reader_that_meets_a_later_format_says_that_it_is_too_old(old, new):
    with pytest.raises(ReaderTooOld):
        decode(LINE.replace(old, new))


@pytest.mark.parametrize(
    "raw", [b"", LINE[:-1], LINE.replace(b":3}", b':"3"}'), LINE.replace(b".123Z", b"Z"), b"\xff"]
)
def test_damaged_bytes_are_corruption(raw):
    with pytest.raises(CorruptLog) as raised:
        decode(raw)
    assert raised.type is CorruptLog


def test_a_player_lives_in_the_shard_of_their_ids_crc():
    assert shard_of("player:ada", 1024) == zlib.crc32(b"ada") % 1024
    assert shard_of("house", 1024) == 0
