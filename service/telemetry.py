"""Logs as JSON, a line each. What a user typed is only ever a value, so it cannot forge a line."""

import logging
import sys

import msgspec
import structlog
from structlog.processors import TimeStamper, add_log_level, format_exc_info


def configure_logging() -> None:
    stamp = [add_log_level, TimeStamper(fmt="iso", key="at"), format_exc_info]
    encode = msgspec.json.Encoder(enc_hook=repr).encode
    structlog.configure(
        processors=[*stamp, lambda _logger, _level, line: encode(line)],  # type: ignore[list-item]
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
