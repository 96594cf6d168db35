"""Settings as a form or a reference page shows them."""

from collections.abc import Mapping
from typing import Any

import attrs

from bea._contract.schema import plain
from bea._contract.settings import MASK, Setting
from bea._core.config.load import schema_of
from bea._core.config.store import ConfigStore


@attrs.frozen
class SettingView:
    """One setting, for a form or a page.

    Attributes:
        path: its key in config.json, with dots.
        schema: the JSON Schema of its value.
        value: as JSON. A secret that is set shows as a mask, and saving the mask changes nothing.
        aliases: other keys that set it.
        variables: environment variables that do.
    """

    path: str
    help: str
    schema: Mapping[str, Any]
    value: Any
    default: Any
    secret: bool
    aliases: tuple[str, ...]
    variables: tuple[str, ...]
    flag: str


def describe(config: ConfigStore) -> list[SettingView]:
    return [
        _view(setting, config.current.values.get(path, setting.default)) for path, setting in config.settings.items()
    ]


def _view(setting: Setting, value: Any) -> SettingView:
    declared = setting.declared
    if declared.secret:
        value = MASK if value else ""
    return SettingView(
        path=setting.path,
        help=declared.help,
        schema=schema_of(setting),
        value=plain(value),
        default=plain(setting.default),
        secret=declared.secret,
        aliases=declared.aliases,
        variables=setting.variables,
        flag=declared.flag,
    )
