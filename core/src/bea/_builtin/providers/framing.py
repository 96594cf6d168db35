"""JSON objects out of a response, be it server-sent events, one object a line, or a single document."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

from bea._builtin.providers.faults import ProviderError
from bea.llm import ModelError

_MAX_BYTES = 32 * 2**20
_MAX_OBJECT_LINES = 5000
_NOT_DATA = (b":", b"event:", b"id:", b"retry:")


class Framer:
    """It goes by the bytes, since servers mislabel their content type."""

    def __init__(self) -> None:
        self.done = False
        self._size = 0
        self._line = bytearray()
        self._pending: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[dict[str, Any]]:
        self._size += len(chunk)
        if self._size > _MAX_BYTES or len(self._pending) > _MAX_OBJECT_LINES:
            raise ModelError("outage", "Its answer was far too long to be a model's.")
        # Not `str.splitlines`, which also cuts at characters that JSON strings may hold.
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            line, self._line = bytes(self._line) + end, bytearray()
            yield from self._read(line)
        self._line += rest

    def finish(self) -> Iterator[dict[str, Any]]:
        yield from self.feed(b"\n")
        if self._pending and not self._pending[0].startswith((b"{", b"[")):
            raise ModelError("refused", "It answered with a web page or plain text. Check its base URL.")

    def _read(self, line: bytes) -> Iterator[dict[str, Any]]:
        line = line.removeprefix(codecs.BOM_UTF8).strip()
        if self.done or line.startswith(_NOT_DATA) or not (data := line.removeprefix(b"data:").lstrip()):
            return
        if data == b"[DONE]":
            self.done = True
            return
        if data != line and not self._pending and not data.startswith((b"{", b"[")):
            return  # a heartbeat
        self._pending.append(data)
        if not data.endswith((b"}", b"]")):
            return
        try:
            value = json.loads(b"\n".join(self._pending).decode(errors="replace"))
        except ValueError:
            return  # it goes on in the next line
        self._pending.clear()
        if not isinstance(value, dict) or value.get("error") or value.get("object") == "error":
            raise ProviderError(value)
        yield value
