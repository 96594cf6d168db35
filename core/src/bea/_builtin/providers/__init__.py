"""The built-in model providers. Profiles say how each one differs, and wires speak the four protocols."""

from bea._builtin.providers.plugin import Providers

__all__ = ["Providers"]
