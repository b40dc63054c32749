"""A player's own limits and exclusions, and what ops may do to an account, a table or the house."""

from typing import TypedDict

from msgspec import convert

from schemas import requests
from service.domain.brands import BrandCurrency
from service.domain.events import player as events
from service.domain.events.house import Paused, Resumed
from service.domain.house.decide import ChangeTableLimits, Enact, HouseCommand
from service.domain.house.offers import Offer
from service.domain.player import commands
from service.http.auth import OPS, PLAYS
from service.http.calls import Result, answer, execute, run
from service.http.routing import REPLAYED, Call, Routes, Scoping
from service.log.receipts import Receipt
from service.views.house import HouseView, TableView, house_view, table_view

routes = Routes("Controls", allow=OPS, body=requests.ReasonRequest)
_BOOKING = {"body": requests.BookingRequest, "status": 201}
_PAUSE = {"body": requests.PauseRequest, "scoping": Scoping.BRAND}


class HouseResult(TypedDict):
    house: HouseView
    table: TableView | None
    receipt: Receipt


@routes.add("POST /v1/players/{id}/limits", body=requests.LimitRequest, allow=PLAYS)
def set_limit(call: Call, player_id: str) -> Result:
    """Set a deposit or loss limit, or lift it with a null `amount`. Loosening waits 24 hours."""
    return execute(call, player_id, convert(call.body, commands.SetLimit))


@routes.add("POST /v1/players/{id}/self-exclusion", body=requests.SelfExclusionRequest, allow=PLAYS)
def self_exclude(call: Call, player_id: str) -> Result:
    """Stop bets and deposits for `days`. Withdrawals stay open. Nobody can cut it short."""
    return execute(call, player_id, commands.SelfExclude(**call.body))


@routes.add("POST /v1/players/{id}/reality-check", body=requests.Empty, allow=PLAYS)
def confirm_reality_check(call: Call, player_id: str) -> Result:
    """Record that the player was told how long they have played, and chose to go on."""
    return execute(call, player_id, events.RealityChecked())


@routes.add("POST /v1/players/{id}/permanent-exclusion", allow=PLAYS | OPS)
def exclude_permanently(call: Call, player_id: str) -> Result:
    """Stop bets and deposits for ever. Withdrawals stay open. Nobody can undo it."""
    return execute(call, player_id, events.PermanentlyExcluded(**call.body))


@routes.add("POST /v1/players/{id}/adjustments", body=requests.AdjustmentRequest, status=201)
def adjust(call: Call, player_id: str) -> Result:
    """Add a signed `amount` to the purse, once for each `reference`."""
    return execute(call, player_id, events.Adjusted(**call.body))


@routes.add("POST /v1/players/{id}/booked-deposits", **_BOOKING)
def book_deposit(call: Call, player_id: str) -> Result:
    """Book a deposit that has arrived, even over a limit or during an exclusion.

    It counts towards the limits. What was not allowed joins the player's `to_return`, which cannot
    be staked and is a break until it is withdrawn.
    """
    return execute(call, player_id, commands.BookDeposit(**call.body))


@routes.add("POST /v1/players/{id}/chargebacks", **_BOOKING)
def charge_back(call: Call, player_id: str) -> Result:
    """Book money that a provider took back, once for each `reference`, which may be the deposit's.

    If the purse is short, the player leaves their table. The purse may then go below zero.
    """
    body = call.body | {"reference": events.CHARGEBACK_PREFIX + call.body["reference"]}
    return execute(call, player_id, commands.ChargeBack(**body))


@routes.add("POST /v1/players/{id}/suspend")
def suspend(call: Call, player_id: str) -> Result:
    """Stop the player's bets, buy-ins, deposits and withdrawals. An open hand can finish."""
    return execute(call, player_id, events.Suspended(**call.body))


@routes.add("POST /v1/players/{id}/reinstate")
def reinstate(call: Call, player_id: str) -> Result:
    """End a suspension."""
    return execute(call, player_id, events.Reinstated(**call.body))


@routes.add("POST /v1/players/{id}/hands/{n}/void")
def void_hand(call: Call, player_id: str, number: int) -> Result:
    """End a stuck hand. It pays the greater of its stake and its last row, and auditors see it."""
    voided = run(call, player_id, commands.VoidHand(number, **call.body))
    return answer(call, call.casino.settlement.pay_out(voided))


@routes.add("POST /v1/players/{id}/close")
def close_account(call: Call, player_id: str) -> Result:
    """Close for good an account with no balance, no open hand and nothing owed to its wallet."""
    return execute(call, player_id, events.AccountClosed(**call.body))


@routes.add("POST /v1/house/pause", **_PAUSE)
def pause_house(call: Call) -> HouseResult:
    """Stop bets and buy-ins at every table, of one `brand` or of all. Open hands can finish."""
    return _for_house(call, Enact((Paused(None, **call.body),)))


@routes.add("POST /v1/house/resume", **_PAUSE)
def resume_house(call: Call) -> HouseResult:
    """End a `brand`'s pause, or the house's, or the hold after a restore. Other pauses stay."""
    return _for_house(call, Enact((Resumed(None, **call.body),)))


@routes.add("POST /v1/tables/{table}/pause", **_PAUSE)
def pause_table(call: Call, table: str) -> HouseResult:
    """Stop bets and buy-ins at one table, for one `brand` or for all. Open hands can finish."""
    return _for_house(call, Enact((Paused(table, **call.body),)), table)


@routes.add("POST /v1/tables/{table}/resume", **_PAUSE)
def resume_table(call: Call, table: str) -> HouseResult:
    """End one table's pause."""
    return _for_house(call, Enact((Resumed(table, **call.body),)), table)


@routes.add("POST /v1/tables/{table}/limits", body=requests.TableLimitsRequest)
def change_table_limits(call: Call, table: str) -> HouseResult:
    """Change a table's stakes or buy-ins, from the next bet on."""
    reason = call.body.pop("reason")
    return _for_house(call, ChangeTableLimits(table, call.body, reason), table)


def _for_house(call: Call, command: HouseCommand, table_id: str | None = None) -> HouseResult:
    """Run a house command, and answer only once every process must have seen the change."""
    casino = call.casino
    mark, replayed = casino.house.execute(command, call.caller.actor, call.key)
    if replayed:
        call.headers |= REPLAYED
    casino.house.wait_until_known()
    house, brand = casino.house.current(), call.body.get("brand")
    offer = Offer(house.table(table_id), BrandCurrency(house.decimals)) if table_id else None
    return {
        "house": house_view(house, brand),
        "table": table_view(house, offer, brand) if offer else None,
        "receipt": casino.receipt(mark),
    }
