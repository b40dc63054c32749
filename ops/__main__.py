"""The start of every `fortunes-tower` process."""

import atexit
import gc

from ops.cli import main

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # imports make many objects and little garbage


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python searches every object for garbage before it exits
    main(prog_name="fortunes-tower")


if __name__ == "__main__":
    run()
