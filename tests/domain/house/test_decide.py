import pytest
from msgspec.structs import replace

from service.domain.events import house as events
from service.domain.events.player import AccountOpened
from service.domain.game.tower import Rules
from service.domain.house import guards
from service.domain.house.decide import ApplyTables, ChangeTableLimits, Enact, configured
from service.domain.house.keyring import log_signer, rotation_text
from service.domain.house.state import TableNotFound
from service.log.envelope import CorruptLog
from service.log.notes import InvalidLogKey, InvalidNote
from tests.domain.given import CREATED, FOUNDED, LOG_SIGNER, NOW, RUBY, given, given_house

JADE = replace(RUBY, id="jade", name="Jade", copies=9)
NEXT_SIGNER = log_signer("store", b"N" * 32)

PAUSED, RESUMED = events.Paused(None, "why"), events.Resumed(None, "why")
RUBY_PAUSED, RUBY_RESUMED = events.Paused("ruby", "why"), events.Resumed("ruby", "why")
ISSUED = events.StaffKeyIssued("cashier", events.StaffRole.OPERATOR, "hash")
REVOKED = events.StaffKeyRevoked("cashier", "left")
TOKENS_REVOKED = events.StaffTokensRevoked("cashier", "leaked")
ADDED, RETIRED = events.SeedKeyAdded("second"), events.SeedKeyRetired("first", False, "leaked")
BREAK_CLOSED = events.BreakClosed("b1", "kind", 5, "ada", 1, None, "detail", NOW, "explained")
RESTORED = events.LogRestored(2, (3, 0, 0, 0), (), "disk lost")


def day_closed(day):
    return events.DayClosed(day, {}, (3, 0, 0, 0))


def rotated(signer=LOG_SIGNER, store="store", signed_for=NEXT_SIGNER):
    note = signer.sign(rotation_text(store, str(signed_for.key)))
    return events.LogKeyRotated(str(NEXT_SIGNER.key), note)


def name_of(value):
    return getattr(value, "__name__", type(value).__name__)


def test_a_house_is_founded_by_one_command_whose_events_build_on_each_other():
    given(house=()).when(Enact(FOUNDED)).then(*FOUNDED)


def test_nothing_comes_before_the_store_is_created():
    given(house=()).when(Enact((ADDED, CREATED))).then_refused(guards.OutOfOrder)


@pytest.mark.parametrize(
    ("past", "event"),
    [
        ([], PAUSED),
        ([], RUBY_PAUSED),
        ([PAUSED], RUBY_PAUSED),
        ([RUBY_PAUSED], PAUSED),
        ([PAUSED], RESUMED),
        ([RUBY_PAUSED], RUBY_RESUMED),
        ([PAUSED, RESUMED], PAUSED),
        ([RUBY_PAUSED, RUBY_RESUMED], RUBY_PAUSED),
        ([RESTORED], RESUMED),
        ([], ISSUED),
        ([ISSUED], REVOKED),
        ([ISSUED, REVOKED], TOKENS_REVOKED),
        ([], ADDED),
        ([ADDED], RETIRED),
        ([], rotated()),
        ([], day_closed("2026-03-03")),
        ([day_closed("2026-03-02")], day_closed("2026-03-03")),
        ([], BREAK_CLOSED),
        ([BREAK_CLOSED], replace(BREAK_CLOSED, id="b2")),
        ([], RESTORED),
        ([RESTORED], replace(RESTORED, epoch=4)),
    ],
    ids=name_of,
)
def test_a_lawful_event_is_recorded(past, event):
    given_house(*past).when(Enact((event,))).then(event)


@pytest.mark.parametrize(
    ("past", "event", "refusal"),
    [
        ([], CREATED, guards.StoreExists),
        ([PAUSED], PAUSED, guards.AlreadyPaused),
        ([RESTORED], PAUSED, guards.AlreadyPaused),
        ([RUBY_PAUSED], RUBY_PAUSED, guards.AlreadyPaused),
        ([], RESUMED, guards.NotPaused),
        ([PAUSED], RUBY_RESUMED, guards.NotPaused),
        ([RUBY_PAUSED], RESUMED, guards.NotPaused),
        ([], events.Paused("jade", "why"), TableNotFound),
        ([], events.Resumed("jade", "why"), TableNotFound),
        ([ISSUED], replace(ISSUED, hash="another"), guards.KeyExists),
        ([ISSUED, REVOKED], replace(ISSUED, hash="another"), guards.KeyExists),
        ([], REVOKED, guards.KeyNotFound),
        ([ISSUED, REVOKED], REVOKED, guards.KeyNotFound),
        ([], TOKENS_REVOKED, guards.OutOfOrder),
        ([ISSUED], TOKENS_REVOKED, guards.OutOfOrder),
        ([ISSUED, REVOKED, TOKENS_REVOKED], TOKENS_REVOKED, guards.KeyNotFound),
        ([ADDED], ADDED, guards.KeyExists),
        ([], RETIRED, guards.OutOfOrder),
        ([], replace(RETIRED, key="second"), guards.KeyNotFound),
        ([ADDED, RETIRED], RETIRED, guards.KeyNotFound),
        ([], rotated(signer=NEXT_SIGNER), InvalidNote),
        ([], rotated(store="another"), InvalidNote),
        ([], rotated(signed_for=LOG_SIGNER), InvalidNote),
        ([], replace(rotated(), log_key="no key"), InvalidLogKey),
        ([rotated()], rotated(), InvalidNote),
        ([day_closed("2026-03-03")], day_closed("2026-03-03"), guards.AlreadyClosed),
        ([day_closed("2026-03-03")], day_closed("2026-03-02"), guards.AlreadyClosed),
        ([BREAK_CLOSED], BREAK_CLOSED, guards.AlreadyClosed),
        ([], replace(RESTORED, epoch=1), guards.OutOfOrder),
        ([RESTORED], RESTORED, guards.OutOfOrder),
    ],
    ids=name_of,
)
def test_an_unlawful_event_is_refused(past, event, refusal):
    given_house(*past).when(Enact((event,))).then_refused(refusal)


def test_one_unlawful_event_refuses_the_whole_command():
    given_house().when(Enact((ISSUED, PAUSED, PAUSED))).then_refused(guards.AlreadyPaused)


def test_a_players_event_in_the_houses_history_is_corruption():
    with pytest.raises(CorruptLog, match="AccountOpened does not belong"):
        given_house(AccountOpened())


def test_applying_tables_records_only_the_new_and_the_changed():
    renamed = replace(RUBY, name="Red")
    house = given_house().when(ApplyTables((RUBY, JADE), "why")).then(configured(JADE, "why"))
    house = house.when(ApplyTables((renamed,))).then(configured(renamed))
    house.when(ApplyTables((renamed, JADE))).then()


@pytest.mark.parametrize(
    "change", [{"rules": Rules.TAVERN}, {"copies": 9}, {"heroes": 3}, {"par": 16}], ids=str
)
def test_a_tables_terms_never_change(change):
    given_house().when(ApplyTables((replace(RUBY, **change),))).then_refused(guards.TermsFixed)


def test_a_change_of_limits_records_the_whole_table():
    change = ChangeTableLimits("ruby", {"max_stake": 15, "min_buy_in": 3000}, "why")
    changed = replace(RUBY, max_stake=15, min_buy_in=3000)
    given_house().when(change).then(configured(changed, "why"))


@pytest.mark.parametrize(
    "limits",
    [
        {"min_stake": 0},
        {"min_stake": 151},
        {"min_stake": 3001, "max_stake": 9000},
        {"min_buy_in": 0},
        {"min_buy_in": 3001},
    ],
    ids=str,
)
def test_limits_must_agree_with_each_other(limits):
    change = ChangeTableLimits("ruby", limits, "why")
    given_house().when(change).then_refused(guards.InvalidTableLimits)


def test_the_limits_of_an_unknown_table_cannot_change():
    change = ChangeTableLimits("jade", {"max_stake": 30}, "why")
    given_house().when(change).then_refused(TableNotFound, saying="The tables are: ruby.")
