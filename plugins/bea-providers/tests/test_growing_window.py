"""Reshaping only what is new gives what reshaping the whole window does."""

import random

import pytest

from bea.llm import Message, ToolCall
from bea_providers.wires.roles import Alternation, Strictness

KINDS = [
    lambda: Message("user", "hello"),
    lambda: Message("user"),
    lambda: Message("assistant", "hi"),
    lambda: Message("assistant", calls=(ToolCall("1", "roll", "{}"),)),
    lambda: Message("tool", "4", call_id="1"),
]


def alternation(strictness):
    made = Alternation()
    made.strictness = strictness
    return made


def contents(messages):
    return [(message.role, message.text, message.calls) for message in messages]


@pytest.mark.parametrize("strictness", Strictness)
def test_a_window_that_grows_and_shrinks_is_shaped_as_from_scratch(strictness):
    dice = random.Random(1)
    growing = alternation(strictness)
    messages = []
    for _ in range(300):
        if dice.random() < 0.2:
            messages = messages[dice.randrange(2) : dice.randrange(len(messages) + 1)]
        messages += [dice.choice(KINDS)() for _ in range(dice.randrange(3))]
        assert contents(growing.reshape(messages)) == contents(alternation(strictness).reshape(messages))
