"""Finding a hook that is written or called wrongly, so that the fault goes to whoever made it."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import pluggy
from rapidfuzz.distance import OSA

SERVICE_SUFFIX = "_service"
"""A hook with such a name offers a service to `host.find`, and needs no hookspec."""

_PLAIN_TYPES: dict[object, tuple[type, ...]] = {str: (str,), int: (int,), float: (int, float), bool: (int,)}
_SHORT_NAME = 8


def fault_in(caller: pluggy.HookCaller, implementation: pluggy.HookImpl) -> str | None:
    """Why Bea cannot run this implementation as its author expects."""
    hook, function = caller.name, implementation.function
    is_service = hook.endswith(SERVICE_SUFFIX)
    if not (caller.has_spec() or implementation.optionalhook or is_service):
        return f"It misuses a hook; check the spelling. No installed skill declares the hook {hook!r}."
    if is_service and implementation.argnames:
        return f"Its `{hook}` hook offers a service, so it takes no arguments."
    yields = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    if implementation.wrapper or implementation.hookwrapper:
        option = "wrapper" if implementation.wrapper else "hookwrapper"
        return f"Its `{hook}` hook has `{option}=True`, but each skill's hook is called alone. Make it a plain hook."
    if hook == "perceive" and not any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function)))):
        return "Its `perceive` hook must be an `async def` that awaits `host.perceive`, with no `yield`."
    if hook == "lifecycle" and yields:
        return "Its `lifecycle` hook needs `@contextlib.asynccontextmanager` under `@bea.hookimpl`."
    if inspect.isasyncgenfunction(function) or (
        yields and hook in ("observe", "guard", "approve", "review_wait", "review_line")
    ):
        return f"Its `{hook}` hook must `return`, not `yield`."
    return None


def unmarked_hooks(instance: object, hooks: Iterable[str]) -> list[str]:
    """The methods that have a hook's name, but no `@bea.hookimpl`."""
    methods = {hook: getattr(type(instance), hook, None) for hook in hooks}
    return [hook for hook, method in methods.items() if inspect.isfunction(method) and not hasattr(method, "bea_impl")]


def hook_meant(name: str, known: Iterable[str]) -> str | None:
    """The known hook that is a slip of the finger away."""
    slips = 1 if len(name) < _SHORT_NAME else 2
    return next((hook for hook in known if OSA.distance(name.casefold(), hook.casefold()) <= slips), None)


def check_arguments(caller: pluggy.HookCaller, arguments: Mapping[str, Any]) -> None:
    """Raises TypeError."""
    for implementation in caller.get_hookimpls():
        if missing := [name for name in implementation.argnames if name not in arguments]:
            given = ", ".join(arguments) or "none"
            raise TypeError(f"The hook `{caller.name}` needs the argument `{missing[0]}`. It was given: {given}.")
    if caller.spec is None:
        return
    taken = (*caller.spec.argnames, *caller.spec.kwargnames)
    annotations = inspect.get_annotations(caller.spec.function)
    for name, value in arguments.items():
        if name not in taken:
            raise TypeError(f"The hook `{caller.name}` has no argument `{name}`. It has: {', '.join(taken) or 'none'}.")
        wanted = annotations.get(name)
        if isinstance(wanted, type) and not isinstance(value, _PLAIN_TYPES.get(wanted, object)):
            raise TypeError(f"`{name}` of `{caller.name}` must be {wanted.__name__}, not {type(value).__name__}.")
