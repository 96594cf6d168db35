"""Errors that people read. Each message names the cause and the cure, and is shown without a traceback."""


class BeaError(Exception):
    """Something went wrong that the owner can understand. A skill that raises it is restarted."""


class AlreadyRunningError(BeaError):
    """Another process is running Bea in this home."""


class ConfigError(BeaError):
    """Only the owner can mend this. A skill that raises it waits for its settings to change."""


class StorageError(BeaError):
    """bea.db could not be read or written."""


class BudgetError(BeaError):
    """The daily budget does not allow this model call."""


class ToolError(Exception):
    """A tool could not do what she asked. She reads the message."""


class DeliveryError(Exception):
    """An outlet could not deliver. The sink retries, after `retry_after` seconds if given, unless `final`."""

    def __init__(self, message: str, *, retry_after: float | None = None, final: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.final = final


def root_cause(error: BaseException) -> BaseException:
    """The first real error inside the groups that task groups raise."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(error: BaseException) -> str:
    """Any error in one line, even from inside a task group's."""
    error = root_cause(error)
    if isinstance(error, BeaError | ToolError | DeliveryError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
