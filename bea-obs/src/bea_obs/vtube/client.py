"""VTube Studio's API: one request at a time, and the token flow."""

import itertools
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from websockets.asyncio import client
from websockets.exceptions import WebSocketException

import bea
from bea_obs.settings import Settings

NEEDS_AUTHENTICATION, DENIED = 8, 50
_PLUGIN: dict[str, Any] = {"pluginName": "Bea", "pluginDeveloper": "The Bea project"}
_TOKEN = "vtube_studio_token"
_ANSWER_SECONDS = 5.0
_OWNER_SECONDS = 24 * 3600.0


class RefusedError(bea.BeaError):
    """VTube Studio answered with an error, which has one of its codes."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"VTube Studio refused: {bea.clip(message, 200)}")
        self.code = code


class Studio:
    """This is one connection to VTube Studio."""

    def __init__(self, socket: client.ClientConnection, host: bea.Host) -> None:
        self._socket = socket
        self._host = host
        self._ids = itertools.count()

    async def ask(self, request: str, *, seconds: float = _ANSWER_SECONDS, **data: Any) -> dict[str, Any]:
        """`request` is a message type less its `Request`. Raises BeaError."""
        id = str(next(self._ids))
        envelope = {"apiName": "VTubeStudioPublicAPI", "apiVersion": "1.0", "requestID": id}
        with self._host.clock.move_on_after(seconds):
            await self._socket.send(json.dumps({**envelope, "messageType": f"{request}Request", "data": data}))
            answer = await self._receive_answer(id)
            if answer["messageType"] == "APIError":
                raise RefusedError(answer["data"]["errorID"], answer["data"]["message"])
            return dict(answer["data"])
        raise bea.BeaError(f"VTube Studio gave no answer in {seconds:g} s.")

    async def _receive_answer(self, id: str) -> Any:
        """Skip the answers to requests that were given up."""
        while True:
            answer = json.loads(await self._socket.recv())
            if answer.get("requestID") == id:
                return answer

    async def sign_in(self) -> bool:
        """With the saved token. False if there is none, or it was revoked."""
        token = await self._host.load_secret(_TOKEN)
        if not token:
            return False
        answer = await self.ask("Authentication", **_PLUGIN, authenticationToken=token)
        return bool(answer["authenticated"])

    async def ask_for_token(self) -> None:
        """It opens a question in VTube Studio, and waits for the owner's answer."""
        answer = await self.ask("AuthenticationToken", seconds=_OWNER_SECONDS, **_PLUGIN)
        await self._host.save_secret(_TOKEN, answer["authenticationToken"])


@asynccontextmanager
async def connect(settings: Settings, host: bea.Host) -> AsyncIterator[Studio]:
    name = f"[{settings.vts_host}]" if ":" in settings.vts_host else settings.vts_host
    place = f"{name}:{settings.vts_port}"
    try:
        async with client.connect(
            f"ws://{place}", proxy=None, compression=None, open_timeout=_ANSWER_SECONDS, close_timeout=1
        ) as socket:
            yield Studio(socket, host)
    except (OSError, WebSocketException, json.JSONDecodeError):
        raise bea.BeaError(f"VTube Studio is not at {place}. Start it, and switch on its plugin API.") from None
