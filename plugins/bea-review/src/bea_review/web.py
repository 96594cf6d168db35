"""The queue over HTTP. The owner has it under /review/, and a moderator under /review/link/KEY/."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import bea
from bea_review import link
from bea_review.queue import Queue, WaitingLine, is_paused
from bea_web import Request, Response, Route

_PAGE = Path(__file__).with_name("page")
_MAX_BODY_BYTES = 50_000
_MUTE_MINUTES = 10
_LONGEST_MUTE_MINUTES = 7 * 24 * 60
_RECENT_LINES = 500
_CONTEXT_TOKENS = 80


def routes(host: bea.Host, changed: bea.Signal, current_key: Callable[[], str]) -> list[Route]:
    api = _Api(host, changed, current_key)
    found = [Route("/review/link", api.link, method="POST", max_bytes=_MAX_BODY_BYTES)]
    places = {"/review": ""}
    if current_key():
        places["/review/link/{key}"] = current_key()
    for base, key in places.items():
        found += [
            Route(f"{base}/page/{{file:path}}", _PAGE, key=key),
            Route(f"{base}/lines", api.lines, key=key),
            Route(f"{base}/lines/{{id}}/attachment", api.attachment, key=key),
            Route(f"{base}/stream", api.stream, key=key),
        ]
        actions = {
            "lines/{id}/pass": api.pass_,
            "lines/{id}/drop": api.drop,
            "lines/{id}/keep": api.keep,
            "stop": api.stop,
            "pause": api.pause,
            "resume": api.resume,
            "mute": api.mute,
        }
        for path, handler in actions.items():
            found.append(
                Route(f"{base}/{path}", handler, method="POST", key=key, key_acts=True, max_bytes=_MAX_BODY_BYTES)
            )
    return found


class _Api:
    """Whoever comes by a link is a moderator, even in the owner's browser: that page may be on a stream."""

    def __init__(self, host: bea.Host, changed: bea.Signal, current_key: Callable[[], str]) -> None:
        self._host = host
        self._changed = changed
        self._current_key = current_key

    async def lines(self, request: Request) -> dict[str, Any]:
        queue = self._queue(request)
        lines = [_shown(line, await queue.answered_by(line)) for line in await queue.lines()]
        return {"now": self._host.clock.now(), "paused": await is_paused(self._host), "lines": lines}

    async def stream(self, request: Request) -> AsyncIterator[dict[str, Any]]:
        async def updates() -> AsyncIterator[dict[str, Any]]:
            while request.params.get("key") in (None, self._current_key()):
                changed = self._changed.next()
                yield await self.lines(request)
                await changed.wait()

        return updates()

    async def attachment(self, request: Request) -> Response:
        line = await self._queue(request).find(request.params["id"])
        file = await self._host.journal.attachment(line.event.attachment)
        if file is None:
            raise bea.BeaError("That line has no attachment.")
        is_picture = bea.Image.accepts(file.media_type, len(file.data))
        return Response(file.data, file.media_type if is_picture else "application/octet-stream")

    async def pass_(self, request: Request) -> dict[str, int]:
        text = request.json().get("text") if request.body else None
        if not isinstance(text, str | None):
            raise bea.BeaError('"text" must be the words to air instead.')
        queue = self._queue(request)
        line = await queue.find(request.params["id"])
        objection = await self._host.objection(text) if text and not await is_paused(self._host) else None
        if objection:
            raise bea.BeaError(f"That cannot air, because {objection}.")
        await queue.pass_(line, text)
        return {"passed": line.id}

    async def drop(self, request: Request) -> dict[str, int]:
        queue = self._queue(request)
        line = await queue.find(request.params["id"])
        await queue.drop(line)
        return {"dropped": line.id}

    async def keep(self, request: Request) -> dict[str, int]:
        queue = self._queue(request)
        line = await queue.find(request.params["id"])
        await queue.keep(line)
        return {"kept": line.id}

    async def stop(self, request: Request) -> dict[str, bool]:
        await self._queue(request).stop_everything()
        return {"paused": True}

    async def pause(self, request: Request) -> dict[str, bool]:
        await self._host.owner.pause()
        return {"paused": True}

    async def resume(self, request: Request) -> dict[str, bool]:
        await self._host.owner.pause(False)
        return {"paused": False}

    async def mute(self, request: Request) -> dict[str, object]:
        given = request.json()
        minutes = given.get("minutes", _MUTE_MINUTES)
        if not isinstance(minutes, int | float) or not 0 <= minutes <= _LONGEST_MUTE_MINUTES:
            raise bea.BeaError(f'"minutes" must be a number from 0, which unmutes, to {_LONGEST_MUTE_MINUTES:,}.')
        guest = await self._guest_called(str(given.get("who", "")))
        await self._host.owner.mute(guest.key, minutes)
        return {"name": guest.name, "minutes": minutes}

    async def link(self, request: Request) -> dict[str, str]:
        key = self._current_key() or await link.replace_key(self._host)
        return {"path": link.page_path(key)}

    def _queue(self, request: Request) -> Queue:
        return Queue(self._host, public_only="key" in request.params)

    async def _guest_called(self, who: str) -> bea.Author:
        """Only among those who spoke in public, or the answer would tell who writes to her in private."""
        lines = await self._host.journal.read(types=["perception"], limit=_RECENT_LINES, newest=True)
        authors = [line.author for line in lines if line.author and line.audience == bea.PUBLIC]
        guests = {author.key: author for author in authors if author.trust is bea.Trust.GUEST}
        if who in guests:
            return guests[who]
        name = who.strip().removeprefix("@").casefold()
        named = [guest for guest in guests.values() if guest.name.casefold() == name]
        if len(named) > 1:
            raise bea.BeaError(f"Several go by that name. Give one of: {', '.join(each.key for each in named[:10])}.")
        if not named:
            raise bea.BeaError("No guest of that name has spoken in public lately.")
        return named[0]


def _shown(line: WaitingLine, answered: list[bea.Event]) -> dict[str, Any]:
    return {
        "id": line.id,
        "text": line.event.text,
        "conversation": line.place,
        "has_attachment": bool(line.event.attachment),
        "airs_at": line.airs_at,
        "expires_at": line.expires_at,
        "reason": line.why_kept,
        "answers": [
            {
                "name": each.author.name if each.author else "",
                "who": each.author.key if each.author and each.author.trust is bea.Trust.GUEST else "",
                "text": bea.clip(each.text, _CONTEXT_TOKENS),
            }
            for each in answered
        ],
    }
