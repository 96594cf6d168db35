"""Showing the core's approvals to the owner, and bringing back the answer."""

import contextlib

import anyio

import bea
from bea_telegram.clients.client import Client
from bea_telegram.updates import Chat, Press

_LONGEST_QUESTION = 1900  # characters, each of which may take two of Telegram's 4,096
_OUTCOMES = {True: "Allowed.", False: "Denied.", None: "No longer waiting."}


class Approvals:
    """This writes each approval to the owner's direct chat, with two buttons."""

    def __init__(self, host: bea.Host, owner_id: int | None) -> None:
        self._host = host
        self._owner_id = owner_id
        self._open = bea.OpenApprovals()

    async def ask(self, client: Client, approval: bea.Approval) -> bool | None:
        """Return the answer, or None if the approval cannot be shown."""
        # Nobody should approve what they cannot read whole.
        if self._owner_id is None or len(approval.question) > _LONGEST_QUESTION:
            return None
        chat = Chat(self._owner_id)
        text = f"{self._host.config.persona.name} asks for your approval:\n\n{approval.question}"
        if approval.asked_by:
            text += f"\n\nAsked for by {', '.join(approval.asked_by[:3])}."
        buttons = {"Allow": f"y{approval.id}", "Deny": f"n{approval.id}"}
        with self._open.open(approval) as asked:
            try:
                message_id = await client.send(chat, text, buttons=buttons)
            except bea.DeliveryError:
                return None
            try:
                return await asked.wait()
            finally:
                with anyio.move_on_after(2, shield=True), contextlib.suppress(Exception):
                    await client.rewrite(chat, message_id, f"{text}\n\n{_OUTCOMES[asked.answer]}")

    async def press(self, press: Press) -> None:
        answer, approval_id = press.data[:1], press.data[1:]
        counts = press.sender_id == self._owner_id and self._open.answer(approval_id, answer == "y")
        with contextlib.suppress(bea.DeliveryError):
            await press.answer("Done." if counts else "That is not waiting for you.")
