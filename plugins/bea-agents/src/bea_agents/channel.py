"""An agent's presence in a conversation: its progress, its questions and its answer."""

import re
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

import bea
from bea_agents.discord import Discord
from bea_agents.permission import owner_permits
from bea_agents.settings import AgentsSettings

_SHOWN_STEPS = 8
_STEP_CHARACTERS = 160
_QUESTION_CHARACTERS = 1700
_MESSAGE_CHARACTERS = 30_000
_GIST_CHARACTERS = 400
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCES = re.compile(r".*(?:[.!?](?=\W)|[。！？])", re.DOTALL)


def gist(text: str) -> str:
    """What is worth saying aloud: the first paragraph that is not code, in whole sentences."""
    paragraphs = (" ".join(each.split()) for each in _CODE.sub("\n\n", text).split("\n\n"))
    first = next(filter(None, paragraphs), "The answer is in the chat.")
    if len(first) <= _GIST_CHARACTERS:
        return first
    whole_sentences = _SENTENCES.match(first[:_GIST_CHARACTERS])
    return whole_sentences[0] if whole_sentences else first[:_GIST_CHARACTERS]


def _verbatim(text: str) -> str:
    """So that no markup can hide a part of it."""
    return "```\n" + bea.printable(text).replace("``", "`\u200b`\u200b") + "\n```"


class Channel:
    """Shows the agent of one line or job, called `name`, in one conversation."""

    def __init__(self, host: bea.Host, settings: AgentsSettings, conversation: str, name: str) -> None:
        self._name = name
        self._host = host
        self._settings = settings
        self._conversation = conversation
        self._steps: deque[str] = deque(maxlen=1)
        self._count = 0
        self._show: Callable[[str], None] = lambda text: None

    @asynccontextmanager
    async def showing_progress(self, streaming: str) -> AsyncIterator[None]:
        discord = await self._discord()
        if streaming == "off" or not discord:
            yield
            return
        self._steps = deque(maxlen=_SHOWN_STEPS if streaming == "full" else 1)
        began = self._host.clock.now()
        async with discord.progress(self._conversation) as self._show:
            self._draw("Working…")
            try:
                yield
            finally:
                self._draw(f"Worked for {self._host.clock.now() - began:,.0f} s.")

    def step(self, text: str) -> None:
        self._count += 1
        self._steps.append(" ".join(self._host.redact(text).split())[:_STEP_CHARACTERS])
        self._draw(f"Working… step {self._count}")

    async def permit(self, request: str) -> bool:
        await self.tell("The agent has asked the owner for permission.")
        return await owner_permits(self._host, f"The agent of {bea.quote(self._name)}", request, self._conversation)

    async def choose(self, question: str, choices: Sequence[str]) -> str | None:
        await self._say(gist(question.partition("\n")[0]))
        return await self._ask(question, choices)

    async def tell(self, text: str) -> None:
        self.post(text)
        await self._say(gist(text))

    def post(self, text: str) -> None:
        text = self._host.redact(text)  # before a cut could split a secret
        for start in range(0, len(text), _MESSAGE_CHARACTERS):
            if not self._host.post(self._conversation, text[start : start + _MESSAGE_CHARACTERS]):
                self._host.post(self._conversation, "The guard held back what the agent wrote.")

    async def _ask(self, question: str, choices: Sequence[str]) -> str | None:
        discord = await self._discord()
        if not discord:
            return None
        if objection := await self._host.objection(self._host.redact(question)):  # nobody should answer it unread
            self.post(f"The agent's question got no answer, because {objection}.")
            return None
        if len(question) > _QUESTION_CHARACTERS:
            self.post(question)
            question = "Your answer to the agent's long question, which has messages of its own:"
        with suppress(bea.BeaError), self._host.clock.move_on_after(self._settings.answer_seconds):
            return await discord.ask(self._conversation, question, choices, may_answer=self._settings.allows)
        return None

    async def _say(self, text: str) -> None:
        discord = await self._discord()
        if discord and discord.call == self._conversation:
            with suppress(bea.BeaError):  # she is paused, or the guard objects; the chat has it
                await self._host.say(text, room=self._conversation)

    def _draw(self, heading: str) -> None:
        steps = _verbatim("\n".join(self._steps))
        self._show(f"{heading}\n{steps}" if self._steps else heading)

    async def _discord(self) -> Discord | None:
        return await self._host.find(Discord) if self._conversation.startswith("discord:") else None
