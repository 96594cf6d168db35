"""The skill's settings."""

from typing import Literal

import attrs

import bea


@attrs.frozen
class SearchSettings:
    """The settings under `skills.search`."""

    search_provider: Literal["auto", "searxng", "brave", "tavily", "duckduckgo"] = bea.setting(
        "auto", "With `auto`, each one that is set up, in turn, and DuckDuckGo last."
    )
    searxng_url: str = bea.setting("", "Your SearXNG's address.")
    brave_key: str = bea.setting("", "The Brave Search API key.", env="BRAVE_API_KEY", secret=True)
    tavily_key: str = bea.setting("", "The Tavily API key.", env="TAVILY_API_KEY", secret=True)
    safesearch: Literal["strict", "moderate", "off"] = bea.setting("moderate", "How much adult content is left out.")
    max_results: int = bea.setting(5, "Results of one search.", minimum=1, maximum=10)
    max_chars: int = bea.setting(6000, "Characters of one page that she reads.", minimum=1000, maximum=30_000)
    long_pages: Literal["passages", "model"] = bea.setting(
        "passages", "What picks from a longer page: matching words, or the background model."
    )
    brave_usd: float = bea.setting(0.005, "Dollars that one search at Brave counts toward the budget.", minimum=0)
    tavily_usd: float = bea.setting(0.008, "The same for Tavily.", minimum=0)
    brave_url: str = bea.setting("https://api.search.brave.com", "Brave's address.")
    tavily_url: str = bea.setting("https://api.tavily.com", "Tavily's address.")
    duckduckgo_url: str = bea.setting("https://html.duckduckgo.com", "DuckDuckGo's address.")
