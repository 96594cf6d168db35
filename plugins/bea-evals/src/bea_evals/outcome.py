"""What she did in a scenario, and the verdict on it."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import Factory, define, frozen

import bea
from bea_evals.scenario import Scenario


@frozen
class Said:
    """One thing that she said or wrote. Background work has no conversation."""

    conversation: str
    text: str


@frozen
class Call:
    """One call of a tool."""

    name: str
    arguments: Mapping[str, Any]


@define
class Outcome:
    """It is filled in as a scenario is played.

    Attributes:
        asked: the lines of the turn that is judged.
        earlier: what she said before that turn.
        failure: why that turn failed, though the model responded.
    """

    transcript: list[str] = Factory(list)
    asked: list[str] = Factory(list)
    earlier: list[str] = Factory(list)
    said: list[Said] = Factory(list)
    calls: list[Call] = Factory(list)
    failure: str = ""
    first_word_seconds: float | None = None

    def note_line(self, line: bea.Perception) -> None:
        self.asked.append(line.text)
        self.transcript.append(f"{speaker(line)} in {line.conversation}: {line.text}")

    def note_given(self, answer: str) -> None:
        self.asked = []
        if answer:
            self.earlier.append(answer)
            self.transcript.append(f"she (given): {answer}")

    def move_on(self) -> None:
        """The turn so far was not the last, so it is not the one to judge."""
        self.earlier += [said.text for said in self.said]
        self.asked = []
        self.said = []
        self.calls = []


@frozen
class Cost:
    """What the model was used for. `usd` is None if a price is unknown."""

    model_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0

    @classmethod
    def of(cls, events: Iterable[bea.Event]) -> "Cost":
        total = cls()
        for event in events:
            if event.type == "cost" and event.input_tokens:
                usd = event.usd if event.has_price else None
                total += cls(1, event.input_tokens, event.cached_tokens, event.output_tokens, usd)
        return total

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.model_calls + other.model_calls,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            None if self.usd is None or other.usd is None else self.usd + other.usd,
        )


@frozen
class Result:
    """The verdict on one scenario. `reason` says why it failed or was skipped."""

    scenario: Scenario
    reason: str
    skipped: bool = False
    outcome: Outcome = Factory(Outcome)
    seconds: float = 0.0
    cost: Cost = Cost()

    @property
    def failed(self) -> bool:
        return bool(self.reason) and not self.skipped


def speaker(line: bea.Perception) -> str:
    return line.author.name if line.author else "someone"
