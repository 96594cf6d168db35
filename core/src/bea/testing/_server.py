"""A model that a real `bea` process can reach."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from bea.llm import ToolCall
from bea.testing._model import speak

Body = dict[str, Any]
_CHUNK = 12


class ModelServer:
    """An OpenAI-compatible server on loopback, to be used in a `with` block.

    Attributes:
        answer: from a request's JSON to calls, plain text or an HTTP status. It runs in the server's thread.
        requests: the JSON of each request.
        arrivals: when each was received, by `time.perf_counter`.
        departures: each piece of each answer, and when it was sent.
        chunk_seconds: the pause before each piece.
    """

    def __init__(
        self,
        answer: Callable[[dict[str, Any]], ToolCall | Sequence[ToolCall] | str | int] | None = None,
        *,
        chunk_seconds: float = 0.0,
    ) -> None:
        self.answer = answer or _usual_answer
        self.requests: list[dict[str, Any]] = []
        self.arrivals: list[float] = []
        self.departures: list[tuple[float, str]] = []
        self.chunk_seconds = chunk_seconds
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self._server.handle_error = lambda request, client_address: None  # type: ignore[method-assign]
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def configure(self, home: Path, **more: Any) -> None:
        """Write a config.json that uses this server, with `more` at its top."""
        home.mkdir(parents=True, exist_ok=True)
        config = {
            "models": {"mind": ["openai_compat:test"]},
            "openai_compat_base_url": self.url,
            "consciousness": {"window": 0},
        }
        (home / "config.json").write_text(json.dumps(config | more), encoding="utf-8")


def _usual_answer(body: Body) -> ToolCall | str:
    return speak("Hello there. Good to see you.", "happy") if "tools" in body else "Notes."


def _handler(server: ModelServer) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        """Takes every POST for a chat completion."""

        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            content = self.rfile.read(int(self.headers["Content-Length"]))
            server.arrivals.append(time.perf_counter())
            body = json.loads(content)
            server.requests.append(body)
            answer = server.answer(body)
            if isinstance(answer, int):
                self._reply(answer, "application/json", [json.dumps({"error": {"message": f"Status {answer}."}})])
            else:
                events = [f"data: {json.dumps(chunk)}\n\n" for chunk in _chunks(answer, len(content) // 4)]
                self._reply(200, "text/event-stream", [*events, "data: [DONE]\n\n"])

        def _reply(self, status: int, media_type: str, pieces: list[str]) -> None:
            self.send_response(status)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(sum(map(len, pieces))))
            self.end_headers()
            for piece in pieces:
                time.sleep(server.chunk_seconds)
                server.departures.append((time.perf_counter(), piece))
                self.wfile.write(piece.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return Handler


def _chunks(answer: ToolCall | Sequence[ToolCall] | str, tokens: int) -> Iterator[Body]:
    if isinstance(answer, str):
        calls: Sequence[ToolCall] = []
        deltas: list[Body] = [{"content": answer}]
    else:
        calls = [answer] if isinstance(answer, ToolCall) else answer
        deltas = [{"tool_calls": [piece]} for index, call in enumerate(calls) for piece in _pieces(index, call)]
    yield from ({"choices": [{"index": 0, "delta": delta}]} for delta in deltas)
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    yield {"choices": [end], "usage": {"prompt_tokens": tokens, "completion_tokens": 3 * len(deltas)}}


def _pieces(index: int, call: ToolCall) -> Iterator[Body]:
    yield {"index": index, "id": call.id, "function": {"name": call.name, "arguments": ""}}
    for start in range(0, len(call.arguments), _CHUNK):
        yield {"index": index, "function": {"arguments": call.arguments[start : start + _CHUNK]}}
