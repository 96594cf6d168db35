"""How a setting is declared. One declaration yields its key, variable, flag, form and reference row."""

import functools
import typing
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import attrs

T = TypeVar("T")
MASK = "********"


@attrs.frozen
class Declaration:
    """What `setting` was given."""

    help: str = ""
    aliases: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    flag: str = ""
    secret: bool = False
    minimum: float | None = None
    maximum: float | None = None
    holds_secrets: bool = False


def setting(
    default: T,
    help: str,
    *,
    alias: str | Sequence[str] = (),
    env: str | Sequence[str] = (),
    flag: str = "",
    secret: bool = False,
    minimum: float | None = None,
    maximum: float | None = None,
    holds_secrets: bool = False,
) -> T:
    """Declare one field of an attrs settings class.

    Args:
        alias: other places in config.json, as dotted paths from its top, such as an older flat key.
        env: environment variables. They beat config.json for a secret, and yield to it otherwise.
        flag: a flag of `bea`, for one launch.
        secret: masked wherever shown, saved to .env only, and never spoken, logged or put in a prompt.
        holds_secrets: for a dict. `${NAME}` in it is a variable; values with secret-sounding names move to .env.
    """
    declaration = Declaration(help, _several(alias), _several(env), flag, secret, minimum, maximum, holds_secrets)
    return attrs.field(default=default, repr=not (secret or holds_secrets), metadata={Declaration: declaration})


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@attrs.frozen
class Setting:
    """A declaration in its place in config.json."""

    path: str
    type: Any
    default: Any
    declared: Declaration

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.path, *self.declared.aliases)

    @property
    def variables(self) -> tuple[str, ...]:
        if self.declared.secret and not self.declared.env:  # a secret needs a place in .env
            return (self.own_variable,)
        return self.declared.env

    @property
    def own_variable(self) -> str:
        return "BEA_" + self.path.removeprefix("skills.").replace(".", "_").replace("-", "_").upper()


_type_hints = functools.lru_cache(maxsize=256)(typing.get_type_hints)


def settings_of(cls: type, prefix: str = "") -> Iterator[Setting]:
    """Every setting of the class. A field that is itself an attrs class is a section."""
    hints = _type_hints(cls)
    for attribute in attrs.fields(cls):
        hint = hints[attribute.name]
        path = prefix + attribute.name
        default = attribute.default
        if attrs.has(hint):
            yield from settings_of(hint, path + ".")
            continue
        if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
            default = default.factory()
        if default is attrs.NOTHING:
            raise TypeError(f"the setting {path} needs a default")
        yield Setting(path, hint, default, attribute.metadata.get(Declaration, Declaration()))


@attrs.frozen
class InheritedSetting:
    """A key, variable or flag of another program whose config Bea reads. It is known even if its skill is absent.

    Attributes:
        package: the package whose settings take it.
        retired_because: empty if it still has an effect.
        secret_variable: for a secret, where it belongs in .env.
    """

    name: str
    package: str
    retired_because: str = ""
    secret_variable: str = ""
