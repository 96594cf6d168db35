"""The ways to start that setup offers. Each skill says which of them it belongs to."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from attrs import frozen

from bea._contract.errors import BeaError
from bea._core.config.store import ConfigStore

if TYPE_CHECKING:
    from bea._core.host.engine import Engine
    from bea._core.host.host import Host

ProfileName = Literal["solo", "local", "stream", "full"]
SUMMARIES: dict[ProfileName, str] = {
    "solo": "Just you and her, with a hosted model.",
    "local": "Just you and her, with nothing leaving this machine.",
    "stream": "On stream, with a voice, a face, chat and donations.",
    "full": "Everywhere that her installed skills reach.",
}
_WITH_AUDIENCE = ("stream", "full")
_REHEARSED_LINE = "Testing, one, two. Can you hear me, see me, and read this?"
_REHEARSAL_SECONDS = 120.0
_WHY = (
    "She will have an audience, so privacy is strict: what is told to her in private never enters a public turn. "
    "Strangers can make her call her model, so keep a daily budget."
)


@frozen
class Setup:
    """A skill's part in `bea setup`, as its class attribute `setup`.

    Attributes:
        profiles: those that switch it on.
        asks: its settings to ask for. If all are left empty, the skill stays off.
        prepare: fetches what it would otherwise download on first use.
        rehearse: plays its part in the stream's rehearsal, on a running Bea, and says what happened.
    """

    profiles: tuple[ProfileName, ...]
    asks: tuple[str, ...] = ()
    prepare: Callable[["Host"], Awaitable[object]] | None = None
    rehearse: Callable[["Host"], Awaitable[str]] | None = None


@frozen
class Profile:
    """Attributes:
    changes: the settings that it makes, by path, and `why`.
    skills: each skill that it switches on, with the paths of the settings to ask for.
    """

    name: str
    summary: str
    changes: Mapping[str, Any]
    why: str
    skills: Mapping[str, tuple[str, ...]]


def profiles(config: ConfigStore) -> list[Profile]:
    found = []
    setups = {skill.name: setup for skill in config.skills if (setup := skill.declares("setup"))}
    for name, summary in SUMMARIES.items():
        skills = {
            skill: tuple(f"skills.{skill}.{key}" for key in setup.asks)
            for skill, setup in setups.items()
            if name in setup.profiles
        }
        if name in _WITH_AUDIENCE:
            changes = {"privacy": "strict"}
            found.append(Profile(name, summary, changes, _WHY, skills))
        else:
            found.append(Profile(name, summary, {}, "", skills))
    return found


async def rehearse(engine: "Engine") -> list[str]:
    await engine.sink.say(_REHEARSED_LINE, "happy", None)
    report = [f"She says: {_REHEARSED_LINE}"]
    for name, runner in engine.supervisor.runners.items():
        if (setup := runner.skill.declares("setup")) and "stream" in setup.profiles:
            try:
                with engine.clock.move_on_after(_REHEARSAL_SECONDS):
                    report += [await setup.rehearse(runner.make_host(name))] if setup.rehearse else []
            except BeaError as error:
                report.append(f"{name}: {error}")
            report.append(f"{name} is {runner.state}. {runner.error or runner.detail}".strip())
    return [engine.guard.redact(line) for line in report]
