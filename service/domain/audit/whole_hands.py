"""A fast path for nearly all of a log: check a plainly played hand in one step.

A plain hand is a bet from a stack, played to its end by the player and followed by a commitment,
with no other event of that history between. This only ever accepts. Whatever it declines is checked
an event at a time, which also names the fault. A test checks that both ways give the same result.
"""

from collections.abc import Sequence

from msgspec.structs import astuple, replace

from service.domain.audit.hands import check_seed
from service.domain.audit.legality import check_wager, house_then
from service.domain.audit.timing import Timing
from service.domain.events.player import BetPlaced, CashedOut, HandSettled, RowDealt, SeedCommitted
from service.domain.events.records import Entry
from service.domain.game.shuffle import shuffle
from service.domain.game.tower import LAST_ROW, Outcome, build, cards_through, ending
from service.domain.house.timeline import Timeline
from service.domain.player.state import Hand, Player
from service.log.envelope import Head

GOES_ON = {RowDealt, CashedOut, HandSettled}
MOST_EVENTS = LAST_ROW + 2
_CASHED_OUT = Outcome.CASHED_OUT  # looked up once, not for each hand


def after_plain_hand(
    player: Player, run: Sequence[Entry], house: Timeline, timing: Timing
) -> Player | None:
    """The player after `run`, which starts a command. None, or an objection, declines it."""
    records = [entry.record for entry in run]
    first, *moves, end, last = records
    bet, settled, commitment, seed = first.data, end.data, last.data, player.seed
    if not (
        type(bet) is BetPlaced
        and type(settled) is HandSettled
        and type(commitment) is SeedCommitted
        and settled.server_seed
        and seed
        and _is_one_chain(player.head, run)
        and (first.command, first.at) == (moves[0].command, moves[0].at)
        and moves[-1].command == end.command == last.command
        and moves[-1].at == last.at
        and timing.is_plain(first.at, bet.house_seq, last.at, seed.key, commitment.key)
    ):
        return None
    check_wager(player, bet, house_then(player, bet, house), first.at)
    check_seed(settled.server_seed, seed.commitment)

    number, terms, played = bet.hand, bet.terms, [move.data for move in moves]
    cashed_out = played.pop() if type(played[-1]) is CashedOut else None
    wanted = cards_through(len(played) + 1)
    deck = shuffle(terms, settled.server_seed, bet.client_seed, number, wanted)
    rows = build(terms, bet.stake, deck)
    outcome, final = ending(rows), rows[-1]
    if not (
        [type(row) is RowDealt and astuple(row) for row in played]
        == [(*astuple(row), number) for row in rows]
        and cashed_out == (None if outcome else CashedOut(number, final.row))
        and astuple(settled)
        == (number, outcome or _CASHED_OUT, final.payout, settled.server_seed, None)
        and commitment.hand == number + 1
        and commitment.commitment != seed.commitment
    ):
        return None

    seqs, won = (player.seed_seq, *range(first.seq, last.seq)), settled.payout - bet.stake
    hand = Hand(
        bet, seed.commitment, player.stack, first.at, end.at, end.actor, seqs, rows, settled
    )
    return replace(
        player,
        head=Head(last.seq, run[-1].hash, last.at),
        hand=hand,
        seed=commitment,
        seed_seq=last.seq,
        house_seq=bet.house_seq,
        stack=player.stack + won,
        net=player.net + won,
        lost=player.lost.plus(-won, end.at),
    )


def _is_one_chain(head: Head, run: Sequence[Entry]) -> bool:
    """Whether the events continue the history, in order of time, and are all the player's own."""
    seq, previous, at = head.seq, head.hash, head.at
    for entry in run:
        record = entry.record
        seq += 1
        if record.prev != previous or record.seq != seq or record.at < at:
            return False
        if record.actor != record.history:
            return False
        previous, at = entry.hash, record.at
    return True
