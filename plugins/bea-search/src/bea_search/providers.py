"""The search services: what each is asked, and how its answer reads."""

import html
import json
import re
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

import anyio
import httpx
from attrs import frozen
from bs4 import BeautifulSoup

import bea
from bea.llm import Usage
from bea_search.settings import SearchSettings
from bea_search.transfer import exchange

_SECONDS = 8.0
_MAX_QUERY_CHARACTERS, _MAX_QUERY_WORDS = 400, 50  # Brave's limits, the tightest
_DUCKDUCKGO_CURE = "It turns programs away at times; SearXNG, Brave and Tavily do not."
_DUCKDUCKGO_CHALLENGE = "#challenge-form, [class*=anomaly-modal]"
_DUCKDUCKGO_EMPTY_LIST = "#links, [class*=no-result]"


@frozen
class Result:
    """One page that a search found."""

    title: str
    url: str
    snippet: str


@frozen
class _Provider:
    """How to ask one search service, and how to read its answer."""

    address: str
    """Empty if it is not set up."""
    request: Callable[[str], httpx.Request]
    read: Callable[[bytes], list[Result]]
    cure: str
    """For when it refuses."""
    usd: float = 0.0


async def search(query: str, settings: SearchSettings, host: bea.Host) -> list[Result]:
    """Ask each service that may be used, until one answers. Raises ToolError with every service's fault."""
    query = " ".join(query.split()[:_MAX_QUERY_WORDS])[:_MAX_QUERY_CHARACTERS]
    faults = []
    for name, provider in _providers(settings).items():
        if settings.search_provider == name or (settings.search_provider == "auto" and provider.address):
            try:
                return (await _ask(name, provider, query, host))[: settings.max_results]
            except (bea.ToolError, bea.BudgetError) as error:
                faults.append(f"{name}: {error}")
    raise bea.ToolError(" ".join(faults))


async def _ask(name: str, provider: _Provider, query: str, host: bea.Host) -> list[Result]:
    if not provider.address:
        raise bea.ToolError(f"It is not set up. {provider.cure}")
    if provider.usd:
        host.check_budget(provider.usd)
    try:
        with host.clock.move_on_after(_SECONDS):
            answer = await exchange(provider.request(query), use_proxy=True)
            if answer.status == 200:
                host.record_spend(name, Usage(usd=provider.usd))
                return await anyio.to_thread.run_sync(provider.read, answer.body)
            if answer.status in (401, 402, 403, 422, 432, 433):
                host.notify(f"The search service {name} answered {answer.status}. {provider.cure}")
            raise bea.ToolError(f"It answered {answer.status}. {provider.cure}")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise bea.ToolError(f"It cannot be reached ({type(error).__name__}).") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise bea.ToolError("Its answer could not be read.") from None
    raise bea.ToolError(f"It gave no answer in {_SECONDS:g} s.")


def _providers(settings: SearchSettings) -> dict[str, _Provider]:
    safety = ("off", "moderate", "strict").index(settings.safesearch)
    count = settings.max_results
    searxng = settings.searxng_url.rstrip("/").removesuffix("/search")
    return {
        "searxng": _Provider(
            searxng,
            lambda query: httpx.Request(
                "GET", f"{searxng}/search", params={"q": query, "format": "json", "safesearch": safety}
            ),
            _read_searxng,
            "Check skills.search.searxng_url, and that `json` is among its search.formats.",
        ),
        "brave": _Provider(
            settings.brave_key and settings.brave_url,
            lambda query: httpx.Request(
                "GET",
                f"{settings.brave_url.rstrip('/')}/res/v1/web/search",
                params={"q": query, "count": count, "safesearch": settings.safesearch},
                headers={"X-Subscription-Token": settings.brave_key, "Accept": "application/json"},
            ),
            _read_brave,
            "Check BRAVE_API_KEY and its quota.",
            settings.brave_usd,
        ),
        "tavily": _Provider(
            settings.tavily_key and settings.tavily_url,
            lambda query: httpx.Request(
                "POST",
                f"{settings.tavily_url.rstrip('/')}/search",
                json={"query": query, "max_results": count},
                headers={"Authorization": f"Bearer {settings.tavily_key}"},
            ),
            _read_results,
            "Check TAVILY_API_KEY and its quota.",
            settings.tavily_usd,
        ),
        "duckduckgo": _Provider(
            settings.duckduckgo_url,
            lambda query: httpx.Request(
                "POST", f"{settings.duckduckgo_url.rstrip('/')}/html/", data={"q": query, "kp": (-2, -1, 1)[safety]}
            ),
            _read_duckduckgo,
            _DUCKDUCKGO_CURE,
        ),
    }


def _read_results(body: bytes) -> list[Result]:
    return [Result(each["title"], each["url"], each.get("content") or "") for each in json.loads(body)["results"]]


def _read_searxng(body: bytes) -> list[Result]:
    results = _read_results(body)
    if not results and json.loads(body).get("unresponsive_engines"):
        raise bea.ToolError("It found nothing while some of its engines were blocked or silent. Try again later.")
    return results


def _read_brave(body: bytes) -> list[Result]:
    def plain(text: str) -> str:
        return html.unescape(re.sub("</?strong>", "", text))

    found = json.loads(body).get("web", {}).get("results", [])
    return [Result(plain(each["title"]), each["url"], plain(each.get("description", ""))) for each in found]


def _read_duckduckgo(body: bytes) -> list[Result]:
    """Its refusals can come with status 200, and must not read as a search that found nothing."""
    page = BeautifulSoup(body, "lxml")
    if page.select_one(_DUCKDUCKGO_CHALLENGE):
        raise bea.ToolError(f"It asked for proof of being human. {_DUCKDUCKGO_CURE}")
    results = []
    for entry in page.select(".result:not(.result--ad)"):
        if link := entry.select_one("a.result__a"):
            address = str(link["href"])
            snippet = entry.select_one(".result__snippet")
            url = parse_qs(urlsplit(address).query).get("uddg", [address])[0]  # it may lead through a redirect
            results.append(Result(link.get_text().strip(), url, snippet.get_text().strip() if snippet else ""))
    if not results and not page.select_one(_DUCKDUCKGO_EMPTY_LIST):
        raise bea.ToolError(f"Its answer is not a page of results. {_DUCKDUCKGO_CURE}")
    return results
