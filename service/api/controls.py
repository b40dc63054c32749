"""A player's own limits and exclusions, and what ops may do to an account, a table or the house."""

from msgspec import convert

from schemas import answers, requests
from service.domain.events import player as events
from service.domain.events.house import Paused, Resumed
from service.domain.house.decide import ChangeTableLimits, Enact
from service.domain.player import commands
from service.http.auth import OPS, PLAYS
from service.http.calls import answer, execute, execute_for_house, run
from service.http.routing import Call, Routes, Scoping
from service.http.views import View

routes = Routes("Controls")
_OWN = {"allow": PLAYS, "answer": answers.Result}
_ON_PLAYER = {"allow": OPS, "body": requests.ReasonRequest, "answer": answers.Result}
_BOOKING = _ON_PLAYER | {"body": requests.BookingRequest, "status": 201}
_ON_HOUSE = {"allow": OPS, "body": requests.ReasonRequest, "answer": answers.HouseResult}
_PAUSE = _ON_HOUSE | {"body": requests.PauseRequest, "scoping": Scoping.BRAND}


@routes.add("POST /v1/players/{id}/limits", body=requests.LimitRequest, **_OWN)
def set_limit(call: Call, player_id: str) -> View:
    """Set a deposit or loss limit, or lift it with a null `amount`. Loosening waits 24 hours."""
    return execute(call, player_id, convert(call.body, commands.SetLimit))


@routes.add("POST /v1/players/{id}/self-exclusion", body=requests.SelfExclusionRequest, **_OWN)
def self_exclude(call: Call, player_id: str) -> View:
    """Stop bets and deposits for `days`. Withdrawals stay open. Nobody can cut it short."""
    return execute(call, player_id, commands.SelfExclude(**call.body))


@routes.add("POST /v1/players/{id}/reality-check", **_OWN)
def confirm_reality_check(call: Call, player_id: str) -> View:
    """Record that the player was told how long they have played, and chose to go on."""
    return execute(call, player_id, events.RealityChecked())


@routes.add("POST /v1/players/{id}/permanent-exclusion", **_ON_PLAYER | {"allow": PLAYS | OPS})
def exclude_permanently(call: Call, player_id: str) -> View:
    """Stop bets and deposits for ever. Withdrawals stay open. Nobody can undo it."""
    return execute(call, player_id, events.PermanentlyExcluded(**call.body))


@routes.add(
    "POST /v1/players/{id}/adjustments",
    allow=OPS,
    body=requests.AdjustmentRequest,
    answer=answers.Result,
    status=201,
)
def adjust(call: Call, player_id: str) -> View:
    """Add a signed `amount` to the purse, once for each `reference`."""
    return execute(call, player_id, events.Adjusted(**call.body))


@routes.add("POST /v1/players/{id}/booked-deposits", **_BOOKING)
def book_deposit(call: Call, player_id: str) -> View:
    """Book a deposit that has arrived, even over a limit or during an exclusion.

    It counts towards the limits. What was not allowed joins the player's `to_return`, which cannot
    be staked and is a break until it is withdrawn.
    """
    return execute(call, player_id, commands.BookDeposit(**call.body))


@routes.add("POST /v1/players/{id}/chargebacks", **_BOOKING)
def charge_back(call: Call, player_id: str) -> View:
    """Book money that a provider took back, once for each `reference`, which may be the deposit's.

    If the purse is short, the player leaves their table. The purse may then go below zero.
    """
    body = call.body | {"reference": events.CHARGEBACK_PREFIX + call.body["reference"]}
    return execute(call, player_id, commands.ChargeBack(**body))


@routes.add("POST /v1/players/{id}/suspend", **_ON_PLAYER)
def suspend(call: Call, player_id: str) -> View:
    """Stop the player's bets, buy-ins, deposits and withdrawals. An open hand can finish."""
    return execute(call, player_id, events.Suspended(**call.body))


@routes.add("POST /v1/players/{id}/reinstate", **_ON_PLAYER)
def reinstate(call: Call, player_id: str) -> View:
    """End a suspension."""
    return execute(call, player_id, events.Reinstated(**call.body))


@routes.add("POST /v1/players/{id}/hands/{n}/void", **_ON_PLAYER)
def void_hand(call: Call, player_id: str, number: int) -> View:
    """End a stuck hand. It pays the greater of its stake and its last row, and auditors see it."""
    voided = run(call, player_id, commands.VoidHand(number, **call.body))
    return answer(call, call.casino.settlement.pay_out(voided))


@routes.add("POST /v1/players/{id}/close", **_ON_PLAYER)
def close_account(call: Call, player_id: str) -> View:
    """Close for good an account with no balance, no open hand and nothing owed to its wallet."""
    return execute(call, player_id, events.AccountClosed(**call.body))


@routes.add("POST /v1/house/pause", **_PAUSE)
def pause_house(call: Call) -> View:
    """Stop bets and buy-ins at every table, of one `brand` or of all. Open hands can finish."""
    return execute_for_house(call, Enact((Paused(None, **call.body),)))


@routes.add("POST /v1/house/resume", **_PAUSE)
def resume_house(call: Call) -> View:
    """End a `brand`'s pause, or the house's, or the hold after a restore. Other pauses stay."""
    return execute_for_house(call, Enact((Resumed(None, **call.body),)))


@routes.add("POST /v1/tables/{table}/pause", **_PAUSE)
def pause_table(call: Call, table: str) -> View:
    """Stop bets and buy-ins at one table, for one `brand` or for all. Open hands can finish."""
    return execute_for_house(call, Enact((Paused(table, **call.body),)), table)


@routes.add("POST /v1/tables/{table}/resume", **_PAUSE)
def resume_table(call: Call, table: str) -> View:
    """End one table's pause."""
    return execute_for_house(call, Enact((Resumed(table, **call.body),)), table)


@routes.add("POST /v1/tables/{table}/limits", **_ON_HOUSE | {"body": requests.TableLimitsRequest})
def change_table_limits(call: Call, table: str) -> View:
    """Change a table's stakes or buy-ins, from the next bet on."""
    reason = call.body.pop("reason")
    return execute_for_house(call, ChangeTableLimits(table, call.body, reason), table)
