"""Streamlabs' donations. It speaks Socket.IO 2, which today's Socket.IO libraries no longer do."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

import anyio
from websockets import InvalidStatus
from websockets.asyncio.client import ClientConnection, connect

import bea
from bea_donations.donation import Donation
from bea_donations.settings import DonationsSettings

# How each kind of Socket.IO packet starts.
_OPEN = "0"
_PING = "2"
_JOINED = "40"
_LEFT = "41"
_EVENT = "42"
_ERROR = "44"

_REFUSED = "Streamlabs refuses the token. Copy the Socket API token from its API settings, and set STREAMLABS_TOKEN."


class Streamlabs:
    """A connection to its socket, which turns its donations into perceptions."""

    def __init__(self, settings: DonationsSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host

    async def session(self, connected: Callable[[], None]) -> None:
        query = urlencode({"token": self._settings.streamlabs_token, "EIO": 3, "transport": "websocket"})
        url = f"{self._settings.streamlabs_url.rstrip('/')}/socket.io/?{query}"
        try:
            socket = await connect(url, close_timeout=1)
        except InvalidStatus as error:
            raise bea.BeaError(_REFUSED if error.response.status_code in (401, 403) else str(error)) from None
        async with socket, anyio.create_task_group() as tasks:
            while True:
                packet = await socket.recv(decode=True)
                if packet.startswith(_LEFT):
                    break
                if packet.startswith(_OPEN):
                    tasks.start_soon(self._ping, socket, json.loads(packet[1:])["pingInterval"] / 1000)
                elif packet.startswith(_JOINED):
                    connected()
                elif packet.startswith(_EVENT):
                    await self._event(*json.loads(packet[2:], parse_float=Decimal)[:2])
                elif packet.startswith(_ERROR):
                    raise bea.BeaError(_REFUSED)
            tasks.cancel_scope.cancel()

    async def _ping(self, socket: ClientConnection, seconds: float) -> None:
        while True:
            await self._host.clock.sleep(max(1.0, seconds))
            await socket.send(_PING)

    async def _event(self, name: str, event: Any = None) -> None:
        if name != "event" or event.get("type") != "donation" or event.get("for") not in (None, "", "streamlabs"):
            return
        for gift in event["message"]:
            real_id = gift.get("donation_id") or gift.get("id")
            try:
                donation = Donation(
                    source="streamlabs",
                    id=gift.get("_id") if gift.get("isTest") else real_id,
                    name=gift.get("name") or gift.get("from"),
                    amount=gift.get("amount"),
                    currency=gift.get("currency"),
                    message=gift.get("message"),
                    counts=not gift.get("isTest"),
                )
                await self._host.perceive(donation.perception())
            except ValueError as error:
                self._host.notify(f"A donation from Streamlabs could not be read ({error}). Look at it there.")
