"""Why a player's command may be refused."""

from service.refusals import Conflict, Forbidden, InvalidValue, NotFound, Unavailable


class PlayerNotFound(NotFound):
    """No account has this id."""


class HandNotFound(NotFound):
    """The player has no hand with this number."""


class GrantNotFound(NotFound):
    """The player was granted no free rounds under this reference."""


class NoFreeRounds(Conflict):
    """No grant with this reference has a round left at this table and stake."""


class TooManyGrants(Conflict):
    """The player has as many grants with free rounds left as an account may."""


class PlayerExists(Conflict):
    """An account with this id is open already."""


class InsufficientPurse(Conflict):
    """The purse does not cover the amount."""


class InsufficientStack(Conflict):
    """The stack does not cover the stake."""


class PurseFull(Conflict):
    """The account would hold more than the server allows."""


class StackFull(Conflict):
    """A top-up would take the stack above the table's largest buy-in."""


class NotSeated(Conflict):
    """The player has not bought in at a table."""


class SeatedElsewhere(Conflict):
    """The player has a stack at another table."""


class HandOpen(Conflict):
    """The open hand must end first."""


class HandEnded(Conflict):
    """The hand is settled already."""


class StaleCommitment(Conflict):
    """The commitment is not the one for the player's next hand."""


class NoAutoCashOut(Conflict):
    """The brand takes no bet with `cash_out_at`."""


class StaleRow(Conflict):
    """The hand does not stand at the row that the request names."""


class TablePaused(Conflict):
    """The table, or the whole house, takes no bets or buy-ins."""

    for_players = "Play at this table is paused. Open hands can still finish."


class WithdrawalsHeld(Conflict):
    """The log was restored, and ops has not yet resumed the house."""


class PlayerSuspended(Conflict):
    """A suspended player can only finish a hand and leave the table."""


class NotSuspended(Conflict):
    """The player is not suspended."""


class PlayerExcluded(Conflict):
    """The player is excluded from bets and deposits, for a time or permanently."""


class ExclusionStands(Conflict):
    """An exclusion can be lengthened, never cut short."""


class PlayerClosed(Conflict):
    """The account is closed. It can be read, and nothing more."""


class BalanceRemains(Conflict):
    """An account can be closed only once its purse and its stack are empty."""


class LimitReached(Conflict):
    """The player's own deposit or loss limit would be passed."""


class StakeCapped(Conflict):
    """The stake is above the `max_stake` that the operator set for the account."""


class TooSoon(Conflict):
    """The brand's `min_hand_seconds` have not passed. `retry_after` is the seconds left."""


class RealityCheckDue(Conflict):
    """The player must be told how long they have played, and choose to go on."""


class RefillNotNeeded(Conflict):
    """The account holds as much play gold as a refill gives."""


class WrongWallet(Conflict):
    """The account has the other kind of wallet: a purse, or the operator's."""


class WrongBrand(Conflict):
    """The account belongs to another brand."""


class WrongCurrency(Conflict):
    """The account is in another currency."""


class NotOffered(Conflict):
    """The brand does not offer this table or currency, or is itself withdrawn."""


class WalletPending(Conflict):
    """The wallet has yet to confirm the player's last debit, credit or rollback."""


class InsufficientFunds(Conflict):
    """The wallet refused the stake, because it holds too little."""


class WalletRefused(Conflict):
    """The wallet refused the stake, for a reason of its own."""


class WalletUnavailable(Conflict):
    """The wallet gave no usable answer. Any stake that it took is returned."""


class NotOwed(Conflict):
    """The wallet is owed no credit or rollback with this id."""


class TableRequired(InvalidValue):
    """A seamless player's bet must name its table."""


class InvalidPlayerId(InvalidValue):
    """Outside the main brand an id starts with its own brand and a colon."""


class InvalidCurrency(InvalidValue):
    """A new account must name one of its brand's currencies."""


class InvalidStake(InvalidValue):
    """The table does not take this stake."""


class InvalidBuyIn(InvalidValue):
    """The table does not take this buy-in."""


class ReferenceReused(InvalidValue):
    """The player has another transfer, or another grant, with this reference."""


class NotADemo(Forbidden):
    """Only a store that was created as a demo gives play gold away."""


class SeedMismatch(Unavailable):
    """The seed key does not give the committed seed, so no card is drawn."""
