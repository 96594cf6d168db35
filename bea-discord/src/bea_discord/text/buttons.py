"""Buttons under a message, and questions that other skills ask with them."""

import contextlib
import secrets
from collections.abc import Callable, Mapping, Sequence

import anyio
import attrs
import hikari

import bea
from bea_discord.access import Access
from bea_discord.text.delivery import Delivery

_LONGEST_QUESTION = 1850  # which leaves room for the answer under it
_ROW = 5
_MAX_CHOICES = 25
_LONGEST_LABEL = 80
NOT_WAITING = "That is no longer waiting."
NOT_YOURS = "That is not yours to answer."


@attrs.define
class _Question:
    """A question that is on show, and the number of the choice once one is pressed."""

    may_answer: Callable[[bea.Author], bool]
    answered: anyio.Event = attrs.Factory(anyio.Event)
    choice: int | None = None


class Questions:
    """This asks another skill's multiple-choice question. Permission to do something is an approval instead."""

    def __init__(self, host: bea.Host, access: Access, delivery: Delivery) -> None:
        self._host = host
        self._access = access
        self._delivery = delivery
        self._open: dict[str, _Question] = {}

    def close(self) -> None:
        for question in self._open.values():
            question.answered.set()

    async def ask(
        self, conversation: str, text: str, choices: Sequence[str], may_answer: Callable[[bea.Author], bool]
    ) -> str:
        if not 0 < len(choices) <= _MAX_CHOICES or not all(map(str.strip, choices)):
            raise bea.BeaError(f"A question takes 1 to {_MAX_CHOICES} choices, none of them empty.")
        if len(text) > _LONGEST_QUESTION:  # nobody should answer what they cannot read whole
            raise bea.BeaError(f"A question may have {_LONGEST_QUESTION:,} characters, not {len(text):,}.")
        key = secrets.token_hex(8)
        message = None
        labels = [self._host.redact(choice)[:_LONGEST_LABEL] for choice in choices]
        rows = button_rows({f"{key}:{number}": label for number, label in enumerate(labels)})
        question = self._open[key] = _Question(may_answer)
        try:
            message = await self._delivery.write(conversation, text, rows)
            await question.answered.wait()
        except bea.DeliveryError as error:
            raise bea.BeaError(str(error)) from None
        finally:
            del self._open[key]
            if message:
                answer = None if question.choice is None else labels[question.choice]
                await show_outcome(self._delivery, conversation, message, text, answer)
        if question.choice is None:
            raise bea.BeaError("The connection to Discord was lost before anyone answered.")
        return choices[question.choice]

    async def pressed(self, press: hikari.ComponentInteraction) -> None:
        key, _, choice = press.custom_id.partition(":")
        question = self._open.get(key)
        if question is None or question.answered.is_set():
            await refuse(press, NOT_WAITING)
        elif not question.may_answer(self._access.author(press.member or press.user)):
            await refuse(press, NOT_YOURS)
        else:
            question.choice = int(choice)
            question.answered.set()
            await acknowledge(press)


def button_rows(labels: Mapping[str, str]) -> list[hikari.api.MessageActionRowBuilder]:
    """Lay out a button for each label. A press carries that label's key as its `custom_id`."""
    rows: list[hikari.api.MessageActionRowBuilder] = []
    for number, (custom_id, label) in enumerate(labels.items()):
        if number % _ROW == 0:
            rows.append(hikari.impl.MessageActionRowBuilder())
        rows[-1].add_interactive_button(hikari.ButtonStyle.SECONDARY, custom_id, label=label)
    return rows


async def show_outcome(delivery: Delivery, conversation: str, message: int, text: str, answer: str | None) -> None:
    """Replace a message's buttons with the answer, even if the wait was cancelled."""
    outcome = "No longer waiting." if answer is None else f"Answer: {answer}"
    with anyio.move_on_after(2, shield=True), contextlib.suppress(bea.DeliveryError):
        await delivery.rewrite(conversation, message, f"{text}\n{outcome}")


async def acknowledge(press: hikari.ComponentInteraction) -> None:
    with contextlib.suppress(hikari.HikariError):
        await press.create_initial_response(hikari.ResponseType.DEFERRED_MESSAGE_UPDATE)


async def refuse(press: hikari.ComponentInteraction, reason: str) -> None:
    """Only the person who pressed sees the reason."""
    hidden = hikari.MessageFlag.EPHEMERAL
    with contextlib.suppress(hikari.HikariError):
        await press.create_initial_response(hikari.ResponseType.MESSAGE_CREATE, reason, flags=hidden)
