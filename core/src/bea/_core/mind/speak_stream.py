"""Following `speak` calls while the model is still writing them."""

from collections.abc import Callable
from typing import Any

import attrs
import jiter

from bea._contract.moods import mood_named
from bea._core.expression.speech import MAX_SPEECH_CHARACTERS, Speech
from bea._core.mind.delivered import Delivered
from bea._core.text.clean import without_own_name
from bea.llm import CallDelta

_MAX_STREAMED_BYTES = MAX_SPEECH_CHARACTERS * 6 + 200  # JSON may spend six bytes on a character


@attrs.define
class _Stream:
    """One call, and its arguments so far. It is closed once the message has its closing quote."""

    speech: Speech
    arguments: bytearray = attrs.Factory(bytearray)
    closed: bool = False


class SpeakStreams:
    """Of one reply, by the call's index."""

    def __init__(self, new_speech: Callable[[], Speech], name: str, delivered: Delivered) -> None:
        self._new_speech = new_speech
        self._name = name
        self._spoken = delivered.spoken()
        self._streams: dict[int, _Stream] = {}

    def begun(self) -> dict[int, Speech]:
        """Those of which something has gone to the outlets."""
        return {index: stream.speech for index, stream in self._streams.items() if stream.speech.begun}

    def speech(self, index: int) -> Speech:
        if index not in self._streams:
            self._streams[index] = _Stream(self._new_speech())
        return self._streams[index].speech

    async def feed(self, delta: CallDelta) -> None:
        speech = self.speech(delta.index)
        stream = self._streams[delta.index]
        if stream.closed or len(stream.arguments) > _MAX_STREAMED_BYTES:
            return
        stream.arguments += delta.arguments.encode(errors="replace")
        so_far = _parse(stream.arguments, with_open_string=True)
        message = so_far.get("message")
        if not isinstance(message, str):
            return
        speech.utterance.mood = mood_named(so_far.get("mood"))
        stream.closed = '"' in delta.arguments and "message" in _parse(stream.arguments, with_open_string=False)
        message = without_own_name(message, self._name)
        may_be_a_repeat = any(line.startswith(message.strip()) for line in self._spoken)
        if may_be_a_repeat:
            return
        await speech.write(message, whole=stream.closed)
        if stream.closed and speech.begun:
            self._spoken.add(message.strip())


def _parse(arguments: bytearray, *, with_open_string: bool) -> dict[str, Any]:
    try:
        parsed = jiter.from_json(bytes(arguments), partial_mode="trailing-strings" if with_open_string else "on")
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
