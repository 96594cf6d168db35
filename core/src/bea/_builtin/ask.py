"""The place that `bea ask` speaks from."""

import bea


class Ask:
    """Lets her answer `bea ask`."""

    starts_on = True

    @bea.hookimpl
    def outlets(self) -> list[bea.Outlet]:
        return [bea.Outlet("ask", self._leave, speak=self._leave, hears=lambda place, private: place == "ask:main")]

    async def _leave(self, words: bea.Message | bea.Utterance) -> None:
        """The command may be another process, so it reads her answer from the journal."""
