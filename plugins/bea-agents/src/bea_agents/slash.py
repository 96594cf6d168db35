"""The menu as Discord's slash commands."""

from functools import partial

import bea
from bea_agents.controls import Controls
from bea_agents.menu import MENU
from bea_agents.settings import AgentsSettings
from bea_agents.switchboard import Switchboard
from bea_discord import Command, Invocation, Option


def commands(host: bea.Host, settings: AgentsSettings, switchboard: Switchboard) -> list[Command]:
    def controls(used: Invocation) -> Controls:
        return Controls(host, settings, used.author, used.conversation, used.call, switchboard)

    async def run(name: str, used: Invocation) -> str:
        if not settings.allows(used.author):
            raise bea.BeaError("Agents are only for her owner and skills.agents.allowed_users.")
        options = {key.replace("-", "_"): value for key, value in used.options.items()}
        return str(await getattr(controls(used), name)(**options))

    async def suggest_lines(used: Invocation, typed: str) -> list[str]:
        lines = await controls(used).known_lines() if settings.allows(used.author) else []
        return [line.name for line in lines if typed.casefold() in line.name.casefold()]

    offered = []
    for name, (description, parameters) in MENU.items():
        complete = suggest_lines if name == "resume" else None
        options = [
            Option(each.name, each.help, required=each.required, choices=each.choices, complete=complete)
            for each in parameters
        ]
        offered.append(Command(name, description, partial(run, name), options, trust=bea.Trust.GUEST))
    return offered
