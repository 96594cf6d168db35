"""How much a perception matters: a pure function, with no dice."""

from attrs import frozen

from bea._contract.events import Trust
from bea._contract.perception import Perception


@frozen
class Situation:
    """What the engine knows about a line besides the line."""

    named: bool = False
    follow_up: bool = False
    hot: bool = False
    hears_everything: bool = False
    bot_had_enough: bool = False


@frozen
class Priority:
    value: float
    reason: str

    @property
    def addressed(self) -> bool:
        return self.value == 1.0


def prioritise(line: Perception, situation: Situation) -> Priority:
    if situation.bot_had_enough:
        return Priority(0.0, "a bot that she has answered enough")
    addressed = {
        "for her": line.addressed,
        "named": situation.named and line.author is not None,
        "the owner": line.author is not None and line.trust is Trust.OWNER and line.salience > 0,
        "follow-up": situation.follow_up and line.kind in ("chat", "voice"),
        "attention is off": situation.hears_everything and line.kind != "idle" and line.salience > 0,
    }
    if reason := next((reason for reason, holds in addressed.items() if holds), None):
        return Priority(1.0, reason)
    if line.salience <= 0:
        return Priority(0.0, "background")
    lifts = {
        "hot name": 0.3 * situation.hot,
        "trusted": 0.15 * (line.trust > Trust.GUEST),
        "question": 0.1 * any(mark in line.text for mark in "?？؟"),
    }
    value = min(0.95, 0.6 * min(line.salience, 1.0) + sum(lifts.values()))
    return Priority(round(value, 3), ", ".join(["ambient", *(reason for reason, lift in lifts.items() if lift)]))
