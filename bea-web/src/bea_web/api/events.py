"""The journal: searched, and followed live."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated, Any

from litestar import Response, Router, WebSocket, get, websocket
from litestar.exceptions import NotFoundException, ServiceUnavailableException
from litestar.params import FromQuery, HeaderParameter, QueryParameter
from litestar.response.base import ASGIResponse
from litestar.types import Receive, Scope, Send

from bea_web.api.common import MAX_ID, Desk, Host, Id, Limit
from bea_web.live import desk as live
from bea_web.live.entries import Entry, entry
from bea_web.server.streams import listening, send_events

Place = Annotated[int | None, QueryParameter(ge=0, le=MAX_ID)]

_SEARCH_REACH = 1_000_000
_MOST_MISSED_BY_A_PAGE = 2000  # it would show no more than that


@get("/events")
async def events(
    host: Host,
    limit: Limit = 50,
    before: Place = None,
    types: Annotated[list[str] | None, QueryParameter(max_items=50)] = None,
    conversation: FromQuery[str | None] = None,
    q: Annotated[str, QueryParameter(max_length=200)] = "",
) -> list[Entry]:
    """The last events before an id, oldest first. `q` looks through the text and names of a million."""
    reach = (before or await host.journal.latest_seq()) - _SEARCH_REACH if q else 0
    found = await host.journal.read(
        after=reach,
        before=before,
        types=set(types or ()),
        conversation=conversation,
        containing=q,
        limit=limit,
        newest=True,
    )
    return [entry(event) for event in found]


@get("/events/{id:int}/images/{index:int}", media_type="image/*")
async def image(host: Host, id: Id, index: Id) -> Response[bytes]:
    """A picture that came with a line."""
    if index >= len(images := await host.journal.images(id)):
        raise NotFoundException("There is no such picture.")
    return Response(images[index].data, media_type=images[index].media_type)


class _EventStream(ASGIResponse):
    def __init__(self, desk: live.Desk, after: int) -> None:
        super().__init__()
        self._desk, self._after = desk, after

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ServiceUnavailableException), self._desk.while_running():
            await send_events(self._frames(), receive, send)

    async def _frames(self) -> AsyncGenerator[bytes, None]:
        yield b"id: %d\n\n" % self._after  # so that even a drop before the first event loses nothing
        async with aclosing(self._desk.feed.follow(self._after)) as batches:
            async for batch in batches:
                yield batch.as_server_sent


@get("/events/stream", media_type="text/event-stream")
async def stream(
    desk: Desk,
    after: Place = None,
    last: Annotated[int | None, HeaderParameter(name="Last-Event-ID", ge=0, le=MAX_ID)] = None,
) -> ASGIResponse:
    """Server-sent events, each like those of `/events`. It resumes after an id, or else starts now."""
    return _EventStream(desk, next(at for at in (last, after, await desk.host.journal.latest_seq()) if at is not None))


@websocket("/events/socket")
async def socket(socket: WebSocket[Any, Any, Any], desk: Desk, after: Place = None) -> None:
    """The same for the pages, in arrays. A browser allows a site only six streams, over all its tabs."""
    after = await desk.host.journal.latest_seq() if after is None else after
    async with listening(socket), aclosing(desk.feed.follow(after, most_missed=_MOST_MISSED_BY_A_PAGE)) as batches:
        async for batch in batches:
            await socket.send_text(batch.as_array)


router = Router("/", route_handlers=[events, image, stream, socket], tags=["Events"])
