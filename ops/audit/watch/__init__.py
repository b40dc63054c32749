"""An auditor's mirror of a live log, and the checks of what each poll adds to it."""
