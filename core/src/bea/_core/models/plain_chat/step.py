"""One step of a turn as plain chat. It ends in the same calls that a model with tools would have made."""

import json
from collections.abc import Awaitable, Callable, Sequence

import anyio
import attrs

from bea._contract.text import estimate_tokens
from bea._core.models.plain_chat import choosing
from bea._core.models.plain_chat.answer import AnswerFilter
from bea._core.models.plain_chat.choosing import SILENCE, Choice
from bea._core.models.plain_chat.history import History, Question, history_for, questions_in
from bea._core.models.plain_chat.talking import talk_prompt
from bea._core.models.plain_chat.tools import skill_tools, summary_of
from bea._core.models.plain_chat.yes_or_no import fit_prompt, is_yes, joining_prompt
from bea._core.models.turn_request import TurnRequest, new_call
from bea._core.models.written_calls import read_calls
from bea._core.text.clauses import sentences_of
from bea._core.text.clean import without_reasoning
from bea.llm import CallDelta, Model, OnDelta, Reply, Request, ToolCall, ToolSpec, Usage

_LINES_NOT_TO_REPEAT = 8


def opening_prompts(request: TurnRequest) -> list[Request]:
    """How the next step's prompts will start, for a model that can read ahead."""
    history = history_for(request, None)
    prompts = [talk_prompt(request, None, history, Choice())]
    if skill_tools(request):
        prompts += [choosing.choice_prompt(request, None, history), fit_prompt("", None, history)]
    return prompts


def most_usage(request: TurnRequest, of_one_request: Usage) -> Usage:
    """For the budget. Each question may take several prompts, which together come to less than two requests."""
    requests = 2 * len(questions_in(request))
    return Usage(of_one_request.input_tokens * requests, of_one_request.output_tokens * requests)


@attrs.frozen
class _Answerable:
    """A question that needs no tool, and what was decided about it."""

    question: Question
    history: History
    choice: Choice


class PlainChatStep:
    """Chooses for each question. If any needs a tool, the step is those calls, and the answers follow in the next."""

    def __init__(self, model: Model, request: TurnRequest, on_delta: OnDelta) -> None:
        self._model = model
        self._request = request
        self._on_delta = on_delta
        self._calls: list[ToolCall] = []
        self._usages: list[Usage] = []
        self._text = ""

    async def take(self) -> Reply:
        to_answer: list[_Answerable] = []
        for question in questions_in(self._request):
            history = history_for(self._request, question)
            choice = await self._choose(question, history)
            if choice.tool:
                self._calls.append(attrs.evolve(new_call(choice.tool.name, choice.arguments), opaque=question.tag))
            elif choice.function != SILENCE:
                to_answer.append(_Answerable(question, history, choice))
        if not self._calls:
            for each in to_answer:
                await self._answer(each.question, each.history, each.choice)
        if not (self._calls or self._request.owes_answer):
            self._calls.append(new_call(SILENCE, {}))
        return Reply("" if self._calls else self._text, tuple(self._calls), _total(self._usages))

    async def _choose(self, question: Question, history: History) -> Choice:
        request = self._request
        if not question.is_addressed and question.last.kind != "idle":
            joins_in = is_yes(await self._ask(joining_prompt(request.name, question)))
            return Choice() if joins_in else Choice(SILENCE)
        tools = choosing.allowed_tools(request, question)
        if not tools:
            return Choice()
        if history.attempts:
            return await self._try_again(question, history, tools)
        named = await self._ask(choosing.choice_prompt(request, question, history), until=choosing.has_named_a_tool)
        choice = choosing.read_choice(named, tools)
        if choice.tool is None:
            return choice
        if not is_yes(await self._ask(fit_prompt(summary_of(choice.tool), question, history))):
            return Choice()
        return await self._with_arguments(choice.tool, question, history)

    async def _try_again(self, question: Question, history: History, tools: Sequence[ToolSpec]) -> Choice:
        """A question gets one call, and a second only to mend it. Given more, a small model calls on and on."""
        attempt = history.attempts[0]
        tool = next((tool for tool in tools if tool.name == attempt.call.name), None)
        if tool is None or len(history.attempts) > 1 or not attempt.is_failed_call:
            return Choice()
        choice = await self._with_arguments(tool, question, history)
        return choice if choosing.follows_the_error(attempt, choice.arguments) else Choice()

    async def _with_arguments(self, tool: ToolSpec, question: Question, history: History) -> Choice:
        written = await self._ask(choosing.arguments_prompt(self._request, question, history, tool))
        return Choice(tool.name, tool=tool, arguments=choosing.read_arguments(written))

    async def _ask(self, prompt: Request, until: Callable[[str], bool] = lambda text: False) -> str:
        pieces: list[str] = []

        async def gather(piece: str) -> bool:
            pieces.append(piece)
            return until("".join(pieces))

        reply = await self._write(prompt, gather)
        self._calls += reply.calls  # a model that makes calls all the same is taken at its word
        return without_reasoning("".join(pieces))

    async def _answer(self, question: Question, history: History, choice: Choice) -> None:
        request, conversation = self._request, question.last.conversation
        prompt = talk_prompt(request, question, history, choice)
        her_lines = [event.text for event in history.past if event.type in ("speech", "message")]
        said_before = [sentence for line in her_lines[-_LINES_NOT_TO_REPEAT:] for sentence in sentences_of(line)]
        words = AnswerFilter(request, said_before)
        is_spoken = request.answer_by[conversation] == "speak"

        async def say(added: str) -> None:
            if added and is_spoken:
                is_first = added == words.kept
                opening = f'{{"mood": "{choice.mood}", "message": "' if is_first else ""
                escaped = json.dumps(added, ensure_ascii=False)[1:-1]
                await self._on_delta(CallDelta(len(self._calls), "speak", opening + escaped))

        async def take_in(piece: str) -> bool:
            await say(words.add(piece))
            return words.is_over

        reply = await self._write(prompt, take_in)
        await say(words.finish(truncated=reply.truncated))
        calls = list(reply.calls or read_calls(without_reasoning(words.written), request.tools))
        if history.attempts or not choosing.allowed_tools(request, question):
            tool_names = {tool.name for tool in skill_tools(request)}
            calls = [call for call in calls if call.name not in tool_names]
        if words.kept.strip():
            calls.insert(0, request.answer_call(conversation, words.kept, choice.mood))
        self._calls += [attrs.evolve(call, opaque=question.tag) for call in calls]
        self._text += words.written

    async def _write(self, prompt: Request, take_in: Callable[[str], Awaitable[bool]]) -> Reply:
        """The model is stopped as soon as `take_in` says True."""
        reply, written = Reply(), 0

        async def on_text(piece: str) -> None:
            nonlocal written
            written += estimate_tokens(piece)
            if not writing.cancel_called and await take_in(piece):
                writing.cancel()

        with anyio.CancelScope() as writing:
            reply = await self._model.write(prompt, on_text)
        read = estimate_tokens(prompt.system + "".join(message.text for message in prompt.messages))
        self._usages.append(reply.usage or Usage(read, written))
        return reply


def _total(usages: Sequence[Usage]) -> Usage:
    costs = [usage.usd for usage in usages if usage.usd is not None]
    return Usage(
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        sum(usage.cached_tokens for usage in usages),
        sum(usage.cache_write_tokens for usage in usages),
        sum(costs) if len(costs) == len(usages) else None,
    )
