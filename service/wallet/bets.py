"""Place a bet. For a seamless player: record the request, ask the wallet once, record the answer.

No lock is held while the wallet is called. If this process dies on the way, the request stays in
the log, and whichever process sees it after its deadline fails it.
"""

from typing import assert_never

from msgspec.structs import replace

from service.clock import Instant, unix_time
from service.domain.events.declaration import Who
from service.domain.events.player import BetFailed, BetPlaced
from service.domain.player import commands, refusals
from service.domain.player.state import Player, Transaction
from service.log.envelope import history_of
from service.play.players import Admit, Executed, Players, one_of_many
from service.refusals import Conflict, Unavailable
from service.store.log import LONGEST_COMMAND, Log, events_of
from service.wallet.client import Accepted, Answer, ClosedBefore, DebitRefused, NoAnswer
from service.wallet.settlement import Settlement
from service.wallet.wallets import Wallets

_WORDS = {
    refusals.InsufficientFunds.code: "The wallet holds too little for this stake.",
    refusals.WalletRefused.code: "The wallet refused this stake.",
    refusals.WalletUnavailable.code: "The wallet gave no usable answer.",
}


class WalletBusy(Unavailable):
    """This process is waiting for as many of the wallet's answers as it may."""


class BetPending(Unavailable):
    """The bet with this Idempotency-Key is still waiting for the wallet."""


class Bets:
    def __init__(
        self, log: Log, players: Players, wallets: Wallets, settlement: Settlement
    ) -> None:
        self._log, self._players = log, players
        self._wallets, self._settlement = wallets, settlement

    def place(
        self,
        player_id: str,
        command: commands.Bet,
        actor: str,
        key: str | None,
        admit: Admit,
    ) -> Executed:
        """The placed bet. A failed one raises its Conflict, on every retry too."""

        def admit_if_room(player: Player) -> None:
            admit(player)
            if player.wallet and command.table and self._wallets.client(player.brand).is_busy:
                raise WalletBusy("The wallet is slow, and too many calls wait for it. Try again.")

        requested = self._players.execute(player_id, command, actor, key, admit_if_room)
        if requested.player.wallet is None:
            return requested
        player, debit = requested.player, _waiting(requested.player, requested)
        if debit and requested.replayed:
            player = self._players.execute(player_id, commands.ExpireBet(), Who.WALLET.value).player
            if _waiting(player, requested):
                raise BetPending("This bet is waiting for the wallet. Send it again, with its key.")
        elif debit:
            answer = self._settlement.send(player, debit)
            conclusion = _conclusion(debit, answer, command.cash_out_at)
            ended = self._players.execute(player_id, conclusion, actor)
            if ended.hand is not None:
                return replace(ended, replayed=False)
            # The wallet took the stake but the bet failed, so send the rollback at once.
            if isinstance(answer, Accepted):
                self._settlement.try_once(ended.player)
            message = answer.message if isinstance(answer, DebitRefused) else None
            return self._outcome(ended.player, requested, message)
        return self._outcome(player, requested)

    def _outcome(self, player: Player, requested: Executed, message: str | None = None) -> Executed:
        """How the request ended, by the events that follow it.

        The wallet's `message` may be personal, so the log does not keep it, and a retry lacks it.
        """
        following = self._log.follow(history_of(player.id), requested.mark.seq, LONGEST_COMMAND)
        for entry in following:
            event = entry.record.data
            if isinstance(event, BetFailed):
                raise _refusal(event, requested.replayed, message)
            if isinstance(event, BetPlaced):
                mark = self._log.mark_of(events_of(entry.record.command, following)[-1])
                return Executed(player, mark, event.hand, requested.replayed)
        raise Unavailable("The log no longer holds this bet's request. It was restored meanwhile.")

    def fail_expired(self, now: Instant) -> None:
        """Fail the requests that are past their deadline, whose process has died."""
        for player_id in self._log.deliveries.expired(unix_time(now)):
            with one_of_many(player_id, "bet left open"):
                self._players.execute(player_id, commands.ExpireBet(), Who.WALLET.value)


def _waiting(player: Player, requested: Executed) -> Transaction | None:
    """The debit of this very request, if that has not ended."""
    pending = player.wallet.pending if player.wallet else None
    return pending if pending and pending.seq == requested.mark.seq else None


def _conclusion(
    debit: Transaction, answer: Answer, target: commands.Target | None
) -> commands.PlaceBet | commands.FailBet:
    match answer:
        case Accepted(balance):
            return commands.PlaceBet(debit.id, balance, target)
        case DebitRefused(status, code):
            refusal = refusals.InsufficientFunds if status == 402 else refusals.WalletRefused
            return commands.FailBet(debit.id, refusal.code, code)
        case NoAnswer() | ClosedBefore():
            return commands.FailBet(debit.id, refusals.WalletUnavailable.code)
        case _:
            assert_never(answer)


def _refusal(failed: BetFailed, replayed: bool, message: str | None) -> Conflict:
    """The refusal of a failed bet. It is a 409 whatever its code, since the request was valid."""
    by_a_guard = f"The bet was stopped by `{failed.code}` while the wallet was asked."
    cause = _WORDS.get(failed.code, by_a_guard)
    returned = " Any stake that the wallet took is returned." if failed.rollback else ""
    refusal = Conflict(
        f"{cause} No hand was dealt.{returned} Any further bet needs the new commitment."
    )
    refusal.code, refusal.replayed = failed.code, replayed
    shown = ("hand", "debit", "wallet_code", "server_seed")
    told = {"wallet_message": message} if message else {}
    refusal.context = {"failed_bet": {name: getattr(failed, name) for name in shown} | told}
    return refusal
