"""One MCP server: kept running, and asked for its tools."""

import base64
import contextlib
import json
import logging
import re
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import anyio
from mcp import Client, MCPError, types

import bea
from bea_mcp.settings import Entry
from bea_mcp.transports import open_transport

_START_SECONDS = 180.0  # npx and uvx may download it first
_CHECK_SECONDS = 30.0
_RESTART_PATIENCE_SECONDS = 20.0
_MAX_TOOLS = 100
_MAX_ATTACHMENTS = 4
_MAX_DESCRIPTION_TOKENS = 300
_MAX_RESULT_TOKENS = 6000

logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it logs tracebacks for what she reports in words


class Server:
    """Connects to one server, offers its tools as hers, and carries her calls to it."""

    def __init__(self, name: str, entry: Entry, host: bea.Host) -> None:
        self.name = name
        self.tools: list[bea.Tool] = []
        """They stay while it restarts, so that the request stays cacheable."""
        self.tried = anyio.Event()
        self._entry = entry
        self._host = host
        self._client: Client | None = None
        self._reconnected = bea.Signal()
        self._call_ended = bea.Signal()
        self._calls = 0

    async def session(self, connected: Callable[[], None]) -> None:
        """Connect, and stay connected until the server fails."""
        stderr_tail: deque[str] = deque(maxlen=2)
        try:
            if variable := self._entry.unset_variable:
                raise bea.BeaError(f"It needs {variable}. Add that to .env.")
            with anyio.fail_after(_START_SECONDS) as starting:
                async with Client(open_transport(self._entry, stderr_tail)) as client:
                    await self._list_tools(client)
                    starting.deadline = float("inf")
                    self._client = client
                    self._reconnected.ring()
                    self.tried.set()
                    connected()
                    await self._watch(client)
        except* (MCPError, TimeoutError) as faults:
            message = f"It does not answer ({bea.explain(faults)})."
            if stderr_tail:
                said = self._host.redact(" ".join(stderr_tail))
                message += f" It said: {bea.quote(said[-300:])}"
            raise bea.BeaError(message) from None
        finally:
            self._client = None
            self.tried.set()

    async def _watch(self, client: Client) -> None:
        """Listing its tools shows that it is alive, and keeps them current."""
        while True:
            with self._host.clock.move_on_after(_CHECK_SECONDS):
                await self._call_ended.wait()
            if not self._calls:  # a busy one may not answer
                with anyio.fail_after(_CHECK_SECONDS):
                    await self._list_tools(client)

    async def _list_tools(self, client: Client) -> None:
        offered: dict[str, types.Tool] = {}
        wanted = self._entry.tools
        cursor = None
        for _ in range(_MAX_TOOLS):
            page = await client.list_tools(cursor=cursor, cache_mode="bypass")
            offered |= {tool.name: tool for tool in page.tools if wanted is None or tool.name in wanted}
            cursor = page.next_cursor
            if not cursor:
                break
        if len(offered) > _MAX_TOOLS:
            takes = f"{self._host.config.persona.name} takes {_MAX_TOOLS} of the tools of {self.name}."
            self._host.notify(f'{takes} Choose with its "tools" list.')
        self.tools = [self._as_bea_tool(tool) for _, tool in sorted(offered.items())[:_MAX_TOOLS]]

    def _as_bea_tool(self, tool: types.Tool) -> bea.Tool:
        return bea.Tool(
            tool_name(self.name, tool.name),
            bea.clip(tool.description or tool.name, _MAX_DESCRIPTION_TOKENS),
            {"type": "object", "properties": {}} | {k: v for k, v in tool.input_schema.items() if k != "$schema"},
            partial(self._call, tool.name),
            trust=self._entry.needed_trust,
            approval=self._entry.approval,
            lane=bea.Lane(f"mcp {self.name}", width=4),
            timeout=self._entry.timeout_seconds,
            private=self._entry.private,
        )

    async def _call(self, name: str, arguments: Mapping[str, Any], turn: bea.Turn) -> bea.Shown:
        """It is never tried twice: it may have had its effect."""
        with self._host.clock.move_on_after(_RESTART_PATIENCE_SECONDS):
            while self._client is None:
                await self._reconnected.wait()
        if self._client is None:
            raise bea.ToolError(f"The server {self.name} is down.")
        self._calls += 1
        try:
            result = await self._client.call_tool(name, dict(arguments))
        except MCPError as error:
            raise bea.ToolError(f"The server {self.name} failed: {bea.clip(str(error), 200)}") from None
        finally:
            self._calls -= 1
            self._call_ended.ring()
        text = f"Outside text, from {self.name}:\n{bea.clip(self._host.redact(_text_of(result)), _MAX_RESULT_TOKENS)}"
        if result.is_error:
            raise bea.ToolError(text)
        return bea.Shown(text, *await anyio.to_thread.run_sync(_attachments_of, result))


def tool_name(server: str, tool: str) -> str:
    """Within what every provider allows. One that had to be changed gets a checksum, so that two cannot become one."""
    name = f"{server}__{tool}"
    if re.fullmatch(r"[a-zA-Z][\w-]{0,63}", name, re.ASCII):
        return name
    return "mcp_" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[-51:] + f"_{zlib.crc32(name.encode()):08x}"


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        content = getattr(block, "resource", block)
        parts.append(getattr(content, "text", None) or f"[{block.type} {getattr(content, 'uri', 'data')}]")
    return "\n".join(parts) or json.dumps(result.structured_content, ensure_ascii=False)


def _attachments_of(result: types.CallToolResult) -> list[bea.Image | bea.File]:
    """Its pictures, sounds and binary resources. One that is broken or too large is left out."""
    found: list[bea.Image | bea.File] = []
    for block in result.content:
        content = getattr(block, "resource", block)
        encoded = getattr(content, "data", None) or getattr(content, "blob", None)
        if not encoded:
            continue
        media_type = (getattr(content, "mime_type", None) or "application/octet-stream").partition(";")[0]
        name = str(getattr(content, "uri", "")).rpartition("/")[2] or f"{block.type}.{media_type.partition('/')[2]}"
        with contextlib.suppress(ValueError):
            data = base64.b64decode(encoded)
            is_picture = bea.Image.accepts(media_type, len(data))
            found.append(bea.Image(media_type, data) if is_picture else bea.File(name, media_type, data))
    return found[:_MAX_ATTACHMENTS]
