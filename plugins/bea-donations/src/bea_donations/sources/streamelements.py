"""StreamElements' tips, from its Astro gateway."""

import base64
import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from websockets.asyncio.client import connect

import bea
from bea_donations.donation import Donation
from bea_donations.settings import DonationsSettings

_TOPICS = ("channel.tips", "channel.tips.moderation")
_CURE = "Copy the JWT again from your StreamElements account page, and set STREAMELEMENTS_TOKEN."


class StreamElements:
    """A connection to the gateway, which turns its tips into perceptions."""

    def __init__(self, settings: DonationsSettings, host: bea.Host) -> None:
        self._settings = settings
        self._host = host

    async def session(self, connected: Callable[[], None]) -> None:
        resume: str | None = ""
        while resume is not None:
            resume = await self._listen(resume, connected)

    async def _listen(self, resume: str, connected: Callable[[], None]) -> str | None:
        """Returns the token with which to resume, if the server hands her over."""
        url = self._settings.streamelements_url
        if resume:
            url += f"?{urlencode({'reconnect_token': resume})}"
        async with connect(url, close_timeout=1) as socket:
            async for frame in socket:
                message = json.loads(frame, parse_float=Decimal)
                match message.get("type"):
                    case "welcome" if not resume:  # resuming brings the subscriptions back
                        for topic in _TOPICS:
                            await socket.send(json.dumps(self._subscription(topic)))
                    case "response" if message.get("error"):
                        cure = _CURE if message["error"] == "err_unauthorized" else ""
                        raise bea.BeaError(f"StreamElements answered {message['error']}. {cure}")
                    case "response":
                        connected()
                    case "message" if message.get("topic") in _TOPICS:
                        await self._tip(message.get("data") or {})
                    case "reconnect":
                        return str(message["data"]["reconnect_token"])
        return None

    async def _tip(self, tip: Mapping[str, Any]) -> None:
        """One that moderators hold back comes again when they allow it."""
        if tip.get("approved") == "rejected":
            await self._host.retract("donations:streamelements", str(tip.get("_id")))
        elif tip.get("approved") != "pending" and tip.get("status", "success") == "success":
            try:
                gift = tip["donation"]
                donation = Donation(
                    source="streamelements",
                    id=tip["_id"],
                    name=gift["user"].get("username"),
                    amount=gift["amount"],
                    currency=gift["currency"],
                    message=gift.get("message"),
                )
                await self._host.perceive(donation.perception())
            except (KeyError, TypeError, ValueError) as error:
                self._host.notify(f"A tip from StreamElements could not be read ({error}). Look at it there.")

    def _subscription(self, topic: str) -> dict[str, Any]:
        token = self._settings.streamelements_token
        room = self._settings.streamelements_channel.strip() or _channel_of(token)
        data = {"topic": topic, "room": room, "token": token, "token_type": "jwt"}
        return {"type": "subscribe", "nonce": topic, "data": data}


def _channel_of(jwt: str) -> str:
    try:
        return str(json.loads(base64.urlsafe_b64decode(jwt.split(".")[1] + "=="))["channel"])
    except (ValueError, LookupError, TypeError):
        return ""  # the gateway answers with the token's own room
