"""The error that ends a command with exit status 2."""

import click


class CouldNotRun(click.ClickException):
    exit_code = 2
