"""The ways to start that setup offers, and the stream's rehearsal. The dashboard's setup uses both too."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

import bea

LOCAL_SERVERS = ("http://localhost:11434/v1", "http://localhost:1234/v1")  # Ollama's and LM Studio's
SUMMARIES = {
    "solo": "Just you and her, with a hosted model.",
    "local": "Just you and her, with nothing leaving this machine.",
    "stream": "On stream, with a voice, a face, chat and donations.",
    "full": "Everywhere that her installed skills reach.",
}
_WITH_AUDIENCE = ("stream", "full")
_REHEARSED_LINE = "Testing, one, two. Can you hear me, see me, and read this?"
_REHEARSAL_SECONDS = 120.0
_WHY_STRICT = (
    "She will have an audience, so privacy is strict: what is told to her in private never enters a public turn. "
    "Strangers can make her call her model, so keep a daily budget."
)


@frozen
class Profile:
    """One way to start. Each skill says which profiles it belongs to.

    Attributes:
        changes: the settings that it makes, by path.
        why: the reason for those changes.
        skills: each skill that it switches on, with the paths of the settings to ask for.
    """

    name: str
    summary: str
    changes: Mapping[str, Any]
    why: str
    skills: Mapping[str, tuple[str, ...]]


def profiles(host: bea.Host) -> list[Profile]:
    """Return every profile, with the skills that are installed."""
    found = []
    for name, summary in SUMMARIES.items():
        skills = {
            skill: tuple(f"skills.{skill}.{key}" for key in setup.asks)
            for skill, setup in host.owner.setups().items()
            if name in setup.profiles
        }
        if name in _WITH_AUDIENCE:
            found.append(Profile(name, summary, {"privacy": "strict"}, _WHY_STRICT, skills))
        else:
            found.append(Profile(name, summary, {}, "", skills))
    return found


async def rehearse(host: bea.Host) -> list[str]:
    """Say a line on stage, let each skill of the stream profile play its part, and tell how it went."""
    await host.say(_REHEARSED_LINE, "happy")
    report = [f"{host.config.persona.name} says: {_REHEARSED_LINE}"]
    for name, setup in host.owner.setups().items():
        if "stream" not in setup.profiles:
            continue
        try:
            with host.clock.move_on_after(_REHEARSAL_SECONDS):
                if outcome := await host.owner.rehearse(name):
                    report.append(outcome)
        except bea.BeaError as error:
            report.append(f"{name}: {error}")
        status = next(skill for skill in host.owner.skills() if skill.name == name)
        report.append(f"{name} is {status.state}. {status.error or status.detail}".strip())
    return [host.redact(line) for line in report]
