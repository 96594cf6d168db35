"""Choosing past turns, and reading what she did in one."""

import contextlib
import json

import bea

SPEAKING_TOOLS = ("speak", "send_message", "react")
OWN_TOOLS = (*SPEAKING_TOOLS, "stay_silent")
_SPARE_TURNS = 50


async def last_turns(host: bea.Host, count: int, before: int | None = None) -> list[bea.PastTurn]:
    """The newest that can be replayed, oldest first."""
    replays = bea.Replays(host)
    ends = await host.journal.read(types=["turn"], before=before, limit=count + _SPARE_TURNS, newest=True)
    turns: list[bea.PastTurn] = []
    for end in reversed(ends):
        if len(turns) < count:
            with contextlib.suppress(bea.BeaError):  # its lines are gone, or it never reached a model
                turns.append(await replays.find(end.seq))
    return turns[::-1]


def has_answered(take: bea.Take) -> bool:
    return any(call.name in SPEAKING_TOOLS for call in take.calls)


def skills_calls(take: bea.Take) -> list[bea.RecordedCall]:
    return [call for call in take.calls if call.name not in OWN_TOOLS]


def words_of(call: bea.RecordedCall) -> str:
    """Empty for a call that says nothing."""
    name = {"speak": "message", "send_message": "text", "react": "emoji"}.get(call.name)
    return str(call.arguments.get(name, "")) if name else ""


def in_words(take: bea.Take) -> list[str]:
    """A line for each thing that she did."""
    told = []
    for call in take.calls:
        if call.name == "speak":
            told.append(words_of(call))
        elif call.name in SPEAKING_TOOLS:
            told.append(f"[{call.arguments.get('conversation')}] {words_of(call)}")
        elif call.name != "stay_silent":
            told.append(f"(uses {call.name} {json.dumps(call.arguments, ensure_ascii=False)})")
    if take.failure:
        told.append(f"(failed: {take.failure})")
    if take.is_unfinished:
        told.append("(That call was not made then, and no tool runs in a replay, so it ends here.)")
    return told or ["(silent)"]
