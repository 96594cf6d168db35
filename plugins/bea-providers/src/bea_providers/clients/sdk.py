"""OpenAI's two protocols, through the openai SDK."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl

import openai

from bea_providers.clients.http import HttpClient, close_promptly, media_type, send_on_live_connection
from bea_providers.faults import ProviderError

_HEADERS_FOR_ANY_SERVER = ("Accept", "Content-Type", "User-Agent")


class SdkClient:
    """The SDK sends the request and reads the event stream.

    The body is encoded already and the events stay dictionaries. The SDK's typed methods would walk and encode
    the whole window again for every call.
    """

    def __init__(self, connection: HttpClient) -> None:
        self._connection = connection
        account, url = connection.account, connection.url
        key = account.key or "none"  # left out, the SDK would send OPENAI_API_KEY to this server
        self._client = openai.AsyncOpenAI(
            api_key=key,
            base_url=url._replace(query="").geturl(),
            default_query=dict(parse_qsl(url.query)),
            max_retries=0,
            timeout=connection.http.timeout,
            http_client=connection.http,
        )
        if account.name != "openai":
            # The SDK takes headers from OPENAI_* variables, which are for OpenAI alone.
            headers: dict[str, Any] = {
                name: openai.omit for name in self._client.default_headers if name not in _HEADERS_FOR_ANY_SERVER
            }
            self._client = self._client.with_options(default_headers=headers | {"Authorization": f"Bearer {key}"})
        self._options: openai.RequestOptions = {} if account.key else {"headers": {"Authorization": openai.omit}}

    async def stream(self, path: str, body: bytes) -> AsyncGenerator[object]:
        """Post the body, and yield each JSON value of the answer as it arrives."""
        with self._connection.explaining_failures(), _unwrapping_errors():
            events = await send_on_live_connection(lambda: self._post(path, body))
            try:
                if media_type(events.response) in ("application/json", "text/html"):  # the server does not stream
                    yield json.loads(await events.response.aread())
                else:
                    async for event in events:
                        yield event
            finally:
                await close_promptly(events.close)

    async def _post(self, path: str, body: bytes) -> openai.AsyncStream[object]:
        with _unwrapping_errors():
            return await self._client.post(
                path,
                cast_to=object,
                content=body,
                options=self._options,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )


@contextmanager
def _unwrapping_errors() -> Iterator[None]:
    """Raise what the SDK's errors hold: the network's own error, or the provider's answer."""
    try:
        yield
    except openai.APIConnectionError as error:
        raise (error.__cause__ or error) from None
    except openai.APIStatusError as error:
        raise ProviderError(error.body, error.status_code, error.response.headers) from None
    except openai.APIError as error:  # inside the stream
        raise ProviderError(error.body) from None
