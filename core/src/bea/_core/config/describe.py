"""Settings as a form or a reference page shows them."""

from collections.abc import Mapping
from typing import Any

import attrs

from bea._contract.schema import plain
from bea._contract.settings import MASK
from bea._core.config.load import schema_of
from bea._core.config.store import ConfigStore


@attrs.frozen
class SettingView:
    path: str
    help: str
    schema: Mapping[str, Any]
    value: Any
    """JSON. A secret that is set shows as a mask, and saving the mask changes nothing."""
    default: Any
    secret: bool
    aliases: tuple[str, ...]
    variables: tuple[str, ...]
    flag: str


def describe(config: ConfigStore) -> list[SettingView]:
    views = []
    for path, setting in config.settings.items():
        declared, value = setting.declared, config.current.values.get(path, setting.default)
        shown = (MASK if value else "") if declared.secret else plain(value)
        names = (declared.aliases, setting.variables, declared.flag)
        views.append(
            SettingView(path, declared.help, schema_of(setting), shown, plain(setting.default), declared.secret, *names)
        )
    return views
