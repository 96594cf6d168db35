"""Prices and context sizes, from the tables that ship inside genai-prices."""

import logging
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from attrs import frozen

from bea._builtin.providers.profiles import Account
from bea.llm import Usage

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

log = logging.getLogger("bea.providers")
_LOAD_SECONDS = 120
_DUMP = "import pickle, sys, genai_prices.data as data; pickle.dump(data.providers, sys.stdout.buffer)"
_loading = threading.Lock()


@frozen
class Listing:
    context_tokens: int | None = None
    price: Callable[[Usage], float | None] = lambda _: None


FREE = Listing(price=lambda _: 0.0)


def look_up(account: Account, model: str) -> Listing:
    """It blocks while the tables load. Afterwards a price takes microseconds."""
    catalog = account.quirks.catalog
    if catalog == "openrouter" and model.endswith(":free"):
        return FREE
    try:
        with _loading:
            tables = _tables()
    except (OSError, subprocess.SubprocessError, pickle.UnpicklingError):
        log.warning("The price tables did not load. Reinstall genai-prices, or set budget.prices.")
        return Listing()
    # An unknown gateway most likely charges what the model's maker does.
    for provider_id, url in [(catalog, None)] if catalog else [(None, account.base_url), (None, None)]:
        with suppress(LookupError):
            provider, listed = tables.find_provider_model(model.removeprefix("models/"), None, provider_id, url)
            break
    else:
        return Listing()

    import genai_prices

    def price(usage: Usage) -> float:
        counted = genai_prices.Usage(
            input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(listed.calc_price(counted, provider).total_price)

    return Listing(listed.context_window, price)


@cache
def _tables() -> "DataSnapshot":
    """They are 2 MB of source. Compiled in this process, they would stall the loop and bloat the heap."""
    dumped = subprocess.run(
        [sys.executable, "-P", "-c", _DUMP],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
        timeout=_LOAD_SECONDS,
    )
    from genai_prices.data_snapshot import DataSnapshot

    return DataSnapshot(pickle.loads(dumped.stdout), from_auto_update=False)
