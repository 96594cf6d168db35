"""Counting hosted speech and transcription toward her budget. No such service reports its cost."""

from collections.abc import Iterator
from contextlib import contextmanager

import bea
from bea.llm import Usage

SPEECH_USD = 0.03
TRANSCRIPTION_USD = 0.006
"""Cautious prices, for a minute of audio."""
CHARACTERS_A_MINUTE = 1000


@contextmanager
def charging(host: bea.Host, name: str, url: str, minutes: float, hosted_usd: float) -> Iterator[None]:
    """Count the cost of one request. Raises BudgetError before the request if the budget has no room for it."""
    usual = 0.0 if bea.is_own_server(url) else hosted_usd
    usd = minutes * host.settings.prices.get(name, usual)
    if usd:
        host.check_budget(usd)
    try:
        yield
    except bea.BeaError:
        usd = 0.0  # it was refused, whereas one that she cut short is paid for
        raise
    finally:
        if usd:
            host.record_spend(name, Usage(usd=usd))
