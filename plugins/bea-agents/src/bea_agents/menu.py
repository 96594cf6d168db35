"""The commands as people see them. Each is the method of `Controls` that has its name."""

from collections.abc import Sequence
from typing import get_args

import attrs

from bea_agents.settings import BACKENDS, Effort, Permissions, Streaming


@attrs.frozen
class Parameter:
    name: str
    help: str
    choices: Sequence[str] = ()
    required: bool = False


_NAME = Parameter("name", "What to call the line.")
_EFFORT = ("How hard the agent thinks.", get_args(Effort))
_PERMISSIONS = ("What the agent may do without asking.", (*get_args(Permissions), "default-for-mode"))

MENU: dict[str, tuple[str, Sequence[Parameter]]] = {
    "pickup": (
        "Open a new line to a coding agent.",
        [
            _NAME,
            Parameter("mode", "In your call, or in this channel.", ("voice", "text")),
            Parameter("model", "The agent's model."),
            Parameter("effort", *_EFFORT),
            Parameter("permission-mode", *_PERMISSIONS),
        ],
    ),
    "hangup": ("Close this line. It can be resumed.", []),
    "resume": ("Go on with a line, here.", [Parameter("name", "Which line.", required=True)]),
    "new": ("Open a fresh line with this one's backend and model.", [_NAME]),
    "sessions": ("List your lines.", []),
    "rename": ("Rename this line.", [attrs.evolve(_NAME, required=True)]),
    "cancel": ("Stop what the agent is doing.", []),
    "backend": ("Show or change this line's agent.", [Parameter("name", "Which agent.", BACKENDS)]),
    "model": ("Change this line's model.", [Parameter("name", "Leave it out for the default.")]),
    "models": ("List the models of this line's agent.", []),
    "effort": ("Change this line's effort.", [Parameter("level", *_EFFORT, required=True)]),
    "permissions": ("Change this line's permissions.", [Parameter("mode", *_PERMISSIONS, required=True)]),
    "notify": ("Hear on this line when a job ends.", [Parameter("state", "On or off.", ("on", "off"), required=True)]),
    "streaming": ("Show or change how much progress is shown.", [Parameter("mode", "How much.", get_args(Streaming))]),
    "mcp": (
        "Give this line's agent an MCP server, or take one away.",
        [
            Parameter("action", "What to do.", ("enable", "disable", "list"), required=True),
            Parameter("name", "Which server."),
        ],
    ),
}
