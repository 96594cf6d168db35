"""The running skill: her body, her tools and her chat, put together."""

from collections.abc import Callable
from typing import Any

import anyio

import bea
from bea_minecraft.body.connection import ActionError, Packet
from bea_minecraft.body.sidecar import Sidecar, ask_sidecar
from bea_minecraft.game import Game
from bea_minecraft.nudges import Nudges
from bea_minecraft.people import GAME, MAX_LINE, as_chat, game_length
from bea_minecraft.settings import MinecraftSettings
from bea_minecraft.tools.building import BuildingTools
from bea_minecraft.tools.making import MakingTools
from bea_minecraft.tools.moving import MovingTools
from bea_minecraft.tools.players import PlayerTools
from bea_minecraft.tools.shared import HANDS

_CHAT_RATE = bea.Rate(4, 5)  # a server kicks whoever keeps up more than a line a second


class Player:
    """This keeps her in the game, and gives the skill its tools, its outlet and its panel's data."""

    def __init__(self, settings: MinecraftSettings, host: bea.Host) -> None:
        settings.check()
        self._settings = settings
        self._host = host
        self.game = Game(settings, host)
        groups = (MovingTools(self.game), MakingTools(self.game), BuildingTools(self.game), PlayerTools(self.game))
        self.tools = [tool for group in groups for tool in group.tools()]
        self.outlet = bea.Outlet(
            "minecraft", self._send, max_length=MAX_LINE, length=game_length, single_line=True, rates=(_CHAT_RATE,)
        )
        self._sidecar = Sidecar(settings, host)
        self._nudges = Nudges(self.game)

    async def play(self) -> None:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._nudges.run)
            tasks.start_soon(self._fetch_recipes)
            await self._host.stay_connected("Minecraft", self._run_session)

    def observe(self, event: bea.Event) -> None:
        if event.type == "action" and event.lane == HANDS.name:
            self._nudges.acted()

    async def overview(self, request: object) -> dict[str, Any]:
        """For the dashboard's panel."""
        state = self.game.latest
        if state is None:
            return {"playing": False}
        shown = ("name", "health", "food", "position", "dimension", "doing", "carried", "blocks", "entities")
        extra = {"playing": True, "progress": self.game.progress, "view": self._sidecar.view}
        return {name: getattr(state, name) for name in shown} | extra

    async def stop(self, request: object) -> dict[str, str]:
        try:
            return {"message": await self.game.body.ask("stop_moving")}
        except bea.ToolError:
            raise bea.BeaError(f"{self._host.config.persona.name} is not in the game.") from None

    async def _run_session(self, connected: Callable[[], None]) -> None:
        async def take(packet: Packet) -> None:
            if packet["type"] == "hello":
                connected()
            await self.game.take(packet)

        try:
            if not self._settings.server:
                return await self.game.body.run(self._settings.server_url, "", take)
            async with self._sidecar.running() as (url, secret):
                try:
                    await self.game.body.run(url, secret, take)
                finally:
                    self.game.latest = None  # at once, while the process is still being waited for
        finally:
            self.game.latest = None

    async def _fetch_recipes(self) -> None:
        """The mod sends none, so the first plan installs the headless body for its game data."""
        while True:
            await self.game.recipes_wanted.wait()
            try:
                version = str(self.game.body.hello.get("mc_version"))
                recipes = await ask_sidecar(self._host, {"recipes": version})
                if "fault" in recipes:
                    raise bea.BeaError(recipes["fault"])
                await self.game.take(recipes)
            except bea.BeaError as error:
                self._host.notify(f"Crafting plans need the headless body's game data. {error}")

    async def _send(self, message: bea.Message) -> None:
        body = self.game.body
        text = as_chat(message.text)
        if not body.hello:
            raise bea.DeliveryError(f"{self._host.config.persona.name} is not in the game.")
        try:
            if message.conversation == GAME:
                await body.ask("chat", message=text)
            elif body.is_headless:
                await body.ask("whisper", uuid=message.conversation.partition(":")[2], message=text)
            else:
                raise bea.DeliveryError(f"The mod cannot whisper. Everyone reads {GAME}.", final=True)
        except bea.ToolError as error:
            raise bea.DeliveryError(str(error), final=isinstance(error, ActionError)) from None
