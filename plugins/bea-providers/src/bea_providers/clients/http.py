"""The connection to one provider, and the requests that the openai SDK does not make."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2

from bea.llm import ModelError
from bea_providers.faults import ProviderError
from bea_providers.profiles import Account

T = TypeVar("T")

_CONNECT_SECONDS = 10.0
_ASK_SECONDS = 10.0
_KEEPALIVE_SECONDS = 90.0  # the default of 5 would put a TLS handshake before most replies
_CLOSE_SECONDS = 0.5
_MAX_ANSWER_BYTES = 32 * 2**20
_ANTHROPIC_VERSION = "2023-06-01"  # the one that compatible servers know too
_CLOSED_BY_SERVER = (httpx2.RemoteProtocolError, httpx2.ReadError, httpx2.WriteError)


class HttpClient:
    """Speaks Anthropic's and Ollama's protocols, and lends its connections to the SDK for OpenAI's."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.url = urlsplit(account.base_url)
        self.http = httpx2.AsyncClient(
            headers={"accept-encoding": "identity"},  # or the bound on an answer would count compressed bytes
            timeout=httpx2.Timeout(account.silence_seconds, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(keepalive_expiry=_KEEPALIVE_SECONDS),
            event_hooks={"response": [_bound_body]},
        )

    async def close(self) -> None:
        await close_promptly(self.http.aclose)

    async def ask(self, path: str, question: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return what a server says about itself at a path beside `/v1`. It is empty if there is no such page."""
        method = "POST" if question else "GET"
        with self.explaining_failures():
            response = await self.http.request(
                method, self._address(path), json=question, headers=self._headers(), timeout=_ASK_SECONDS
            )
        answer = _json_or_text(response)
        if response.status_code in (502, 503, 504):  # a proxy, whose server may yet turn out to be Ollama
            raise ProviderError(answer, response.status_code, response.headers)
        return answer if isinstance(answer, dict) else {}

    async def stream(self, path: str, body: bytes) -> AsyncGenerator[object]:
        """Post the body, and yield each JSON value of the answer as it arrives."""
        request = self.http.build_request("POST", self._address(path), content=body, headers=self._headers())
        with self.explaining_failures():
            response = await send_on_live_connection(lambda: self.http.send(request, stream=True))
            try:
                if not response.is_success:
                    await response.aread()
                    raise ProviderError(_json_or_text(response), response.status_code, response.headers)
                async for value in _values_of(response):
                    yield value
            finally:
                await close_promptly(response.aclose)

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn the libraries' errors into ours. Theirs may quote a header or the address, so they are not passed on."""
        try:
            yield
        except httpx2.HTTPError as error:
            raise ModelError("outage", self._describe(error)) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise ModelError("refused", "It answered with a web page or plain text. Check its base URL.") from None

    def _describe(self, error: httpx2.HTTPError) -> str:
        host = self.url.netloc.rpartition("@")[2]
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return f"The certificate of {host} is not trusted. Set SSL_CERT_FILE to its authority's."
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return f"Cannot reach {host}. Check that it is up, and {self.account.name}_base_url."
        if isinstance(error, httpx2.TimeoutException):
            return f"{host} sent nothing for {self.account.silence_seconds:g} s."
        return f"The connection to {host} broke off."

    def _address(self, path: str) -> str:
        """A path with a leading slash is beside `/v1`, and any other is under it."""
        base = self.url.path
        whole = base.removesuffix("/v1") + path if path.startswith("/") else f"{base}/{path}"
        return self.url._replace(path=whole).geturl()

    def _headers(self) -> dict[str, str]:
        account = self.account
        headers = {"content-type": "application/json"}
        if account.protocol == "messages":
            headers["anthropic-version"] = _ANTHROPIC_VERSION
            if account.key:
                headers["x-api-key"] = account.key
        if account.key and account.quirks.catalog != "anthropic":  # many compatible servers read only this
            headers["authorization"] = f"Bearer {account.key}"
        return headers


async def send_on_live_connection(send: Callable[[], Awaitable[T]]) -> T:
    """Send once more if the connection was dead: llama.cpp closes it after each stream, without saying so."""
    try:
        return await send()
    except _CLOSED_BY_SERVER:
        return await send()


async def close_promptly(close: Callable[[], Awaitable[None]]) -> None:
    """Close even when cancelled, but do not wait long."""
    with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
        await close()


def media_type(response: httpx2.Response) -> str:
    content_type: str = response.headers.get("content-type", "")
    return content_type.partition(";")[0].strip().lower()


async def _values_of(response: httpx2.Response) -> AsyncIterator[object]:
    match media_type(response):
        case "text/event-stream":
            async for event in httpx2.EventSource(response, max_event_size=None):
                if event.data not in ("", "[DONE]"):  # gateways end Anthropic's streams as they do OpenAI's
                    yield event.json()
        case "application/x-ndjson":
            # Not `aiter_lines`, which also cuts at characters that a JSON string may hold.
            unfinished = b""
            async for chunk in response.aiter_bytes():
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in filter(bytes.strip, lines):
                    yield json.loads(line)
        case _:
            yield json.loads(await response.aread())


def _json_or_text(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return response.text


class _BoundedBody(httpx2.AsyncByteStream):
    """The body of an answer, cut off once it is too long to be a model's."""

    def __init__(self, body: httpx2.AsyncByteStream) -> None:
        self._body = body

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._body:
            size += len(chunk)
            if size > _MAX_ANSWER_BYTES:
                raise ModelError("outage", "Its answer was far too long to be a model's.")
            yield chunk
        yield b"\n\n"  # some servers hang up without ending their last event, which a parser would then drop

    async def aclose(self) -> None:
        await self._body.aclose()


async def _bound_body(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _BoundedBody(response.stream)
