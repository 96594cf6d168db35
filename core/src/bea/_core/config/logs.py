"""The log: plain lines on stderr, with no secret in them."""

import logging
import sys
from collections.abc import Callable

from bea._contract.text import printable
from bea._core.config.store import ConfigStore

log = logging.getLogger("bea")


class _Stderr(logging.Handler):
    """Looks stderr up for each line, because the terminal swaps it to keep the prompt whole."""

    redact: Callable[[str], str] = staticmethod(str)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            source = "" if record.name.partition(".")[0] == "bea" else f"{record.name}: "
            sys.stderr.write(printable(self.redact(source + self.format(record))) + "\n")
            sys.stderr.flush()
        except Exception:
            self.handleError(record)


_handler = _Stderr()


def follow(config: ConfigStore) -> None:
    """Libraries keep to warnings at any level: at INFO some log addresses that hold a token."""
    logging.getLogger().addHandler(_handler)
    config.listen(lambda: log.setLevel(config.core.log_level))
    for warning in config.current.warnings:
        log.warning(warning)


def redact_with(redact: Callable[[str], str]) -> None:
    _handler.redact = redact


def redacted(text: str) -> str:
    return _handler.redact(text)
