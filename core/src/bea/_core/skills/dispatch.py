"""Calling hooks so that one skill's fault costs no other skill its turn."""

import inspect
import logging
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import anyio
import attrs
import pluggy

from bea._contract.clock import Clock
from bea._contract.errors import BeaError, ConfigError
from bea._core.skills import misuse

log = logging.getLogger("bea")
HOOK_SECONDS = 5.0


@attrs.define
class _RunningSkill:
    """How to fail a skill, and the scopes in which its code is running."""

    fail: Callable[[BaseException], None]
    scopes: set[anyio.CancelScope] = attrs.Factory(set)


@attrs.frozen
class Implementation:
    """One skill's function for one hook. Call it with any of the hook's arguments, by keyword."""

    skill: str
    hook: str
    _of_pluggy: pluggy.HookImpl

    def __call__(self, **arguments: Any) -> Any:
        taken = (*self._of_pluggy.argnames, *self._of_pluggy.kwargnames)
        result = self._of_pluggy.function(**{name: arguments[name] for name in taken if name in arguments})
        return list(result) if inspect.isgenerator(result) else result

    @property
    def calling_order(self) -> tuple[bool, bool, str]:
        return not self._of_pluggy.tryfirst, self._of_pluggy.trylast, self.skill


class Dispatcher:
    """Calls each implementation by itself, with a deadline, and blames the skill that it belongs to.

    A plain pluggy call loses every result when one implementation raises, and its order shifts on a toggle.
    """

    def __init__(self, clock: Clock, core_hooks: Any) -> None:
        self._clock = clock
        self._manager = pluggy.PluginManager("bea")
        self._manager.add_hookspecs(core_hooks)
        self._core_hooks = list(vars(self._manager.hook))
        self._running: dict[str, _RunningSkill] = {}

    def add_hookspecs(self, namespace: Any) -> None:
        for name, member in inspect.getmembers(namespace, inspect.isroutine):
            if getattr(member, "bea_spec", {}).get("historic"):
                raise ConfigError(f"Its hook `{name}` has `historic=True`, but Bea does not replay calls.")
        self._manager.add_hookspecs(namespace)

    @contextmanager
    def registered(self, name: str, instance: object) -> Iterator[None]:
        try:
            try:
                self._manager.register(instance, name)
            except pluggy.PluginValidationError as error:
                raise ConfigError(f"It misuses a hook; check the spelling and the arguments. {error}") from None
            self._refuse_misuse(name, instance)
            yield
        finally:
            self._manager.unregister(name=name)

    @contextmanager
    def running(self, name: str, fail: Callable[[BaseException], None]) -> Iterator[None]:
        """Its hooks are called only inside this. On the way out, whatever still runs on its behalf is cancelled."""
        member = _RunningSkill(fail)
        self._running[name] = member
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
            member = self._running.get(name)
            if member is None:
                scope.cancel()
            scopes = member.scopes if member else set()
            scopes.add(scope)
            try:
                yield scope
            finally:
                scopes.discard(scope)

    def is_running(self, name: str) -> bool:
        return name in self._running

    def blame(self, name: str, error: BaseException) -> None:
        if member := self._running.get(name):
            member.fail(error)

    def implementation(self, hook: str, name: str) -> Implementation | None:
        return next((each for each in self._implementations(hook) if each.skill == name), None)

    def running_implementations(self, hook: str) -> list[Implementation]:
        """In name order, unless one asks to go first or last."""
        return [each for each in self._implementations(hook) if each.skill in self._running]

    async def ask(
        self, implementation: Implementation, seconds: float, /, *, on_failure: Any = None, **arguments: Any
    ) -> Any:
        """Its result, or `on_failure`."""

        async def result() -> Any:
            answer = implementation(**arguments)
            return await answer if inspect.isawaitable(answer) else answer

        return await self.await_hook(implementation.hook, implementation.skill, result(), seconds, on_failure)

    async def call(
        self, hook: str, /, *, seconds: float = HOOK_SECONDS, on_failure: Any = None, **arguments: Any
    ) -> list[tuple[str, Any]]:
        """Each running skill's name and result, less the Nones. If no hook is async, it never yields to the loop."""
        results: dict[str, Any] = {}
        for implementation in self.running_implementations(hook):
            try:
                results[implementation.skill] = implementation(**arguments)
            except Exception as error:
                results[implementation.skill] = on_failure
                self.blame(implementation.skill, error)

        async def finish(name: str, pending: Awaitable[Any]) -> None:
            results[name] = await self.await_hook(hook, name, pending, seconds, on_failure)

        waiting = {name: result for name, result in results.items() if inspect.isawaitable(result)}
        if waiting:
            async with anyio.create_task_group() as tasks:
                for name, pending in waiting.items():
                    tasks.start_soon(finish, name, pending)
        return [(name, result) for name, result in results.items() if result is not None]

    async def call_for_skill(self, hook: str, seconds: float, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Like `call`, but the caller may be wrong. That raises TypeError, and no other skill is blamed."""
        caller = self._checked_caller(hook, arguments)
        if caller is None:
            return {}
        if not seconds > 0:
            raise ValueError(f"seconds must be above 0, not {seconds}.")
        implementations = self.running_implementations(hook)
        results: dict[str, Any] = dict.fromkeys(each.skill for each in implementations)

        async def ask(implementation: Implementation) -> None:
            # The caller may be in a hurry, but a skill is late only after the usual time.
            with self._clock.move_on_after(seconds if seconds < HOOK_SECONDS else math.inf):
                results[implementation.skill] = await self.ask(implementation, max(seconds, HOOK_SECONDS), **arguments)

        if caller.spec and caller.spec.opts["firstresult"]:
            for implementation in implementations:
                await ask(implementation)
                if results[implementation.skill] is not None:
                    break
        else:
            async with anyio.create_task_group() as tasks:
                for implementation in implementations:
                    tasks.start_soon(ask, implementation)
        return {name: result for name, result in results.items() if result is not None}

    async def services(self) -> list[object]:
        """What the running skills return from their hooks whose names end in `_service`."""
        hooks = [hook for hook in vars(self._manager.hook) if hook.endswith(misuse.SERVICE_SUFFIX)]
        offers = [each for hook in hooks for each in self.running_implementations(hook)]
        offers.sort(key=lambda each: each.calling_order)
        services = [await self.ask(offer, HOOK_SECONDS) for offer in offers]
        return [service for service in services if service is not None]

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
        """What the skill's awaitable gives. If it raises or is late, the skill is failed."""
        try:
            with self.on_behalf_of(name), self._clock.move_on_after(seconds) as deadline:
                return await pending
            if deadline.cancelled_caught:
                raise BeaError(f"Its `{hook}` hook gave no answer in {seconds:g} s.")
        except Exception as error:
            self.blame(name, error)
        return on_failure

    def _checked_caller(self, hook: str, arguments: Mapping[str, Any]) -> pluggy.HookCaller | None:
        """None if it may be the hook of a skill that is not installed."""
        callers: dict[str, pluggy.HookCaller] = vars(self._manager.hook)
        if hook in self._core_hooks:
            raise TypeError(f"Only Bea calls the hook `{hook}`. Declare one of your own under `hookspecs`.")
        if hook in callers:
            misuse.check_arguments(callers[hook], arguments)
            return callers[hook]
        declared = [name for name, caller in callers.items() if caller.spec and name not in self._core_hooks]
        if meant := misuse.hook_meant(hook, declared):
            raise TypeError(f"There is no hook `{hook}`. Did you mean `{meant}`?")
        log.debug("No installed skill declares the hook %r.", hook)
        return None

    def _refuse_misuse(self, name: str, instance: object) -> None:
        callers = self._manager.get_hookcallers(instance) or []
        for caller in callers:
            for implementation in caller.get_hookimpls():
                fault = misuse.fault_in(caller, implementation) if implementation.plugin is instance else None
                if fault:
                    raise ConfigError(fault)
        for hook in misuse.unmarked_hooks(instance, self._core_hooks):
            fault = f"Its method `{hook}` is not called as a hook until it has `@bea.hookimpl`."
            if not callers:
                raise ConfigError(fault)
            log.warning("The skill %s may lack a hook. %s", name, fault)  # or the method is just a helper

    def _implementations(self, hook: str) -> list[Implementation]:
        caller = getattr(self._manager.hook, hook, None)
        if caller is None:  # it is the hook of a skill that is not installed
            return []
        found = [Implementation(each.plugin_name, hook, each) for each in caller.get_hookimpls()]
        return sorted(found, key=lambda each: each.calling_order)
