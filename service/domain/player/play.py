"""Decisions within a hand. No event here holds the seed or an unseen card until the hand ends."""

from datetime import timedelta

from msgspec.structs import asdict, replace

from service.clock import later
from service.domain.events.player import (
    BetPlaced,
    BetRequested,
    CashedOut,
    Events,
    Funds,
    HandSettled,
    HandVoided,
    RowDealt,
    SeedCommitted,
    Wager,
)
from service.domain.game.tables import Table
from service.domain.game.tower import (
    FIRST_ROW,
    Outcome,
    Row,
    build,
    cards_through,
    ending,
    next_row,
)
from service.domain.house.state import House, Retirement
from service.domain.player import refusals
from service.domain.player.commands import Bet, CashOut, Deal, Target, VoidHand
from service.domain.player.dealer import Dealer
from service.domain.player.guards.account import check_nothing_pending
from service.domain.player.guards.bets import check_bet, check_reality
from service.domain.player.state import Hand, Player, cards_of
from service.log.envelope import CorruptLog
from service.refusals import Unavailable

# The wallet has 3 seconds. The rest is for a slow append, and for clocks that differ.
REQUEST_LIFETIME = timedelta(seconds=10)


def bet(player: Player, command: Bet, dealer: Dealer) -> Events:
    """Start a hand with a stake from the stack, or first request the stake from the wallet."""
    if player.wallet and command.table:
        check_nothing_pending(player.wallet)
    table, seed = check_bet(player, dealer.house, command, dealer.now), committed_seed(player)
    check_offered(player, dealer.house, table, command.stake)
    if command.cash_out_at and not dealer.house.brand(player.brand).auto_cash_out:
        raise refusals.NoAutoCashOut("This brand takes no `cash_out_at`. Bet without it.")
    if shorter := command.reality_check_minutes:
        check_reality(player, dealer.house.brand(player.brand).check_interval(shorter), dealer.now)
    if command.commitment != seed.commitment:
        raise refusals.StaleCommitment(f"The commitment for hand {seed.hand} is {seed.commitment}.")
    wager = Wager(
        **asdict(table.terms),
        hand=seed.hand,
        table=table.id,
        stake=command.stake,
        client_seed=command.client_seed,
        house_seq=dealer.house.head.seq,
        free=command.free,
    ).wager_fields()
    match player.funds:
        case Funds.STACK:
            return start_hand(player, BetPlaced(**wager), command.cash_out_at, dealer)
        case Funds.WALLET:
            dealer.server_seed(seed)  # if the key is missing, fail before the stake is taken
            debit, deadline = dealer.new_id("debit"), later(dealer.now, REQUEST_LIFETIME)
            return [BetRequested(**wager, debit=debit, session=command.session, deadline=deadline)]


def start_hand(player: Player, placed: BetPlaced, target: Target | None, dealer: Dealer) -> Events:
    """Every hand starts here, once its stake is taken.

    With a `target` it is also played to its end, in the events that single moves would give.
    """
    server_seed = dealer.server_seed(committed_seed(player))
    if target is None:
        return [placed, deal_row(placed, (), server_seed)]
    deck = cards_of(placed, server_seed, cards_through(target.row))
    rows = target.rows_dealt(build(placed.terms, placed.stake, deck))
    dealt = [RowDealt(**asdict(row), hand=placed.hand) for row in rows]
    return [placed, *dealt, *_stop(placed, rows, server_seed, dealer)]


def deal(player: Player, command: Deal, dealer: Dealer) -> Events:
    hand = _standing_at(player, command.hand, command.row - 1)
    server_seed = dealer.server_seed(committed_seed(player))
    row = deal_row(hand.bet, hand.rows, server_seed)
    rows = (*hand.rows, row)
    return [row, *_stop(hand.bet, rows, server_seed, dealer)] if ending(rows) else [row]


def cash_out(player: Player, command: CashOut, dealer: Dealer) -> Events:
    hand = _standing_at(player, command.hand, command.row)
    return _stop(hand.bet, hand.rows, dealer.server_seed(committed_seed(player)), dealer)


def void_hand(player: Player, command: VoidHand, dealer: Dealer) -> Events:
    """End a hand for ops. Its seed is revealed if possible: often the key is what is missing."""
    hand = _open_hand(player, command.hand)
    try:
        server_seed = dealer.server_seed(committed_seed(player))
    except Unavailable:
        server_seed = None
    void = HandSettled(hand.number, Outcome.VOID, void_payout(hand), server_seed)
    voided = HandVoided(hand.number, hand.rows[-1].row, command.reason)
    return [voided, *_end(hand.bet, void, dealer)]


def void_under(retirement: Retirement, player: Player, hand: Hand, dealer: Dealer) -> Events:
    """End a hand whose seed key is retired."""
    server_seed = None if retirement.lost else dealer.server_seed(committed_seed(player))
    void = HandSettled(hand.number, Outcome.VOID, void_payout(hand), server_seed, retirement.seq)
    return _end(hand.bet, void, dealer)


def void_payout(hand: Hand) -> int:
    """The greater of the stake and the last row's payout, so the house never gains by a void."""
    return max(hand.bet.stake, hand.rows[-1].payout)


def check_hand_exists(player: Player, number: int) -> None:
    if not 0 < number <= player.hands_played:
        raise refusals.HandNotFound(
            f"There is no hand {number}. Hands played: {player.hands_played}."
        )


def deal_row(placed: BetPlaced, above: tuple[Row, ...], server_seed: str) -> RowDealt:
    deck = cards_of(placed, server_seed, cards_through(len(above) + FIRST_ROW))
    return RowDealt(**asdict(next_row(placed.terms, placed.stake, above, deck)), hand=placed.hand)


def committed_seed(player: Player) -> SeedCommitted:
    if player.seed is None:
        raise CorruptLog(f"The history of {player.id} ends without a commitment.")
    return player.seed


def _stop(placed: BetPlaced, rows: tuple[Row, ...], server_seed: str, dealer: Dealer) -> Events:
    """Settle the hand at its last row. That is a cash-out, unless the row itself ends the hand."""
    outcome, last = ending(rows), rows[-1]
    settled = HandSettled(placed.hand, outcome or Outcome.CASHED_OUT, last.payout, server_seed)
    ended = _end(placed, settled, dealer)
    return ended if outcome else [CashedOut(placed.hand, last.row), *ended]


def _end(placed: BetPlaced, settled: HandSettled, dealer: Dealer) -> Events:
    if placed.debit is not None:
        settled = replace(settled, debit=placed.debit, credit=dealer.new_id("credit"))
    return [settled, dealer.commit(placed.hand + 1)]


def _open_hand(player: Player, number: int) -> Hand:
    check_hand_exists(player, number)
    hand = player.open_hand
    if hand is None or hand.number != number:
        raise refusals.HandEnded(f"Hand {number} has ended.")
    return hand


def _standing_at(player: Player, number: int, row: int) -> Hand:
    hand = _open_hand(player, number)
    standing = hand.rows[-1].row
    if standing != row:
        raise refusals.StaleRow(f"Cash out row {standing}, or deal row {standing + 1}.")
    return hand


def check_confirmed(house: House, table_id: str) -> None:
    if table_id in house.unconfirmed_tables:
        raise refusals.TablePaused(f"The table {table_id} is paused. Open hands can still finish.")


def check_offered(player: Player, house: House, table: Table, stake: int) -> None:
    """Refuse a new bet that earlier releases took. Old logs hold such bets, so it is no guard."""
    check_confirmed(house, table.id)
    if not table.is_fair(stake):
        words = house.money_of(player).words
        raise refusals.InvalidStake(
            f"Rounding would take too much of {words(stake)} at {table.id}."
            f" Stake a multiple of {words(table.least_stake)}."
        )
