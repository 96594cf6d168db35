"""Getting a public page, and its readable text."""

import socket
import sys

import anyio
import httpx

import bea
from bea_search import guard
from bea_search.transfer import Answer, exchange

_MAX_REDIRECTS = 5
_MAX_ADDRESSES = 3
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/rss+xml", "application/atom+xml")


async def read_page(address: str) -> str:
    url = guard.checked_url(address)
    for _ in range(_MAX_REDIRECTS + 1):
        answer = await _get(url)
        if answer.status not in (301, 302, 303, 307, 308):
            return await _text_of(answer)
        url = guard.checked_url(str(url.join(answer.headers.get("Location", ""))))
    raise bea.ToolError("The page redirects too many times.")


async def _get(url: httpx.URL) -> Answer:
    """It connects to an address that it has checked, so that a second look-up cannot give another."""
    name = url.raw_host.decode()
    addresses = await resolve(name)
    if not all(map(guard.is_public, addresses)):
        raise bea.ToolError(guard.NOT_PUBLIC)
    for address in sorted(addresses, key=lambda address: ":" in address)[:_MAX_ADDRESSES]:
        headers = {"Host": url.netloc.decode()}
        extensions = {"sni_hostname": name}
        try:
            request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
            return await exchange(request, use_proxy=False)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            continue
        except httpx.HTTPError as error:
            raise bea.ToolError(f"The site did not answer properly ({type(error).__name__}).") from None
    raise bea.ToolError("The site cannot be reached, or its certificate is wrong.")


async def resolve(name: str) -> list[str]:
    try:
        found = await anyio.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise bea.ToolError("There is no such site.") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def _text_of(answer: Answer) -> str:
    if answer.status != 200:
        raise bea.ToolError(f"The site answered {answer.status}.")
    kind = answer.headers.get("Content-Type", "text/html").lower()
    if "html" not in kind and not kind.startswith(_TEXT_TYPES):
        raise bea.ToolError("That is a file, not a page of text.")
    # In a process, which holds no lock of ours and can be killed when a page is built to take for ever.
    command = [sys.executable, "-P", "-m", "bea_search.extraction", "html" if "html" in kind else "text"]
    done = await anyio.run_process([*command, answer.charset or ""], input=answer.body or b" ", check=False)
    text = done.stdout.decode().strip()
    if not text:
        raise bea.ToolError("The page has no readable text. It may need a browser.")
    return text
