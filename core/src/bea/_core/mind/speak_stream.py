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

    @property
    def speeches(self) -> dict[int, Speech]:
        return {index: stream.speech for index, stream in self._streams.items()}

    def speech(self, index: int) -> Speech:
        if index not in self._streams:
            self._streams[index] = _Stream(self._new_speech())
        return self._streams[index].speech

    async def feed(self, delta: CallDelta) -> None:
        speech, stream = self.speech(delta.index), self._streams[delta.index]
        if stream.closed or len(stream.arguments) > _MAX_STREAMED_BYTES:
            return
        stream.arguments += delta.arguments.encode(errors="replace")
        so_far = _parse(stream.arguments, "trailing-strings")
        if isinstance(message := so_far.get("message"), str):
            speech.utterance.mood = mood_named(so_far.get("mood"))
            stream.closed = '"' in delta.arguments and "message" in _parse(stream.arguments, "on")
            message = without_own_name(message, self._name)
            # While it may yet turn out to be a line that she has just said, it waits.
            if not any(line.startswith(message.strip()) for line in self._spoken):
                await speech.write(message, whole=stream.closed)
                if stream.closed and speech.begun:
                    self._spoken.add(message.strip())


def _parse(arguments: bytearray, mode: Any) -> dict[str, Any]:
    try:
        parsed = jiter.from_json(bytes(arguments), partial_mode=mode)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}
