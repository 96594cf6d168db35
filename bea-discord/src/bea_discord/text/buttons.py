"""Questions that are answered with a button."""

import contextlib
import secrets
from collections.abc import Callable, Sequence

import anyio
import attrs
import hikari

import bea
from bea_discord.access import Access
from bea_discord.text.delivery import Delivery

LONGEST_QUESTION = 1850  # which leaves room for the answer under it
_ROW, _MAX_ROWS, _LONGEST_LABEL = 5, 5, 80


@attrs.define
class _Question:
    may_answer: Callable[[bea.Author], bool]
    answered: anyio.Event = attrs.Factory(anyio.Event)
    choice: int | None = None


class Buttons:
    def __init__(self, bot: hikari.GatewayBot, host: bea.Host, access: Access, delivery: Delivery) -> None:
        self._host = host
        self._access = access
        self._delivery = delivery
        self._open: dict[str, _Question] = {}
        bot.subscribe(hikari.ComponentInteractionCreateEvent, self._pressed)

    def close(self) -> None:
        for question in self._open.values():
            question.answered.set()

    async def ask(
        self, conversation: str, text: str, choices: Sequence[str], may_answer: Callable[[bea.Author], bool]
    ) -> str:
        if not 0 < len(choices) <= _ROW * _MAX_ROWS or not all(map(str.strip, choices)):
            raise bea.BeaError(f"A question takes 1 to {_ROW * _MAX_ROWS} choices, none of them empty.")
        if len(text) > LONGEST_QUESTION:  # nobody should answer what they cannot read whole
            raise bea.BeaError(f"A question may have {LONGEST_QUESTION:,} characters, not {len(text):,}.")
        key, message = secrets.token_hex(8), None
        labels = [self._host.redact(choice)[:_LONGEST_LABEL] for choice in choices]
        question = self._open[key] = _Question(may_answer)
        try:
            message = await self._delivery.write(conversation, text, _rows(key, labels))
            await question.answered.wait()
        except bea.DeliveryError as error:
            raise bea.BeaError(str(error)) from None
        finally:
            del self._open[key]
            if message:
                outcome = "No longer waiting." if question.choice is None else f"Answer: {labels[question.choice]}"
                with anyio.move_on_after(2, shield=True), contextlib.suppress(bea.DeliveryError):
                    await self._delivery.rewrite(conversation, message, f"{text}\n{outcome}")
        if question.choice is None:
            raise bea.BeaError("She lost Discord before anyone answered.")
        return choices[question.choice]

    async def _pressed(self, event: hikari.ComponentInteractionCreateEvent) -> None:
        press = event.interaction
        key, _, choice = press.custom_id.partition(":")
        question = self._open.get(key)
        if question is None or question.answered.is_set():
            refusal = "That is no longer waiting."
        elif not question.may_answer(self._access.author(press.member or press.user)):
            refusal = "That is not yours to answer."
        else:
            refusal, question.choice = "", int(choice)
            question.answered.set()
        with contextlib.suppress(hikari.HikariError):
            if refusal:
                hidden = hikari.MessageFlag.EPHEMERAL
                await press.create_initial_response(hikari.ResponseType.MESSAGE_CREATE, refusal, flags=hidden)
            else:
                await press.create_initial_response(hikari.ResponseType.DEFERRED_MESSAGE_UPDATE)


def _rows(key: str, labels: Sequence[str]) -> list[hikari.api.MessageActionRowBuilder]:
    rows: list[hikari.api.MessageActionRowBuilder] = []
    for number, label in enumerate(labels):
        if number % _ROW == 0:
            rows.append(hikari.impl.MessageActionRowBuilder())
        rows[-1].add_interactive_button(hikari.ButtonStyle.SECONDARY, f"{key}:{number}", label=label)
    return rows
