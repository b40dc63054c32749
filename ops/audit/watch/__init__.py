"""An auditor's mirror of a live log, and the checks of what each round adds to it."""
