"""What can happen to a player. A class's name and fields are stored for ever (see `records`)."""

from service.domain.events.player.account import *
from service.domain.events.player.hands import *
from service.domain.events.player.transfers import *
from service.domain.events.player.wallet import *

PlayerEvent = AccountOpened | ControlEvent | TransferEvent | TableEvent | WalletEvent
Events = list[PlayerEvent]
