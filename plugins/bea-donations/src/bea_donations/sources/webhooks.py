"""The two webhooks, on a port of their own."""

import hmac
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qs

import anyio
from aiohttp import web

import bea
from bea_donations.donation import MAX_MESSAGE_CHARACTERS, Donation
from bea_donations.settings import DonationsSettings

MAX_BODY_BYTES = 64_000
_READ_SECONDS = 10
_KOFI_VERBS = {
    "Subscription": "subscribed on Ko-fi for",
    "Shop Order": "bought from the shop for",
    "Commission": "ordered a commission for",
}


class _ForbiddenError(Exception):
    """The caller gave a wrong secret, or none."""


@asynccontextmanager
async def serve(settings: DonationsSettings, host: bea.Host) -> AsyncIterator[None]:
    """Listen for as long as the block lasts."""

    def route(path: str, read: Callable[[DonationsSettings, web.Request, bytes], Donation]) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            try:
                with anyio.fail_after(_READ_SECONDS):
                    body = await request.read()
                is_new = await host.perceive(read(settings, request, body).perception())
            except _ForbiddenError:
                return web.json_response({"detail": "The secret is wrong or missing."}, status=403)
            except ValueError as error:
                return web.json_response({"detail": f"{error}."}, status=422)
            except bea.StorageError:  # so that the sender tries again
                return web.json_response({"detail": "It could not be stored."}, status=503)
            return web.json_response({"status": "perceived" if is_new else "duplicate"})

        return web.post(path, handle)

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.add_routes([route("/webhook/donation", _read_generic), route("/webhook/kofi", _read_kofi)])
    # No access log: the address holds the secret.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2, keepalive_timeout=_READ_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            cure = "Stop what uses it, or change skills.donations.port."
            raise bea.BeaError(f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). {cure}") from None
        yield
    finally:
        await runner.cleanup()


def _read_generic(settings: DonationsSettings, request: web.Request, body: bytes) -> Donation:
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    _check(settings.secret, request.query.get("secret") or request.headers.get("X-Donation-Secret") or bearer)
    given = _object(body)
    if len(str(given.get("message") or "")) > MAX_MESSAGE_CHARACTERS:
        raise ValueError(f'"message" may have {MAX_MESSAGE_CHARACTERS:,} characters')
    platform = re.sub(r"[^\w-]", "", str(given.get("platform") or "").lower())[:40] or "donation"
    return Donation(
        source=platform,
        id=given.get("eventid"),
        name=given.get("name"),
        amount=given.get("amount"),
        currency=given.get("currency") or "EUR",
        message=given.get("message"),
        account=f"{platform}:{given['donorid']}" if given.get("donorid") else "",
    )


def _read_kofi(settings: DonationsSettings, request: web.Request, body: bytes) -> Donation:
    given = _object(parse_qs(body.decode(errors="replace")).get("data", ["{}"])[0])
    _check(settings.kofi_token, str(given.get("verification_token")))
    return Donation(
        source="kofi",
        id=given.get("message_id"),
        name=given.get("from_name"),
        amount=given.get("amount"),
        currency=given.get("currency"),
        message=given.get("message") if given.get("is_public") is True else "",  # so she cannot read it out
        verb=_KOFI_VERBS.get(str(given.get("type")), "donated"),
    )


def _check(secret: str, given: str) -> None:
    if not (secret and hmac.compare_digest(secret.encode(), given.encode(errors="replace"))):
        raise _ForbiddenError


def _object(text: str | bytes) -> dict[str, Any]:
    try:
        given = json.loads(text, parse_float=Decimal)
        return {key.strip().lower(): value for key, value in given.items()}
    except (ValueError, AttributeError, RecursionError, ArithmeticError):
        raise ValueError('The body must be a JSON object, such as {"amount": 5, "name": "Ana"}') from None
