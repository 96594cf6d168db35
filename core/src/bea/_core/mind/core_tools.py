"""The four tools that she always has. Only their signatures live here; the `Talker` carries them out."""

from collections.abc import Mapping

from bea._contract.moods import Mood
from bea._contract.tools import Tool, tool
from bea._core.skills.tool_names import OfferedTool


def speak(mood: Mood, message: str) -> None:
    """Say something aloud. A tag such as <mood:sad> changes your mood from that word on."""


def send_message(conversation: str, text: str, reply_to: str = "", attach: str = "") -> None:
    """Write in a conversation. `reply_to` is a line's #id, `attach` that of a tool's picture or file."""


def react(conversation: str, message_id: str, emoji: str) -> None:
    """React to a line."""


def stay_silent(reason: str = "") -> None:
    """Say nothing."""


CORE_TOOLS = tuple(tool(function) for function in (speak, send_message, react, stay_silent))
CORE_TOOL_NAMES = frozenset(each.name for each in CORE_TOOLS)
TOOLS_WITH_WORDS = ("speak", "send_message")


def with_core_tools(offered: Mapping[str, OfferedTool]) -> list[Tool]:
    """All of her tools, in the order of a request."""
    return [*CORE_TOOLS, *(each.tool for each in offered.values())]
