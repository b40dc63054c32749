"""Logs as JSON, a line each. What a user typed is only ever a value, so it cannot forge a line.

A line that cannot be written, as on a full disk, is dropped. Logging never fails the work logged.
"""

import io
import logging
import os
import sys
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import msgspec
import structlog
from structlog.processors import add_log_level, format_exc_info
from structlog.typing import EventDict

from service.clock import now

_encode = msgspec.json.Encoder(enc_hook=repr).encode


def log_request(**line: Any) -> None:
    """Log a request.

    Only a failure goes through structlog, which costs as much as dealing a row.
    """
    with suppress(OSError, UnicodeError):
        if line["status"] >= HTTPStatus.INTERNAL_SERVER_ERROR or "exc_info" in line:
            structlog.get_logger().error("request", **line)
        else:
            line.update(event="request", level="info", at=now())
            os.write(2, _encode(line) + b"\n")


def log_to_stderr() -> None:
    """Keep log lines out of a command's output, which is where structlog prints by default."""
    if not structlog.is_configured():
        structlog.configure(logger_factory=lambda: structlog.PrintLogger(sys.stderr))


def configure_logging() -> None:
    """Set up the logs of a process that must keep running, so that nothing it prints can raise."""
    if (sys.stdout, sys.stderr) == (sys.__stdout__, sys.__stderr__):
        sys.stdout, sys.stderr = _lossy(1), _lossy(2)
    stamp = [add_log_level, _stamp_time, format_exc_info]
    structlog.configure(
        processors=[*stamp, lambda _logger, _level, line: _encode(line)],  # type: ignore[list-item]
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(),
            foreign_pre_chain=stamp,  # type: ignore[arg-type]
        )
    )
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            return super().write(data) or len(data)
        return len(data)


def _lossy(descriptor: int) -> io.TextIOWrapper:
    file = io.BufferedWriter(_LossyFile(descriptor, "w", closefd=False))
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=True)


def _stamp_time(_logger: object, _level: str, line: EventDict) -> EventDict:
    line["at"] = now()
    return line
