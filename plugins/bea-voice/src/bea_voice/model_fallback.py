"""Moving on from a hosted default model once its provider has retired it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import bea
from bea_voice.http_client import ModelGoneError

T = TypeVar("T")


class ModelFallback:
    """This tries models, best first. One that the owner chose is alone in its list, and so is never swapped."""

    def __init__(self, models: Sequence[str], setting: str, host: bea.Host) -> None:
        self._models = list(models)
        self._setting = f"skills.voice.{setting}"
        self._host = host

    async def ask(self, attempt: Callable[[str], Awaitable[T]]) -> T:
        """A successor is kept only once it has answered, because a wrong address looks like a retired model too."""
        first, *successors = self._models
        try:
            return await attempt(first)
        except ModelGoneError as error:
            failure = f"{error} The model is {first}; {self._setting} chooses another."
        for place, model in enumerate(successors):
            try:
                answer = await attempt(model)
            except ModelGoneError:
                continue
            except bea.BeaError as error:
                raise bea.BeaError(f"{failure} Its successor, {model}, failed too. {error}") from None
            self._models = successors[place:]
            subject = self._host.config.persona.subject
            self._host.notify(
                f"{first} is no longer served, so {subject} now uses {model}. To choose another, set {self._setting}."
            )
            return answer
        raise bea.BeaError(failure)
