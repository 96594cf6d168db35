"""The skill's settings: the block that other MCP clients use, with a few keys of Bea's."""

import json
import re
from typing import Any, Literal

import attrs
import cattrs

import bea

_TRUST = {trust.name.lower(): trust for trust in bea.Trust}


@attrs.frozen
class Entry:
    """One server's settings. Keys that belong to other clients are ignored."""

    command: str = ""
    args: list[str] = attrs.field(factory=list, repr=False)
    env: dict[str, str] = attrs.field(factory=dict, repr=False)
    cwd: str | None = None
    url: str = attrs.field(default="", repr=False)
    headers: dict[str, str] = attrs.field(factory=dict, repr=False)
    type: str = ""
    disabled: Literal[True, False] = False
    trust: str = "owner"
    approval: Literal[True, False] = True
    private: Literal[True, False] = False
    tools: list[str] | None = None
    timeout_seconds: float = 300.0

    @property
    def needed_trust(self) -> bea.Trust:
        return _TRUST[self.trust.strip().lower()]

    @property
    def unset_variable(self) -> str | None:
        unset = re.search(r"\$\{(?:env:)?(\w+)\}", json.dumps(attrs.asdict(self)))
        return unset[1] if unset else None


@attrs.frozen
class McpSettings:
    """The settings under `skills.mcp`."""

    servers: dict[str, dict[str, Any]] = bea.setting(
        {}, "Your MCP servers, by name.", alias=("mcpServers", "skills.mcp.mcpServers"), holds_secrets=True
    )

    def __attrs_post_init__(self) -> None:
        self.entries()

    def entries(self) -> dict[str, Entry]:
        entries = {name: _entry(name, given) for name, given in self.servers.items()}
        return {name: entry for name, entry in entries.items() if not entry.disabled}


def _entry(name: str, given: dict[str, Any]) -> Entry:
    given = {key.strip().lower(): value for key, value in given.items() if value is not None}
    if any(isinstance(given.get(key), str) for key in ("args", "tools")):
        raise ValueError(f'the server {name} must have "args" and "tools" as lists, such as ["-y", "name"]')
    try:
        entry = cattrs.structure(given, Entry)
    except cattrs.BaseValidationError as error:
        key = cattrs.transform_error(error)[0].rpartition("$.")[2]
        raise ValueError(f'the server {name} has a wrong kind of value in "{key}"') from None
    if bool(entry.command) == bool(entry.url):
        raise ValueError(f'the server {name} needs either a "command" or a "url"')
    if entry.trust.strip().lower() not in _TRUST:
        raise ValueError(f'the server {name} must have a "trust" of owner, trusted or guest')
    return entry
