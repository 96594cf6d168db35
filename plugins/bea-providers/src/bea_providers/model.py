"""One model behind an HTTP API."""

import logging
import re
from contextlib import aclosing

import attrs
from anyio import to_thread

from bea import is_own_server
from bea.llm import Model, ModelError, ModelInfo, OnDelta, OnText, Reply, Request, Usage, still_writing
from bea_providers import catalog, local
from bea_providers.endpoint import Endpoint
from bea_providers.faults import ProviderError
from bea_providers.wires.chat import ChatWire, LlamaCppWire
from bea_providers.wires.messages import MessagesWire
from bea_providers.wires.responses import ResponsesWire
from bea_providers.wires.wire import Draft, Option, Wire

log = logging.getLogger("bea.providers")
_WIRES: dict[str, type[Wire]] = {"chat": ChatWire, "responses": ResponsesWire, "messages": MessagesWire}
_STALE_REASONING = re.compile(
    r"signature|invalid_encrypted_content|of type 'reasoning'|thinking` blocks?"
    r"|(reasoning_content|reasoning_details|extra_content).{0,60}(unsupported|not permitted|not allowed)"
)
_COMPATIBLE = ("openai_compat", "anthropic_compat")
_BOUND_REASONING = "bound to a different conversation"
_ROLES_OUT_OF_ORDER = re.compile(r"roles must alternate|(unexpected|not expected) role|expected last role")


@attrs.frozen
class _Attempt:
    """A request, and the form in which it is sent."""

    wire: Wire
    options: list[Option]
    request: Request


class RemoteModel(Model):
    """A model on a server. It finds out from refusals which form of a request that server takes."""

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self._endpoint = endpoint
        self._account = endpoint.account
        self._name = name
        self._listing = catalog.Listing()
        self._wire: Wire | None = None

    async def prepare(self) -> ModelInfo:
        account, endpoint = self._account, self._endpoint
        account.check()
        # Ollama's OpenAI API drops what does not fit without a word, whichever provider names it.
        may_be_ollama = account.name == "local" or endpoint.port == local.OLLAMA_PORT
        # A vendor's own provider at a private address is a proxy, and the vendor still sends a bill.
        if (may_be_ollama or account.name in _COMPATIBLE) and is_own_server(account.base_url):
            self._listing = catalog.FREE
        elif not may_be_ollama:
            self._listing = await to_thread.run_sync(catalog.look_up, account, self._name, abandon_on_cancel=True)
        try:
            served = await local.examine(endpoint, self._name) if may_be_ollama else await self._examine_hosted()
        except ProviderError as error:
            raise error.classified(account) from None
        await endpoint.open(sdk=served.wire.by_sdk)
        self._wire = served.wire
        return served.info

    async def _examine_hosted(self) -> local.ServedModel:
        account = self._account
        may_be_llama_cpp = account.name == "openai_compat" and account.protocol == "chat"
        served = await local.examine_llama_cpp(self._endpoint, self._name) if may_be_llama_cpp else None
        if served:
            return served
        wire = _WIRES[account.protocol](account, self._name)
        return local.ServedModel(wire, ModelInfo(self._listing.context_tokens, images=True))

    def price(self, usage: Usage) -> float | None:
        return self._listing.price(usage)

    async def warm(self, request: Request) -> None:
        """llama.cpp's server keeps a cache for each thread, and reading costs nothing there."""
        if request.thread and isinstance(self._wire, LlamaCppWire):
            await self.write(attrs.evolve(request, max_tokens=1), _ignore)

    async def complete(self, request: Request, on_delta: OnDelta) -> Reply:
        return await self._ask(request, on_delta, _ignore)

    async def write(self, request: Request, on_text: OnText) -> Reply:
        return await self._ask(request, _ignore, on_text)

    async def _ask(self, request: Request, on_delta: OnDelta, on_text: OnText) -> Reply:
        """A request that is turned down for its form costs nothing, so it is put right and sent again.

        No API says which options or images a model takes. Each pass gives something up, so this ends.
        """
        assert self._wire, "prepare comes first"
        attempt = _Attempt(self._wire, self._wire.options, request)
        while True:
            draft = Draft(on_delta)
            try:
                reply = await self._send(attempt, draft, on_text)
            except ProviderError as error:
                corrected = None if draft.begun else self._corrected(attempt, error)
                if not corrected:
                    raise error.classified(self._account) from None
                log.debug("Asking %s again in another form: %s", self._name, error.classified(self._account))
                attempt = corrected
            else:
                # Only now is it sure that what was given up was the trouble.
                self._wire = attempt.wire
                self._wire.options = attempt.options
                return reply

    def _corrected(self, attempt: _Attempt, error: ProviderError) -> _Attempt | None:
        """Return what to try after this error, or None if the form of the request is not to blame."""
        wire, request = attempt.wire, attempt.request
        # llama.cpp answers 400 or 500, by its version, when the template raises.
        if _ROLES_OUT_OF_ORDER.search(error.text) and wire.roles.tighten(request.messages):
            return attempt
        refused = error.fault == "refused"
        if refused:
            if _stop_sending_what_is_blamed(wire, request, error.text):
                return attempt
            if fewer := _without_rejected(attempt.options, error.text):
                return attrs.evolve(attempt, options=fewer)
        blames_image = "image" in error.text and (refused or error.fault == "outage")  # llama.cpp answers 500
        no_such_path = error.status in (404, 405) and not blames_image
        if no_such_path and isinstance(wire, ResponsesWire) and self._account.may_lack_responses:
            chat = ChatWire(self._account, self._name)
            return _Attempt(chat, chat.options, request)
        if (refused or blames_image) and any(message.images for message in request.messages):
            # If the pictures were not the trouble, the engine's next try is refused too, and says why.
            raise ModelError("no_images", str(error.classified(self._account)))
        return None

    async def _send(self, attempt: _Attempt, draft: Draft, on_text: OnText) -> Reply:
        wire = attempt.wire
        body = wire.body(attempt.request, attempt.options)
        async with aclosing(self._endpoint.stream(wire.path, body, sdk=wire.by_sdk)) as events:
            async for event in events:
                if event.get("type") != "ping":
                    still_writing()
                known = len(draft.text)
                await wire.read(event, draft)
                if len(draft.text) > known:
                    await on_text(draft.text[known:])
        if not draft.finished:
            raise ModelError("outage", "Its answer broke off before the end.")
        return draft.reply()


async def _ignore(piece: object) -> None:
    """Only the whole of it is wanted."""


def _stop_sending_what_is_blamed(wire: Wire, request: Request, complaint: str) -> bool:
    """Leave out an extra field or earlier reasoning from now on. False if the complaint blames neither."""
    if wire.drop_rejected_extra(complaint):
        return True
    if _BOUND_REASONING in complaint and wire.transcript.stop_replaying_reasoning():
        return True
    return bool(_STALE_REASONING.search(complaint)) and wire.transcript.drop_reasoning_of(request.messages)


def _without_rejected(options: list[Option], complaint: str) -> list[Option] | None:
    for option in options:
        if len(option.forms) > 1 and re.search(option.named_by, complaint):
            return [attrs.evolve(other, forms=other.forms[1:]) if other is option else other for other in options]
    return None
