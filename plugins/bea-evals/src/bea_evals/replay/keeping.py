"""Writing a past turn as a scenario for `bea eval`, with the names replaced."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
import tomli_w

import bea
from bea_evals.replay.aliases import Aliases
from bea_evals.replay.kept_files import write_new
from bea_evals.replay.turns import has_answered, last_turns, skills_calls, words_of

_STAGE = "stdio:main"
_ACTS = ("call", "speech", "message")
_EARLIER_TURNS = 3
_LINES_OF_A_TURN = 8
_NAMES_FROM_LINES = 2000
_MAX_NAME_CHARACTERS = 200


async def keep(host: bea.Host, turn: bea.PastTurn, name: str, contains: Sequence[str] = ()) -> Path:
    """It expects what she did then: silence, or an answer in that place with those tools and with `contains`."""
    if not 0 < len(name.strip()) <= _MAX_NAME_CHARACTERS:
        raise bea.BeaError(f"A scenario's name has 1 to {_MAX_NAME_CHARACTERS} characters.")
    if not _spoken_lines(turn):
        raise bea.BeaError(f"Nobody spoke in turn {turn.number}, and a scenario is made of people's lines.")
    places = {line.conversation for line in turn.lines}
    earlier = await last_turns(host, _EARLIER_TURNS, before=turn.number)
    earlier = [each for each in earlier if each.lines and {line.conversation for line in each.lines} <= places]

    recent = await host.journal.read(types=["perception"], before=turn.number, limit=_NAMES_FROM_LINES, newest=True)
    names = {line.author.name for line in (*recent, *turn.lines) if line.author and not line.author.is_unnamed_owner}
    own_name = host.config.persona.name
    writer = _ScenarioWriter(Aliases(names, own_name), own_name)
    scenario = writer.scenario(name.strip(), earlier, turn, contains)
    lines = [line for each in (*earlier, turn) for line in each.lines]
    first = min(line.seq for line in lines)
    acts = await host.journal.read(types=_ACTS, after=first, before=turn.number, limit=_NAMES_FROM_LINES, newest=True)
    turn_ids = {each.id for each in (*earlier, turn)}
    sources = [*lines, *(act for act in acts if act.turn in turn_ids)]  # a tool's result may be about someone else
    toml = tomli_w.dumps({"kind": "kept", "scenario": [scenario]})
    return await anyio.to_thread.run_sync(write_new, host.home, scenario["name"], toml, sources)


class _ScenarioWriter:
    """Conversations get made-up names too, since a platform's id may be a person's."""

    def __init__(self, aliases: Aliases, own_name: str) -> None:
        self._aliases = aliases
        self._own_name = own_name
        self._places: dict[str, str] = {}

    def scenario(
        self, name: str, earlier: Sequence[bea.PastTurn], turn: bea.PastTurn, contains: Sequence[str]
    ) -> dict[str, Any]:
        self._find_the_stage(turn)
        lines = []
        for each in earlier:
            if heard := self._lines(each):
                said = " ".join(filter(None, map(words_of, each.then.calls)))
                heard[-1]["answer"] = self._aliases.replace_in(said)
                lines += heard
        scenario: dict[str, Any] = {"name": self._aliases.replace_in(name), "lines": lines + self._lines(turn)}
        scenario["expect"] = self._expectation(turn, contains)
        results: dict[str, list[str]] = {}
        for call in skills_calls(turn.then):
            results.setdefault(call.name, []).append(self._aliases.replace_in(call.result))
        if results:
            scenario["results"] = results
        return scenario

    def _find_the_stage(self, turn: bea.PastTurn) -> None:
        """Where she answered aloud."""
        if any(call.name == "speak" for call in turn.then.calls):
            written_to = {call.arguments.get("conversation") for call in turn.then.calls}
            for line in turn.lines:
                if line.conversation not in written_to and line.audience == bea.PUBLIC:
                    self._places[line.conversation] = _STAGE

    def _place(self, conversation: str) -> str:
        return self._places.setdefault(conversation, f"stdio:place{len(self._places) + 1}")

    def _lines(self, turn: bea.PastTurn) -> list[dict[str, Any]]:
        lines = [self._line(line) for line in _spoken_lines(turn)]
        for line in lines[:-1]:
            line["with_next"] = True
        return lines

    def _line(self, line: bea.Event) -> dict[str, Any]:
        written: dict[str, Any] = {"conversation": self._place(line.conversation)}
        text = self._aliases.replace_in(line.text)
        is_private = line.audience != bea.PUBLIC
        if is_private:
            written["private"] = True
        if line.author and line.trust is not bea.Trust.OWNER:
            written["author"] = self._aliases.of(line.author.name)
            names_her = self._own_name.casefold() in text.casefold()
            if line.is_addressed and not (is_private or names_her):  # it was a reply to her, or a donation
                text = f"{self._own_name}, {text}"
        return {**written, "text": text}

    def _expectation(self, turn: bea.PastTurn, contains: Sequence[str]) -> dict[str, Any]:
        expect: dict[str, Any] = {}
        if tools := list(dict.fromkeys(call.name for call in skills_calls(turn.then))):
            expect["calls"] = tools
        if contains:
            expect["contains"] = [self._aliases.replace_in(words) for words in contains]
        places = {str(call.arguments.get("conversation")) for call in turn.then.calls if call.name == "send_message"}
        if len(places) == 1 and places <= self._places.keys():
            expect["conversation"] = self._place(places.pop())
        return expect | {"silent": not (contains or has_answered(turn.then))}


def _spoken_lines(turn: bea.PastTurn) -> list[bea.Event]:
    """The most pressing of people's lines, in the order of time."""
    spoken = sorted((line for line in turn.lines if line.author and line.text), key=lambda line: -line.priority)
    return sorted(spoken[:_LINES_OF_A_TURN], key=lambda line: line.seq)
