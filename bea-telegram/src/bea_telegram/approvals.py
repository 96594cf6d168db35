"""Asking the owner, with two buttons."""

import contextlib

import anyio

import bea
from bea_telegram.clients.client import Client
from bea_telegram.updates import Chat, Press

_LONGEST_QUESTION = 1900  # characters, each of which may take two of Telegram's 4,096


class Approvals:
    def __init__(self, owner_id: int | None) -> None:
        self._owner_id = owner_id
        self._answers: dict[str, bool | None] = {}
        self._pressed = bea.Signal()

    async def ask(self, client: Client, approval: bea.Approval) -> bool | None:
        # Nobody should approve what they cannot read whole.
        if self._owner_id is None or len(approval.question) > _LONGEST_QUESTION:
            return None
        chat, askers = Chat(self._owner_id), ", ".join(approval.asked_by[:3])
        text = f"She asks to run {approval.question}" + f"\n\nAsked for by {askers}." * bool(askers)
        self._answers[approval.id] = message_id = None
        try:
            message_id = await client.send(chat, text, buttons={"Allow": f"y{approval.id}", "Deny": f"n{approval.id}"})
            while self._answers[approval.id] is None:
                await self._pressed.wait()
            return self._answers[approval.id]
        except bea.DeliveryError:
            return None
        finally:
            outcome = {True: "Allowed.", False: "Denied.", None: "No longer waiting."}[self._answers.pop(approval.id)]
            if message_id:
                with anyio.move_on_after(2, shield=True), contextlib.suppress(Exception):
                    await client.rewrite(chat, message_id, f"{text}\n\n{outcome}")

    async def press(self, press: Press) -> None:
        approval_id = press.data[1:]
        if counts := press.sender_id == self._owner_id and self._answers.get(approval_id, False) is None:
            self._answers[approval_id] = press.data.startswith("y")
            self._pressed.ring()
        with contextlib.suppress(bea.DeliveryError):
            await press.answer("Done." if counts else "That is not waiting for you.")
