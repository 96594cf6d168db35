"""Showing the core's approvals to the owner, and bringing back the answer."""

import hikari

import bea
from bea_discord.access import Access
from bea_discord.text.buttons import NOT_WAITING, NOT_YOURS, acknowledge, button_rows, refuse, show_outcome
from bea_discord.text.delivery import Delivery

_PAGE_CHARACTERS = 1600  # which leaves room for a heading, the askers and the answer
_MAX_PAGES = 10
_ALLOW = "allow:"
_DENY = "deny:"


class Approvals:
    """This writes each approval to the owner's DM, with two buttons. They still work after a reconnection."""

    def __init__(self, host: bea.Host, access: Access, delivery: Delivery) -> None:
        self._host = host
        self._access = access
        self._delivery = delivery
        self._open = bea.OpenApprovals()

    async def ask(self, approval: bea.Approval) -> bool | None:
        """Return the answer, or None if the approval cannot be shown."""
        dm = self._delivery.owners_dm
        if dm is None:
            return None
        pages = self._pages(approval)
        if len(pages) > _MAX_PAGES:  # nobody should allow what they cannot read whole
            self._host.notify("A request for your approval was too long to show on Discord.")
            return None
        buttons = button_rows({_ALLOW + approval.id: "Allow", _DENY + approval.id: "Deny"})
        with self._open.open(approval) as asked:
            try:
                # These do not pass the guard, because the owner must see exactly what would be done.
                for page in pages[:-1]:
                    await self._delivery.write(dm, page)
                message = await self._delivery.write(dm, pages[-1], buttons)
            except bea.DeliveryError:
                return None
            try:
                return await asked.wait()
            finally:
                answer = {True: "Allow", False: "Deny", None: None}[asked.answer]
                await show_outcome(self._delivery, dm, message, pages[-1], answer)

    def owns(self, press: hikari.ComponentInteraction) -> bool:
        return press.custom_id.startswith((_ALLOW, _DENY))

    async def pressed(self, press: hikari.ComponentInteraction) -> None:
        _, _, approval_id = press.custom_id.partition(":")
        if self._access.author(press.member or press.user).trust is not bea.Trust.OWNER:
            await refuse(press, NOT_YOURS)
        elif self._open.answer(approval_id, press.custom_id.startswith(_ALLOW)):
            await acknowledge(press)
        else:
            await refuse(press, NOT_WAITING)

    def _pages(self, approval: bea.Approval) -> list[str]:
        text = approval.question.replace("`", "`\u200b")  # so that it cannot close the block and style itself
        parts = [text[start : start + _PAGE_CHARACTERS] for start in range(0, len(text) or 1, _PAGE_CHARACTERS)]
        pages = []
        for number, part in enumerate(parts, 1):
            heading = f"{self._host.config.persona.name} asks for your approval"
            if len(parts) > 1:
                heading += f" (part {number} of {len(parts)})"
            pages.append(f"{heading}:\n```\n{part}\n```")
        if approval.asked_by:
            pages[-1] += f"Asked for by {', '.join(approval.asked_by[:3])}."
        return pages
