"""The command line, with an `up` that gets a Ctrl-C while a finalizer runs."""

import signal
import weakref

from ops.cli import main, up

if __name__ == "__main__":
    up.show_filling = lambda *_: weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    main()
