"""What an event's class declares beside its fields. None of it is stored."""

from enum import Enum, StrEnum, auto
from typing import Annotated, ClassVar

from msgspec import Meta, ValidationError, convert, to_builtins

from service.log.origins import Command
from service.refusals import InvalidValue


class Who(StrEnum):
    """Who may write an event: the history's own player, a staff key of some role, or a job."""

    PLAYER = "the player"
    OPERATOR = "operator"
    OPS = "ops"
    INIT = "system:init"
    DEMO = "system:demo"
    TABLES = "system:tables"
    BRANDS = "system:brands"
    KEYS = "system:keys"
    CLOSE_DAY = "system:close-day"
    RESTORE = "system:restore"
    RETIRE_SEEDS = "system:retire-seeds"
    IDLE_HANDS = "system:idle-hands"
    WALLET = "system:wallet"
    LUCK = "system:luck"
    RECONCILE = "system:reconcile"  # it ends breaks and compares statements, and writes no event


class Scope(StrEnum):
    """A view of the audit trail. Each includes those listed before it."""

    CONTROLS = "controls"
    ACCOUNTS = "accounts"
    ALL = "all"


class Unique(StrEnum):
    """A kind of id that may be used only once. Its letter is stored in the index of uses."""

    SEED = "s"
    REFERENCE = "r"  # once in a player's history; the others come once in the whole log
    WALLET_ID = "w"


class AfterClosing(Enum):
    """Whether a closed account takes a command or an event."""

    REFUSED = auto()
    UNTIL_SETTLED = auto()  # while the purse is not 0, so that it can be paid out or written off
    ALLOWED = auto()


Positive = Annotated[int, Meta(ge=1)]
UniqueIds = dict[Unique, str | None]
Writers = tuple[Who, ...]

OWN: Writers = (Who.PLAYER, Who.OPERATOR)  # the player, or the operator on their behalf
PLAY: Writers = (*OWN, Who.DEMO)  # and also the job that fills a demo


class StoredEvent(Command, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base of event types. A transfer or a control is also the command that asks for it.

    A type may gain a field with a default. The default is not written, so a store that does not
    use the field keeps its format. A reader that meets a field which it does not know refuses it.
    """

    writers: ClassVar[Writers] = ()  # who may start a command with this event
    feed: ClassVar[str | None] = None  # its name in the feed, which users' programs read
    trail: ClassVar[Scope] = Scope.ALL  # the narrowest view of the audit trail that lists it
    staff_text: ClassVar[tuple[str, ...]] = ("reason",)  # hidden from its player if staff wrote it
    after_closing: ClassVar[AfterClosing] = AfterClosing.REFUSED

    def check_readable(self) -> None:
        """Refuse an event that could not be read back: only reading checks its fields' bounds."""
        try:
            convert(to_builtins(self), type(self))
        except ValidationError as error:
            raise InvalidValue(f"{error}.") from None

    def allowed_writers(self, demo: bool) -> Writers:
        """Override this where the writers depend on a field, or on the store being a demo."""
        return self.writers

    def unique_ids(self) -> UniqueIds:
        """The ids that this event uses up. A None is ignored."""
        return {}
