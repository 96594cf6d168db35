"""The window in one model's wire form. Each message is encoded once, and then only joined."""

import base64
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import attrs

import bea
from bea.llm import Message

Json = dict[str, Any]


def encode(value: Any) -> bytes:
    """Half a surrogate pair, which chat platforms do send, becomes a question mark."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def only(opaque: Mapping[str, Any] | None, *names: str) -> Json:
    """The fields that a protocol knows. The same model may have been reached by another one before."""
    return {name: opaque[name] for name in names if opaque and name in opaque}


def in_base64(image: bea.Image) -> str:
    return base64.b64encode(image.data).decode()


def data_url(image: bea.Image) -> str:
    return f"data:{image.media_type};base64,{in_base64(image)}"


@attrs.define
class _Progress:
    """How far the last request got. The next one usually starts with all of it."""

    messages: tuple[Message, ...] = ()
    pieces: list[bytes] = attrs.Factory(list)
    uses: dict[str, int] = attrs.Factory(dict)
    renamed: dict[str, str] = attrs.Factory(dict)


@attrs.frozen
class _Encoded:
    """A message's bytes, and the call ids that they hold."""

    call_ids: list[str]
    piece: bytes


class Transcript:
    """Encodes messages for one model, with call ids that it accepts and no reasoning but its own."""

    def __init__(self, origin: str, render: Callable[[Message], list[Json]], *, replays_reasoning: bool) -> None:
        self._replays_reasoning = replays_reasoning
        self._origin = origin
        self._render = render
        self._encoded: WeakKeyDictionary[Message, _Encoded] = WeakKeyDictionary()
        self._without_reasoning: WeakSet[Message] = WeakSet()
        self._last = _Progress()

    def pieces(self, messages: Sequence[Message]) -> list[bytes]:
        """For each message, what it renders to, as the inside of a JSON array."""
        if tuple(messages[: len(self._last.messages)]) != self._last.messages:
            self._last = _Progress()
        progress = self._last
        self._last = _Progress()  # so that a failure halfway leaves nothing half done
        for message in messages[len(progress.pieces) :]:
            ids = self._call_ids(message, progress)
            known = self._encoded.get(message)
            if known is None or known.call_ids != ids:
                known = _Encoded(ids, encode(self._render(self._fitted(message, ids)))[1:-1])
                self._encoded[message] = known
            progress.pieces.append(known.piece)
        progress.messages = tuple(messages)
        self._last = progress
        return list(progress.pieces)

    def _call_ids(self, message: Message, progress: _Progress) -> list[str]:
        """The ids to send for its calls, or for the call that it answers. Each is unique in the request."""
        if message.role == "tool":
            return [progress.renamed.get(message.call_id, message.call_id)]
        ids = []
        for call in message.calls:
            use = progress.uses.get(call.id, 0) + 1
            progress.uses[call.id] = use
            keeps_id = use == 1 and call.id and message.origin == self._origin
            progress.renamed[call.id] = call.id if keeps_id else _portable_id(call.id, use)
            ids.append(progress.renamed[call.id])
        return ids

    def piece_ending_with(self, message: Message, ending: str) -> bytes:
        """A message of the last request with more text at its end, for this request alone."""
        ids = self._encoded[message].call_ids
        longer = attrs.evolve(self._fitted(message, ids), text=message.text + ending)
        return encode(self._render(longer))[1:-1]

    def stop_replaying_reasoning(self) -> bool:
        """Send no opaque field from now on. False if that was so already."""
        replayed, self._replays_reasoning = self._replays_reasoning, False
        self._encoded.clear()
        self._last = _Progress()
        return replayed

    def drop_reasoning_of(self, messages: Sequence[Message]) -> bool:
        """Stop sending these messages' opaque fields, as after a change of key. False if none were sent."""
        signed = [
            m for m in messages if self._sends_reasoning(m) and (m.opaque or any(call.opaque for call in m.calls))
        ]
        self._last = _Progress()
        for message in signed:
            self._without_reasoning.add(message)
            self._encoded.pop(message, None)
        return bool(signed)

    def _sends_reasoning(self, message: Message) -> bool:
        return self._replays_reasoning and message.origin == self._origin and message not in self._without_reasoning

    def _fitted(self, message: Message, ids: list[str]) -> Message:
        """With its ids for this request, and no opaque field but this model's own."""
        if message.role != "assistant":
            return attrs.evolve(message, call_id=ids[0]) if ids else message
        own = self._sends_reasoning(message)
        calls = (
            attrs.evolve(call, id=id_, opaque=call.opaque if own else None)
            for call, id_ in zip(message.calls, ids, strict=True)
        )
        return attrs.evolve(message, calls=tuple(calls), opaque=message.opaque if own else None)


@lru_cache(maxsize=8192)
def _portable_id(call_id: str, use: int) -> str:
    """Nine letters and digits: the one shape that every provider takes, Mistral included."""
    digest = hashlib.blake2s(f"{use} {call_id}".encode(errors="replace")).digest()
    return base64.b64encode(digest[:9], b"Aa")[:9].decode()
