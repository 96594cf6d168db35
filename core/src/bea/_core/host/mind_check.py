"""Testing her model with one real turn, since a model that answers a greeting may still be unable to take one."""

import logging
import re
from difflib import SequenceMatcher

import anyio

from bea._contract.errors import BeaError, explain
from bea._contract.events import Author
from bea._contract.perception import Perception
from bea._contract.text import clip, quote
from bea._core.config.core import PersonaSettings
from bea._core.host.doctor import Finding
from bea._core.host.engine import Engine
from bea._core.host.trial.opening import open_trial
from bea._core.host.trial.skills import STAGE
from bea._core.host.trial.trial import Rehearsal

log = logging.getLogger("bea")
_QUESTION = "Hello! I have just set you up. What is your name?"
_CURE = "Try a larger model, or one that was trained to chat and call tools; `bea eval --model` scores one."
_ECHO_LIKENESS = 0.8
_PROGRESS_SECONDS = 10
_SHOWN_TOKENS = 50


async def check_mind(engine: Engine, owner: Author) -> list[Finding]:
    engine.roster.end_rests()  # or an owner who has just mended the fault would wait for her to try again
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_show_progress)
        try:
            finding = _judge(await _take_turn(engine, owner), engine.config.core.persona)
        except (BeaError, OSError) as error:
            finding = Finding(explain(error), "fault")
        tasks.cancel_scope.cancel()
    return [Finding(engine.secrets.redact(finding.text), finding.level)]


async def _take_turn(engine: Engine, owner: Author) -> Rehearsal:
    async with open_trial(engine, {}, (), lambda tool: "ok") as trial:
        await trial.hear(Perception(_QUESTION, STAGE, owner, addressed=True))
        return await trial.take_turn()


async def _show_progress() -> None:
    waited = 0
    while True:
        await anyio.sleep(_PROGRESS_SECONDS)
        waited += _PROGRESS_SECONDS
        log.info("Waiting for the test turn (%d s). A local model first has to load, and to read the prompt.", waited)


def _judge(turn: Rehearsal, persona: PersonaSettings) -> Finding:
    models = [event.model for event in turn.events if event.type == "cost"]
    model = models[-1].removesuffix(":") if models else "The model"
    answer = " ".join(line.text for line in turn.said)
    if not answer:
        return Finding(f"{model} cannot take a turn: {_why_silent(turn)} {_CURE}", "fault")
    if _is_echo(answer):
        return Finding(f"{model} cannot take a turn: it only echoes what it is sent, {_show(answer)}. {_CURE}", "fault")
    return Finding(f"{model} answers. {persona.capital_subject} said {_show(answer)}")


def _why_silent(turn: Rehearsal) -> str:
    calls = [event for event in turn.events if event.type == "call"]
    texts = [event.text for event in turn.events if event.type == "step" and event.text]
    if turn.failure:
        return turn.failure
    if calls and calls[-1].call.name == "stay_silent":
        return "it chose silence when it was asked for a name."
    if calls:
        return f"it called {calls[-1].call.name}, got {_show(calls[-1].text)}, and never answered."
    if texts:
        return f"it wrote {_show(texts[-1])}, which is no answer that can be delivered."
    return "its reply was empty."


def _is_echo(answer: str) -> bool:
    said, asked = re.findall(r"\w+", answer.casefold()), re.findall(r"\w+", _QUESTION.casefold())
    if _QUESTION in answer or said == asked[-4:]:  # all of it, or just its last sentence
        return True
    return SequenceMatcher(None, said, asked).ratio() >= _ECHO_LIKENESS


def _show(text: str) -> str:
    return quote(clip(text, _SHOWN_TOKENS))
