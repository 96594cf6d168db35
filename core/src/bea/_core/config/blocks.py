"""Settings that hold another program's config, whose secrets are known only by their names."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|auth|cookie|credential|dsn")
# The value after `--api-key`, or `--api-key=…` itself.
_SECRET_FLAG = re.compile(r"(?i)--?[\w-]*(?:key|token|secret|password)\n[^-]|.*\n-[\w-]*(?:key|token|secret|password)=")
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
            take_secrets(item, f"{name}_{place}", taken, secret=bool(_SECRET_FLAG.match(f"{before}\n{item}")))
            for place, (before, item) in enumerate(pairwise(["", *block]))
        ]
    if not isinstance(block, str) or not block or _REFERENCE.search(block):
        return block
    if not (secret or _SECRET_ADDRESS.search(block)):
        return block
    variable = re.sub(r"\W", "_", name, flags=re.ASCII).upper()
    variable += "_SECRET" * (not _SECRET_NAME.search(variable))
    taken[variable] = block
    return f"${{{variable}}}"


def expand(block: Any, variables: Mapping[str, str | None], secrets: set[str]) -> Any:
    """A reference to a variable that is not set stays as it is. Secret values go into `secrets`."""

    def value_of(reference: re.Match[str]) -> str:
        value = variables.get(reference[1]) or variables.get(reference[1].upper())
        if value and _SECRET_NAME.search(reference[1]):
            secrets.update((value, value.rpartition(" ")[2]))  # the second is for "Bearer …"
        return value or (reference[0] if reference[2] is None else reference[2])

    if isinstance(block, dict):
        return {key: expand(value, variables, secrets) for key, value in block.items()}
    if isinstance(block, list):
        return [expand(item, variables, secrets) for item in block]
    return _REFERENCE.sub(value_of, block) if isinstance(block, str) else block
