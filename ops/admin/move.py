"""After a move, make the SQLite file that was copied the store's only database."""

import secrets

from service.casino import Casino
from service.store.database.identity import change_id


def take_over_database(casino: Casino) -> None:
    """Give the copy an id of its own, which Redis records once the copy is shown to be whole.

    The old file is then a `wrong_database`, so no worker can trim Redis against it.
    """
    database = casino.database
    if database.file and database.file.is_relative_to(casino.settings.data_dir):
        database.stop_checking()
        database.write([change_id(secrets.token_hex(8))])
        casino.refiller.refill(None)
