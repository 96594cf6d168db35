"""Prices and context sizes, from the tables that ship inside genai-prices."""

from collections.abc import Callable
from contextlib import suppress

from attrs import frozen

from bea._builtin.providers.profiles import Account
from bea.llm import Usage


@frozen
class Listing:
    context_tokens: int | None = None
    price: Callable[[Usage], float | None] = lambda _: None


FREE = Listing(price=lambda _: 0.0)


def look_up(account: Account, model: str) -> Listing:
    """It blocks while the tables load. Afterwards a price takes microseconds."""
    import genai_prices

    if account.quirks.catalog == "openrouter" and model.endswith(":free"):
        return FREE
    found = None
    with suppress(LookupError):
        if catalog := account.quirks.catalog:
            found = genai_prices.calc_price(genai_prices.Usage(), model.removeprefix("models/"), provider_id=catalog)
        else:
            found = genai_prices.calc_price(genai_prices.Usage(), model, provider_api_url=account.base_url)
    if not found and not account.quirks.catalog:
        with suppress(LookupError):  # an unknown gateway most likely charges what the model's maker does
            found = genai_prices.calc_price(genai_prices.Usage(), model)
    if not found:
        return Listing()
    listed, provider = found.model, found.provider

    def price(usage: Usage) -> float:
        counted = genai_prices.Usage(
            input_tokens=max(usage.input_tokens, usage.cached_tokens + usage.cache_write_tokens),
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(listed.calc_price(counted, provider).total_price)

    return Listing(listed.context_window, price)
