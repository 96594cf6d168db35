"""Giving a command of `bea` an engine that is asleep, so that it works beside a running Bea."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Concatenate, ParamSpec

import anyio
import attrs
import click

from bea._contract.clock import Clock
from bea._core.config import logs
from bea._core.config.discovery import Skill
from bea._core.config.home import Home
from bea._core.config.store import ConfigStore
from bea._core.host.engine import Engine, open_engine
from bea._core.host.host import Host

P = ParamSpec("P")


@attrs.define
class Launch:
    """The click context's object."""

    skills: Sequence[Skill]
    flags: dict[str, Any] = attrs.Factory(dict)
    """Values for this launch, by the setting's path."""
    skill: str = ""
    """Whose command is running."""

    def config(self) -> ConfigStore:
        config = ConfigStore(Home.from_environment(), self.skills, self.flags)
        logs.follow(config)
        return config

    @asynccontextmanager
    async def engine(self) -> AsyncIterator[Engine]:
        async with open_engine(self.config(), Clock(), Host) as engine:
            logs.redact_with(engine.secrets.redact)
            yield engine


def with_host(command: Callable[Concatenate[Host, P], Awaitable[None]]) -> Callable[P, None]:
    """Put this under `@click.command`: the async function gets its skill's host first. No turn is taken."""

    async def run(launch: Launch, *args: Any, **kwargs: Any) -> None:
        async with launch.engine() as engine:
            await command(Host(engine, launch.skill), *args, **kwargs)

    @functools.wraps(command)
    def start(*args: P.args, **kwargs: P.kwargs) -> None:
        anyio.run(functools.partial(run, click.get_current_context().obj, *args, **kwargs))

    return start
