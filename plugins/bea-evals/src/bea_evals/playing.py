"""Playing a scenario's lines to her, in a sandbox."""

import json
from collections import Counter

import attrs

import bea
from bea_evals.outcome import Call, Outcome, Said
from bea_evals.scenario import Scenario

_MEMORY_AGE_SECONDS = 9 * 86400
_INDEX_SECONDS = 600.0  # the first time, the embedding model is downloaded
_ACTS = ("speech", "message", "reaction", "call")


class CannedTools:
    """Answers for the tools that are not really run."""

    def __init__(self, scenario: Scenario) -> None:
        self._results = scenario.results
        self._calls = Counter[str]()

    def result(self, tool: str) -> str:
        if tool not in self._results:
            return "ok"
        results = self._results[tool]
        result = results[min(self._calls[tool], len(results) - 1)]
        self._calls[tool] += 1
        if result.is_error:
            raise bea.ToolError(result.text)
        return result.text


async def play_lines(sandbox: bea.Sandbox, scenario: Scenario) -> Outcome:
    """Before a background task no turn asks the model: where no answer is given, she stays silent."""
    outcome = Outcome()
    await _give_past(sandbox, scenario, outcome)
    for line in scenario.lines:
        outcome.note_line(line.perception)
        addressed = await sandbox.hear(line.perception)
        is_last = line is scenario.lines[-1]
        is_due = is_last or (addressed and not line.with_next)
        if line.answer is not None or (is_due and scenario.task):
            await sandbox.give_turn(line.answer or "")
            outcome.note_given(line.answer or "")
        elif is_due:
            _note_turn(await sandbox.take_turn(), outcome)
            if is_last or outcome.failure:
                break
            outcome.move_on()
    return outcome


async def _give_past(sandbox: bea.Sandbox, scenario: Scenario, outcome: Outcome) -> None:
    if scenario.memories:
        long_ago = sandbox.host.clock.now() - _MEMORY_AGE_SECONDS
        memories = [attrs.evolve(memory, imported=True, ts=memory.ts or long_ago) for memory in scenario.memories]
        await sandbox.host.perceive(*memories)
        await sandbox.host.call("index_now", seconds=_INDEX_SECONDS)
        outcome.transcript += [f"memory: {memory.text}" for memory in memories]
    if scenario.recap:
        await sandbox.give_recap(scenario.recap)
        outcome.transcript.append(f"recap: {scenario.recap}")


def _note_turn(turn: bea.Rehearsal, outcome: Outcome) -> None:
    outcome.failure = turn.failure
    outcome.first_word_seconds = turn.first_word_seconds
    said = {line.seq: Said(line.conversation, line.text) for line in turn.said}
    outcome.said = list(said.values())
    for event in turn.events:
        if event.type in _ACTS and event.call.name:
            outcome.calls.append(_call(event))
        if event.seq in said:
            outcome.transcript.append(f"she in {said[event.seq].conversation}: {event.text}")
        elif event.type == "step" and event.text:
            outcome.transcript.append(f"her plain text: {event.text}")
        elif event.type == "call":
            call = _call(event)
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            outcome.transcript.append(f"she calls {call.name}({arguments}) -> {event.text}")
        elif event.type == "perception":
            outcome.transcript.append(f"she hears: {event.text}")


def _call(event: bea.Event) -> Call:
    if event.type == "speech":
        return Call("speak", {"mood": event.mood, "message": event.text})
    if event.type == "message":
        return Call("send_message", {"conversation": event.conversation, "text": event.text})
    return Call(event.call.name, event.call.arguments)
