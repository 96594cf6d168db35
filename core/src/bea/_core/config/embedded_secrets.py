"""Settings that hold another program's config, whose secrets are known only by their names."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|auth(?!or(?!i[sz]))|cookie|credential|dsn")
_SECRET_FLAG = re.compile(r"(?i)--?[\w-]*(?:key|token|secret|password)")
# `--api-key=…`, Docker's `TOKEN=…`, or the header `Authorization: …`.
_NAMED_VALUE = re.compile(r"([\w-]+)(?:=|:(?!//))\s*(\S.*)")
_SECRET_ADDRESS = re.compile(r"(?i)://[^/\s]*:[^/\s]*@|[?&][\w-]*(?:key|token|secret)=")
_REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def take_secrets(block: Any, name: str, taken: dict[str, str], *, secret: bool = False) -> Any:
    """The block with `${NAME}` in each secret's place. The secrets go into `taken`."""
    if isinstance(block, dict):
        return {
            key: take_secrets(value, f"{name}_{key}", taken, secret=bool(_SECRET_NAME.search(key)))
            for key, value in block.items()
        }
    if isinstance(block, list):
        return [
            take_secrets(item, f"{name}_{place}", taken, secret=_is_secret_argument(str(before), str(item)))
            for place, (before, item) in enumerate(pairwise(["", *block]))
        ]
    if not isinstance(block, str) or not block or _REFERENCE.search(block):
        return block
    if not (secret or _SECRET_ADDRESS.search(block)):
        return block
    variable = re.sub(r"\W", "_", name, flags=re.ASCII).upper()
    if not _SECRET_NAME.search(variable):
        variable += "_SECRET"
    taken[variable] = block
    return f"${{{variable}}}"


def _is_secret_argument(before: str, argument: str) -> bool:
    if _SECRET_FLAG.fullmatch(before) and not argument.startswith("-"):
        return True
    named = _NAMED_VALUE.fullmatch(argument)
    if named is None:
        return False
    if argument.startswith("-"):
        return bool(_SECRET_FLAG.fullmatch(named[1]))
    return bool(_SECRET_NAME.search(named[1]))


def expand(block: Any, variables: Mapping[str, str | None], secrets: set[str]) -> Any:
    """A reference to a variable that is not set stays as it is. Secret values go into `secrets`."""

    def value_of(reference: re.Match[str]) -> str:
        name, fallback = reference.groups()
        value = variables.get(name) or variables.get(name.upper())
        if not value:
            return reference[0] if fallback is None else fallback
        if _SECRET_NAME.search(name):
            secrets.update((value, _without_label(value)))
        return value

    if isinstance(block, dict):
        return {key: expand(value, variables, secrets) for key, value in block.items()}
    if isinstance(block, list):
        return [expand(item, variables, secrets) for item in block]
    return _REFERENCE.sub(value_of, block) if isinstance(block, str) else block


def _without_label(secret: str) -> str:
    """Without a "TOKEN=" or a "Bearer " before it."""
    named = _NAMED_VALUE.fullmatch(secret)
    value = named[2] if named else secret
    return value.rpartition(" ")[2]
