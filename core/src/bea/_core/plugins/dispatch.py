"""Calling hooks so that one skill's fault costs no other skill its turn."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import anyio
import attrs
import pluggy

from bea._core.clock import Clock
from bea._core.errors import BeaError, ConfigError

HOOK_SECONDS = 5.0


@attrs.define
class _Member:
    fail: Callable[[BaseException], None]
    scopes: set[anyio.CancelScope] = attrs.Factory(set)


class Dispatcher:
    """A plain pluggy call loses every result when one implementation raises, and its order shifts on a toggle."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._manager = pluggy.PluginManager("bea")
        self._running: dict[str, _Member] = {}

    def add_hookspecs(self, namespace: Any) -> None:
        self._manager.add_hookspecs(namespace)

    @contextmanager
    def registered(self, name: str, instance: object) -> Iterator[None]:
        try:
            try:
                self._manager.register(instance, name)
                self._manager.check_pending()
            except pluggy.PluginValidationError as error:
                raise ConfigError(f"It misuses a hook; check the spelling and the arguments. {error}") from None
            yield
        finally:
            self._manager.unregister(name=name)

    @contextmanager
    def running(self, name: str, fail: Callable[[BaseException], None]) -> Iterator[None]:
        """Its hooks are called only inside this. On the way out, whatever still runs on its behalf is cancelled."""
        self._running[name] = member = _Member(fail)
        try:
            yield
        finally:
            del self._running[name]
            for scope in member.scopes:
                scope.cancel()

    @contextmanager
    def on_behalf_of(self, name: str) -> Iterator[anyio.CancelScope]:
        """A scope for running the skill's code, cancelled when the skill stops."""
        with anyio.CancelScope() as scope:
            scopes = self._running[name].scopes if name in self._running else None
            if scopes is None:
                scope.cancel()
                scopes = set()
            scopes.add(scope)
            try:
                yield scope
            finally:
                scopes.discard(scope)

    def blame(self, name: str, error: BaseException) -> None:
        if member := self._running.get(name):
            member.fail(error)

    def implementation(self, hook: str, name: str) -> Callable[..., Any] | None:
        """That skill's implementation, taking any of the hook's arguments by keyword."""
        return dict(self._implementations(hook)).get(name)

    def running_implementations(self, hook: str) -> list[tuple[str, Callable[..., Any]]]:
        return [(name, function) for name, function in self._implementations(hook) if name in self._running]

    async def call(
        self, hook: str, /, *, seconds: float = HOOK_SECONDS, on_failure: Any = None, **arguments: Any
    ) -> list[tuple[str, Any]]:
        """Each running skill's name and result, in name order, less the Nones."""
        results: dict[str, Any] = {}
        for name, function in self.running_implementations(hook):
            try:
                result = function(**arguments)
                results[name] = list(result) if inspect.isgenerator(result) else result
            except Exception as error:
                results[name] = on_failure
                self.blame(name, error)

        async def finish(name: str, pending: Awaitable[Any]) -> None:
            results[name] = await self.await_hook(hook, name, pending, seconds, on_failure)

        if waiting := [(name, result) for name, result in results.items() if inspect.isawaitable(result)]:
            async with anyio.create_task_group() as tasks:
                for name, pending in waiting:
                    tasks.start_soon(finish, name, pending)
        return [(name, result) for name, result in results.items() if result is not None]

    async def gather(self, hook: str, kind: type[Any]) -> list[tuple[str, Any]]:
        """For hooks that return several things of one kind: each thing, and the skill that gave it."""
        gathered: list[tuple[str, Any]] = []
        for name, result in await self.call(hook):
            if isinstance(result, list | tuple) and all(isinstance(item, kind) for item in result):
                gathered += [(name, item) for item in result]
            else:
                self.blame(name, ConfigError(f"Its `{hook}` hook must return a list of {kind.__name__} objects."))
        return gathered

    async def await_hook(
        self, hook: str, name: str, pending: Awaitable[Any], seconds: float, on_failure: Any = None
    ) -> Any:
        try:
            with self.on_behalf_of(name), self._clock.move_on_after(seconds) as deadline:
                return await pending
            if deadline.cancelled_caught:
                raise BeaError(f"Its `{hook}` hook gave no answer in {seconds:g} s.")
        except Exception as error:
            self.blame(name, error)
        return on_failure

    def _implementations(self, hook: str) -> list[tuple[str, Callable[..., Any]]]:
        caller = getattr(self._manager.hook, hook, None)  # it may be the hook of a skill that is not installed
        found = caller.get_hookimpls() if caller else []
        return [(each.plugin_name, partial(_invoke, each)) for each in sorted(found, key=lambda i: i.plugin_name)]


def _invoke(implementation: pluggy.HookImpl, /, **arguments: Any) -> Any:
    names = (*implementation.argnames, *implementation.kwargnames)
    return implementation.function(**{name: arguments[name] for name in names if name in arguments})
