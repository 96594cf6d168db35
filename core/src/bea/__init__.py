"""Bea's public names. With `bea.llm` and `bea.testing`, this is all that a plugin may import."""

from pluggy import HookimplMarker, HookspecMarker

from bea._core.config.declare import setting
from bea._core.errors import BeaError, ConfigError
from bea._core.events import Image

hookimpl = HookimplMarker("bea")
hookspec = HookspecMarker("bea")

__all__ = ["BeaError", "ConfigError", "Image", "hookimpl", "hookspec", "setting"]
