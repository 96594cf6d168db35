"""Other players, and mobs."""

import bea
from bea_minecraft.people import GAME
from bea_minecraft.state import game_name
from bea_minecraft.tools.shared import ToolGroup, amount, timed

_WITHIN_GRASP = 8
_MAX_CHAT_CHARACTERS = 1000


class PlayerTools(ToolGroup):
    """These tools deal with other players and with mobs."""

    def tools(self) -> list[bea.Tool]:
        to_give = bea.Trust.GUEST if self._game.settings.guests_may_order_gifts else bea.Trust.TRUSTED
        return [
            *timed(self.attack_entity, self.goto_player, self.follow_player, self.discard_item),
            *timed(self.give_item, trust=to_give),
            bea.tool(self.look_at_player),
            bea.tool(self.mc_chat, reaches=True),
        ]

    async def attack_entity(self, turn: bea.Turn, target: str) -> str:
        """Fight the nearest mob of a kind, or a player by name."""
        state = self._game.state
        names = [*state.players.values(), *(each["name"] for each in state.entities if each.get("is_player"))]
        is_player = game_name(target) in ("player", *map(game_name, names))
        if is_player and turn.trust is bea.Trust.GUEST and not self._game.settings.guests_may_order_attacks:
            await self._game.host.approve(f"Attack {bea.quote(target)} in Minecraft?", conversation=turn.conversation)
        return await self._ask(
            "attack_entity", target=target.strip() if is_player else game_name(target), players=is_player
        )

    async def goto_player(self, name: str) -> str:
        """Walk to a player."""
        return await self._ask("goto_player", name=name)

    async def follow_player(self, name: str) -> str:
        """Follow a player until you do something else."""
        return await self._ask("follow_player", name=name)

    async def give_item(self, name: str, item: str, count: int = 1) -> str:
        """Bring it to a player."""
        return await self._ask("give_item", name=name, item=game_name(item), count=amount(count))

    async def discard_item(self, turn: bea.Turn, item: str, count: int | None = None) -> str:
        """Throw it away. No count means all."""
        is_gift = any(each.get("is_player") and each["distance"] <= _WITHIN_GRASP for each in self._game.state.entities)
        if is_gift and turn.trust is bea.Trust.GUEST and not self._game.settings.guests_may_order_gifts:
            question = f"Drop {count or 'all the'} {bea.quote(item)} beside another player in Minecraft?"
            await self._game.host.approve(question, conversation=turn.conversation)
        return await self._ask("discard_item", item=game_name(item), count=amount(count))

    async def look_at_player(self, name: str) -> str:
        """Turn to a player."""
        return await self._ask("look_at", player=name)

    async def mc_chat(self, message: str) -> str:
        """Write in the game's public chat."""
        if not 0 < len(message.strip()) <= _MAX_CHAT_CHARACTERS:
            raise bea.ToolError(f"A message has 1 to {_MAX_CHAT_CHARACTERS} characters.")
        name = self._game.state.name  # or it fails, since she is not in the game
        self._game.host.post(GAME, message, audience=bea.PUBLIC)
        return f"Sent as {name}."
