"""Prices and context sizes, from the tables that ship inside genai-prices."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from attrs import frozen

from bea.llm import Usage
from bea_providers.profiles import Account

if TYPE_CHECKING:
    from genai_prices import types


@frozen
class Listing:
    """What is known of a model without asking its provider."""

    context_tokens: int | None = None
    price: Callable[[Usage], float | None] = lambda _: None


FREE = Listing(price=lambda _: 0.0)


def look_up(account: Account, model: str) -> Listing:
    """Call it on a thread, because the first call imports the tables. Afterwards a price takes microseconds."""
    from genai_prices.data_snapshot import get_snapshot

    catalog = account.quirks.catalog
    if catalog == "openrouter" and model.endswith(":free"):
        return FREE
    # A gateway whose address is unknown most likely charges what the model's maker does.
    addresses = [None] if catalog else [account.base_url, None]
    for address in addresses:
        try:
            provider, listed = get_snapshot().find_provider_model(
                model.removeprefix("models/"), None, catalog or None, address
            )
        except LookupError:
            continue
        return Listing(listed.context_window, partial(_price, provider, listed))
    return Listing()


def _price(provider: "types.Provider", model: "types.ModelInfo", usage: Usage) -> float:
    import genai_prices

    counted = genai_prices.Usage(
        input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
    )
    return float(model.calc_price(counted, provider).total_price)
