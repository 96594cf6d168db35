"""Serving the routes that other skills add."""

import functools
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from pathlib import Path

import anyio
import msgspec
from litestar.exceptions import HTTPException, NotFoundException
from litestar.response.base import ASGIResponse
from litestar.response.file import ASGIFileResponse
from litestar.types import Send

from bea_web.access import passes
from bea_web.access.control import Connection
from bea_web.hooks import Request, Response, Route
from bea_web.live.runtime import Runtime
from bea_web.server.pages import media_type
from bea_web.server.streams import send_events


class Extensions:
    """Finds the skill's route that matches a request, and turns what its handler returns into a response."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def serve(self, request: Connection, send: Send, *, owner: bool) -> bool:
        """False if no skill has a route for it that the caller may use."""
        for skill, route in await self._runtime.offered("web_routes", Route):
            match = _pattern(route.path).fullmatch(request.scope["path"])
            if match and route.method == request.scope.get("method"):
                params = match.groupdict()
                query = dict(request.query_params.items())
                if not (owner or passes.same(params.get("key", query.get("key", "")), route.key)):
                    return False
                asked = Request(params, query, await _body(request, route.max_bytes), owner)
                with self._runtime.while_running(skill):
                    await self._answer(route, asked, request, send)
                return True
        return False

    async def _answer(self, route: Route, asked: Request, request: Connection, send: Send) -> None:
        if isinstance(route.handler, Path):
            result: object = await anyio.to_thread.run_sync(_file_in, route.handler, asked.params)
        else:
            result = await route.handler(asked)
        if isinstance(result, AsyncGenerator):
            await send_events(_framed(result), request.receive, send)
        else:
            response = await _response(result)
            await response(request.scope, request.receive, send)


@functools.lru_cache(maxsize=1024)
def _pattern(path: str) -> re.Pattern[str]:
    pattern = re.escape(path)
    pattern = re.sub(r"\\\{(\w+):path\\\}", r"(?P<\1>.*)", pattern)
    pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", pattern)
    return re.compile(pattern)


async def _body(request: Connection, most: int) -> bytes:
    too_large = HTTPException(status_code=413)
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    while True:
        message = await request.receive()
        if message["type"] != "http.request":
            raise HTTPException("The upload broke off.", status_code=400)
        body += message["body"]
        if len(body) > most:
            raise too_large
        if not message["more_body"]:
            return bytes(body)


def _file_in(place: Path, params: Mapping[str, str]) -> Path:
    if not place.is_dir():
        return place
    name = params.get("file") or "index.html"
    # Judged as text first: on Windows, merely resolving `\\server\share` would call that server.
    if not name.isprintable() or re.search(r"[\\:]|^/|(^|/)\.", name):
        raise NotFoundException("There is no such file.")
    path = (place / name).resolve()
    if not path.is_relative_to(place.resolve()):
        raise NotFoundException("There is no such file.")
    return path


async def _response(result: object) -> ASGIResponse:
    if isinstance(result, Path):
        result = Response(result, media_type(result), headers={"cache-control": "private, no-cache"})
    elif not isinstance(result, Response):
        result = Response(msgspec.json.encode(result), "application/json")
    headers = {name.lower(): value for name, value in result.headers.items()}
    if not isinstance(result.body, Path):
        return ASGIResponse(body=result.body, media_type=result.media_type, status_code=result.status, headers=headers)
    try:
        exists = await anyio.Path(result.body).is_file()
    except OSError:  # such as a name that is too long
        exists = False
    if not exists:
        raise NotFoundException("There is no such file.")
    return ASGIFileResponse(
        file_path=result.body,
        content_disposition_type="inline",
        media_type=result.media_type,
        status_code=result.status,
        headers=headers,
    )


async def _framed(items: AsyncGenerator[object, None]) -> AsyncGenerator[bytes, None]:
    async with aclosing(items):
        async for item in items:
            yield b"data: %b\n\n" % msgspec.json.encode(item)
