"""A loopback server that answers from a script, and rejects what the provider it plays is known to reject."""

import json
import re
import threading
from contextlib import AsyncExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import attrs
import pytest

from bea.llm import Message, Request, ToolCall, ToolSpec
from bea_providers.skill import Providers

KEY = "sk-test-0123456789abcdef"
SPEAK = ToolSpec("speak", "Say it.", {"type": "object", "properties": {"message": {"type": "string"}}})
SPOKEN = '{"message": "Hello."}'


def chat_rules(body):
    ids, waiting = [], []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a tool message must answer a preceding call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return "each call must be followed by its result"
        else:
            waiting = [call["id"] for call in message.get("tool_calls", ())]
            ids += waiting
    if len(set(ids)) < len(ids) or any(len(id_) > 40 for id_ in ids):
        return "call ids must be unique and at most 40 characters"
    return "[] is too short - 'tools'" if body.get("tools") == [] else None


def groq_rules(body):
    if "reasoning_effort" in body and "llama" in body["model"]:
        return "`reasoning_effort` is not supported with this model"
    extra = {name for m in body["messages"] for name in m} - {"role", "content", "tool_calls", "tool_call_id"}
    return f"property {extra} is unsupported" if extra else chat_rules(body)


def google_rules(body):
    if any("extra_content" not in m["tool_calls"][0] for m in body["messages"] if "tool_calls" in m):
        return "Function call is missing a thought_signature in functionCall parts."
    return chat_rules(body)


def responses_rules(body):
    calls = [item["call_id"] for item in body["input"] if item.get("type") == "function_call"]
    outputs = [item["call_id"] for item in body["input"] if item.get("type") == "function_call_output"]
    return None if calls == outputs and len(set(calls)) == len(calls) else "No tool output found for call"


def messages_rules(body):
    if "max_tokens" not in body or "temperature" in body:
        return "max_tokens is required, and temperature is not accepted"
    if json.dumps(body).count('"cache_control"') > 4:
        return "A maximum of 4 blocks with cache_control may be provided"
    ids, waiting = [], []
    for message in body["messages"]:
        blocks = message["content"]
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "text content blocks must be non-empty"
        if [block.get("tool_use_id") for block in blocks[: len(waiting)]] != waiting:
            return "tool_use ids were found without tool_result blocks immediately after"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        ids += waiting
    valid = len(set(ids)) == len(ids) and all(re.fullmatch(r"[a-zA-Z0-9_-]+", id_) for id_ in ids)
    return None if valid else "tool_use ids must be unique and match the pattern"


RULES = {"/chat/completions": chat_rules, "/responses": responses_rules, "/messages": messages_rules}
OWN_RULES = {"groq": groq_rules, "google": google_rules}


@attrs.frozen
class Received:
    path: str
    headers: dict
    raw: bytes
    port: int

    @property
    def body(self):
        return json.loads(self.raw)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.do_POST()

    def do_POST(self):
        server, path = self.server, self.path.partition("?")[0]
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.command == "GET" or path in server.pages:
            return self.answer(*server.pages.get(path, (404, [b"Not found"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.received.append(Received(self.path, headers, raw, self.client_address[1]))
        rules = [rule for end, rule in RULES.items() if path.endswith(end)] + server.rules
        if complaint := next(filter(None, (rule(json.loads(raw)) for rule in rules)), None):
            return self.answer(400, [json.dumps({"error": {"message": complaint}}).encode()])
        if server.script:
            return self.answer(*server.script.pop(0))
        streamed = "application/x-ndjson" if path == "/api/chat" else "text/event-stream"
        return self.answer(200, greeting(path), {"content-type": streamed})

    def answer(self, status, chunks, headers=()):
        self.send_response(status)
        for name, value in {"transfer-encoding": "chunked", **dict(headers)}.items():
            self.send_header(name, value)
        with suppress(OSError):
            self.end_headers()
            for chunk in chunks:
                if chunk is None:
                    self.close_connection = True
                    return
                if isinstance(chunk, threading.Event):
                    chunk.wait(20)
                else:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass


def sse(events):
    return [
        b"data: %b\n\n" % json.dumps(event, ensure_ascii=False).encode() if isinstance(event, dict) else event
        for event in events
    ]


def greeting(path):
    """One `speak` call, in the protocol of that path."""
    if path == "/api/chat":
        call = {"id": "call_0", "function": {"name": "speak", "arguments": json.loads(SPOKEN)}}
        return [json.dumps({"message": {"tool_calls": [call]}, "done": True}).encode() + b"\n"]
    if path.endswith("/messages"):
        block = {"type": "tool_use", "id": "call_0", "name": "speak", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": SPOKEN}
        return sse(
            [
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
            ]
        )
    if path.endswith("/responses"):
        item = {"type": "function_call", "call_id": "call_0", "name": "speak", "arguments": SPOKEN}
        return sse([{"type": "response.completed", "response": {"output": [item]}}])
    call = {"index": 0, "id": "call_0", "function": {"name": "speak", "arguments": SPOKEN}}
    return sse([{"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]}, b"data: [DONE]\n\n"])


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.script, self.rules, self.pages = [], [], [], {}

    @property
    def body(self):
        return self.received[-1].body

    def streams(self, *events, media_type="text/event-stream"):
        """Dicts are events and bytes go as they are. A threading.Event is waited for, and None hangs up."""
        self.script.append((200, sse(events), {"content-type": media_type}))

    def answers(self, body, status=200, headers=()):
        raw = body if isinstance(body, bytes) else json.dumps(body, indent=2).encode()
        media_type = "text/html" if isinstance(body, bytes) else "application/json"
        self.script.append((status, [raw], {"content-type": media_type, **dict(headers)}))

    def shows(self, path, body, status=200):
        self.pages[path] = status, [json.dumps(body).encode()]

    def is_ollama(self, context=40960, capabilities=("tools", "thinking")):
        self.shows("/api/version", {"version": "0.20.0"})
        facts = {"general.architecture": "qwen3", "qwen3.context_length": context}
        self.shows("/api/show", {"model_info": facts, "capabilities": capabilities})

    def handle_error(self, *_):
        """Clients hang up on purpose."""


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


class Caller:
    key = KEY

    def __init__(self, model, info, spec):
        self.model, self.info, self.spec, self.deltas = model, info, spec, []
        self.heard = threading.Event()

    async def ask(self, *messages, tools=(SPEAK,), briefing="[RIGHT NOW] Noon"):
        self.deltas.clear()
        request = Request("You are Bea.", messages or (Message("user", "hi"),), tools, briefing)
        return await self.model.complete(request, self._on_delta)

    def replayed(self, reply):
        """The messages that the window would make of this reply."""
        results = (Message("tool", "done", call_id=call.id) for call in reply.calls)
        return [Message("assistant", calls=reply.calls, origin=self.spec, opaque=reply.opaque), *results]

    def streamed(self, index):
        return "".join(delta.arguments for delta in self.deltas if delta.index == index)

    async def _on_delta(self, delta):
        self.deltas.append(delta)
        self.heard.set()


@pytest.fixture
async def connect(server):
    """Opens `provider:model` against the server. `ollama` is the `local` provider, served by Ollama."""

    async def connect(spec, **settings):
        name, _, model_name = spec.partition(":")
        if name == "ollama":
            name = "local"
            if not server.pages:
                server.is_ollama()
        server.rules += filter(None, [OWN_RULES.get(name)])
        given = {f"{name}_base_url": f"{server.url}/v1", f"{name}_key": KEY} | settings
        skill = Providers(Providers.Settings(**given))
        await stack.enter_async_context(skill.lifecycle())
        model = next(provider for provider in skill.models() if provider.name == name).open(model_name)
        return Caller(model, await model.prepare(), f"{name}:{model_name}")

    async with AsyncExitStack() as stack:
        yield connect


@pytest.fixture
def foreign_step():
    """A step that another provider wrote, with its opaque fields."""

    def step(*ids):
        calls = tuple(ToolCall(id_, "speak", SPOKEN, {"extra_content": "theirs"}) for id_ in ids)
        opaque = {name: [{"text": "theirs"}] for name in ("reasoning_details", "thinking", "reasoning")}
        results = (Message("tool", f"result {id_}", call_id=id_) for id_ in ids)
        return [Message("assistant", calls=calls, origin="other:model", opaque=opaque), *results]

    return step
