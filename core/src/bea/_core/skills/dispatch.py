"""Calling hooks so that one skill's fault costs no other skill its turn."""

import inspect
import logging
import math
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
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
class _Member:
    fail: Callable[[BaseException], None]
    scopes: set[anyio.CancelScope] = attrs.Factory(set)


class Dispatcher:
    """A plain pluggy call loses every result when one implementation raises, and its order shifts on a toggle."""

    def __init__(self, clock: Clock, core_hooks: Any) -> None:
        self._clock = clock
        self._manager = pluggy.PluginManager("bea")
        self._manager.add_hookspecs(core_hooks)
        self._core_hooks = list(vars(self._manager.hook))
        self._running: dict[str, _Member] = {}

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

    def is_running(self, name: str) -> bool:
        return name in self._running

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
        """Each running skill's name and result, in name order unless one asks otherwise, less the Nones."""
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

    async def call_for_skill(self, hook: str, seconds: float, arguments: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """Like `call`, but the caller may be wrong. That raises TypeError, and no other skill is blamed."""
        caller = self._checked_caller(hook, arguments)
        if caller is None:
            return []
        if not seconds > 0:
            raise ValueError(f"seconds must be above 0, not {seconds}.")
        results: dict[str, Any] = {}

        async def ask(name: str, function: Callable[..., Any]) -> None:
            # The caller may be in a hurry, but a skill is late only after the usual time.
            with self._clock.move_on_after(seconds if seconds < HOOK_SECONDS else math.inf):
                pending = _result_of(function, arguments)
                results[name] = await self.await_hook(hook, name, pending, max(seconds, HOOK_SECONDS))

        implementations = self.running_implementations(hook)
        if caller.spec and caller.spec.opts["firstresult"]:
            for name, function in implementations:
                await ask(name, function)
                if results.get(name) is not None:
                    break
        else:
            async with anyio.create_task_group() as tasks:
                for name, function in implementations:
                    tasks.start_soon(ask, name, function)
        return [(name, results[name]) for name, _ in implementations if results.get(name) is not None]

    async def services(self) -> list[object]:
        """What the running skills return from their hooks whose names end in `_service`, in calling order."""
        callers: dict[str, pluggy.HookCaller] = vars(self._manager.hook)
        hooks = [caller for name, caller in callers.items() if name.endswith(misuse.SERVICE_SUFFIX)]
        implementations = sorted((each for hook in hooks for each in hook.get_hookimpls()), key=_calling_order)
        services = []
        for each in implementations:
            if self.is_running(each.plugin_name):
                pending = _result_of(each.function, {})
                services.append(await self.await_hook(each.function.__name__, each.plugin_name, pending, HOOK_SECONDS))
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
                if implementation.plugin is instance and (fault := misuse.fault_in(caller, implementation)):
                    raise ConfigError(fault)
        for hook in misuse.unmarked_hooks(instance, self._core_hooks):
            fault = f"Its method `{hook}` is not called as a hook until it has `@bea.hookimpl`."
            if not callers:
                raise ConfigError(fault)
            log.warning("The skill %s may lack a hook. %s", name, fault)  # or the method is just a helper

    def _implementations(self, hook: str) -> list[tuple[str, Callable[..., Any]]]:
        caller = getattr(self._manager.hook, hook, None)  # it may be the hook of a skill that is not installed
        found = caller.get_hookimpls() if caller else []
        return [(each.plugin_name, partial(_invoke, each)) for each in sorted(found, key=_calling_order)]


def _calling_order(implementation: pluggy.HookImpl) -> tuple[bool, bool, str]:
    return not implementation.tryfirst, implementation.trylast, implementation.plugin_name


async def _result_of(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    result = function(**arguments)
    if inspect.isawaitable(result):
        return await result
    return list(result) if inspect.isgenerator(result) else result


def _invoke(implementation: pluggy.HookImpl, /, **arguments: Any) -> Any:
    names = (*implementation.argnames, *implementation.kwargnames)
    return implementation.function(**{name: arguments[name] for name in names if name in arguments})
