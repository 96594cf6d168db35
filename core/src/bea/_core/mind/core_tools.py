"""The four tools that she always has. Only their signatures live here; a step carries them out."""

from bea._core.expression.moods import Mood
from bea._core.mind.tools import tool


def speak(mood: Mood, message: str) -> None:
    """Say something aloud, to whoever can hear you.

    Args:
        mood: How you feel as you say it. It sets your face and voice.
        message: The words themselves, as you would say them.
    """


def send_message(conversation: str, text: str, reply_to: str = "") -> None:
    """Write in a conversation.

    Args:
        conversation: Exactly as the frame gives it, in the form platform:channel.
        reply_to: The id, after the #, of the line that you answer, if it would be unclear otherwise.
    """


def react(conversation: str, message_id: str, emoji: str) -> None:
    """Put an emoji on someone's message."""


def stay_silent(reason: str = "") -> None:
    """Let this pass without a word."""


CORE_TOOLS = tuple(tool(function) for function in (speak, send_message, react, stay_silent))
CORE_TOOL_NAMES = frozenset(each.name for each in CORE_TOOLS)
