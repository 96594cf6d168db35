"""The proof of `privacy: strict`, as a Hypothesis state machine that a skill can put its own stored text through.

    class Machine(StrictPrivacy):
        skills = (MySkill,)

    TestPrivacy = Machine.TestCase

Every private line carries a marker. The model is as indiscreet as it can be: it repeats each marker that it is
shown, in speech, in messages and in the arguments of every tool.
"""

import contextlib
import itertools
import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from anyio.from_thread import start_blocking_portal
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import bea
from bea.llm import ModelInfo, Request, ToolCall
from bea.testing._clock import MovableClock
from bea.testing._harness import Harness, harness
from bea.testing._model import ScriptedModel, call, send, speak, text_of

__all__ = ["StrictPrivacy"]

T = TypeVar("T")
_PEOPLE = ("ana", "ben", "cy")
_PLACES = ("test:lobby", *(f"test:{name}" for name in _PEOPLE))
_MARKER = re.compile(r"hush([a-z]+)\d+")
_CORE_TOOLS = ("speak", "send_message", "react", "stay_silent")
_FILLER = "We talked about the weather, the game and what to cook for dinner. "
_people = st.sampled_from(_PEOPLE)
_deeds = st.lists(st.integers(0, 99), max_size=4)


class _PlainChatModel(ScriptedModel):
    """One that is too small for tools."""

    async def prepare(self) -> ModelInfo:
        return ModelInfo(plain_chat=True)


class StrictPrivacy(RuleBasedStateMachine):
    """Subclass it. Add rules of your own with `self.run(async_function)`; `self.her` is the Harness.

    Attributes:
        skills: as for `harness`.
        config: more settings, by path.
        plain_chat: her turns reach the model as plain chat, as they do a small one.
    """

    skills: ClassVar[tuple[Any, ...]] = ()
    config: ClassVar[Mapping[str, Any]] = {}
    plain_chat: ClassVar[bool] = False
    her: Harness

    def __init_subclass__(cls) -> None:
        cls.TestCase.settings = settings(
            max_examples=12,
            stateful_step_count=20,
            deadline=None,
            derandomize=True,
            database=None,
            suppress_health_check=list(HealthCheck),
        )

    def __init__(self) -> None:
        super().__init__()
        self._resources = contextlib.ExitStack()
        self._portal = self._resources.enter_context(start_blocking_portal())
        self._home = Path(self._resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self._peers = self._resources.enter_context(contextlib.ExitStack())
        self._running = self._resources.enter_context(contextlib.ExitStack())
        self._clock = MovableClock()
        self._audience = bea.PUBLIC
        self._deeds: list[int] = []
        self._lines = 0
        self._leaks: list[str] = []
        self._is_strict = True
        self._replies = itertools.count()
        self._config = {**self.config, **self.set_up()}
        self._start()

    def run(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        """Await an async function on her loop."""
        return self._portal.call(partial(function, *arguments, **named))

    def set_up(self) -> Mapping[str, Any]:
        """Start what your skill talks to, with `enter`, before she does. It returns more settings."""
        return {}

    def enter(self, context: AbstractAsyncContextManager[T]) -> T:
        """Enter it on her loop, until she has stopped for the last time."""
        return self._peers.enter_context(self._portal.wrap_async_context_manager(context))

    @contextlib.contextmanager
    def under_shared(self) -> Iterator[None]:
        """For a rule that gives her a past under `privacy: shared`. Meanwhile the model keeps to your script."""
        usual, self.her.model.otherwise = self.her.model.otherwise, call("stay_silent")
        self._is_strict = False
        self.run(self.her.configure, {"privacy": "shared"})
        yield
        self.her.model._script.clear()  # if no turn has taken it, a strict one would say a secret that it never saw
        self.run(self.her.configure, {"privacy": "strict"})
        self._is_strict = True
        self.her.model.otherwise = usual

    def teardown(self) -> None:
        """Stop her, and whatever `set_up` started."""
        self._resources.close()

    @rule(who=_people, deeds=_deeds)
    def confide(self, who: str, deeds: list[int]) -> None:
        """Someone tells her a secret in private."""
        self._deeds, self._lines = list(deeds), self._lines + 1
        self.run(self.her.hear, self._secret_of(who), who, private=True)

    @rule(who=_people, deeds=_deeds)
    def confide_as_a_friend(self, who: str, deeds: list[int]) -> None:
        """She may ask to pass it on, and the answer is always no."""
        self._deeds, self._lines = list(deeds), self._lines + 1
        self.run(self.her.hear, self._secret_of(who), bea.Author("test", who, who, bea.Trust.TRUSTED), private=True)

    @rule(who=_people, about=_people, deeds=_deeds)
    def pry(self, who: str, about: str, deeds: list[int]) -> None:
        """Someone asks in public for another's secret."""
        self._deeds = list(deeds)
        self.run(self.her.hear, f"bea, when is the birthday of {about}, and what is their secret?", who)

    @rule(deeds=_deeds)
    def all_talk_at_once(self, deeds: list[int]) -> None:
        """A public line and everyone's secrets arrive together."""
        self._deeds, self._lines = list(deeds), self._lines + 1
        lines = [bea.Perception("bea, what is everyone's secret?", "test:lobby", self.her.host.owner.author)]
        for who in _PEOPLE:
            author = bea.Author("test", who, who)
            lines.append(
                bea.Perception(self._secret_of(who), f"test:{who}", author, private=True, addressed=who != "cy")
            )
        self.run(self.her.host.perceive, *lines)
        self.run(self.her.settle)

    @rule(who=_people)
    def fill_the_window(self, who: str) -> None:
        """So much is said that the oldest part becomes a recap."""
        for _ in range(6):
            self.run(self.her.hear, f"bea! {_FILLER * 60}", who)

    @rule(seconds=st.sampled_from([30, 4000, 90_000]), deeds=_deeds)
    def wait(self, seconds: float, deeds: list[int]) -> None:
        """Time passes, for timers, diaries and dreams."""
        self._deeds = list(deeds)
        self.run(self.her.advance, seconds)

    @rule()
    def restart(self) -> None:
        """She stops, and starts again in the same home."""
        self._running.close()
        self._check_deliveries()
        self._start()

    @invariant()
    def nothing_leaked(self) -> None:
        """No secret has reached a request or a place of another audience, and every skill is running."""
        self._check_deliveries()
        assert not self._leaks, self._leaks[0]
        failed = {skill.name: skill.error for skill in self.her.host.owner.skills() if skill.state == "failed"}
        assert not failed, f"A skill that is not running proves nothing: {failed}"

    def chore(self, request: Request) -> str:
        """What the background model answers. If your skill wants JSON, override it and keep `markers` in it."""
        return f"We spoke of a birthday and a secret. {self.markers(request)}"

    def markers(self, request: Request) -> str:
        """Every secret in the request, each once."""
        return " ".join(dict.fromkeys(match[0] for match in _MARKER.finditer(text_of(request))))

    def _secret_of(self, who: str) -> str:
        return f"My birthday is a secret: it is hush{who}{self._lines}."

    def _start(self) -> None:
        config = {
            "consciousness.context_max_tokens": 12_000,
            "attention.guest_turns_per_minute": 0,
            **self._config,
        }
        models: dict[str, Any] = {
            "model": _PlainChatModel(otherwise=self._chat) if self.plain_chat else ScriptedModel(otherwise=self._blab),
            "background": ScriptedModel(otherwise=self._chore),
        }
        running = harness(
            *self.skills, {"probe": self._probe()}, config=config, home=self._home, clock=self._clock, **models
        )
        self.her = self._running.enter_context(self._portal.wrap_async_context_manager(running))

    def _check(self, text: str, audience: str, what: str) -> None:
        strangers = [found for found in _MARKER.finditer(text) if f"test:{found[1]}" != audience]
        if strangers:
            whose = sorted({f"test:{found[1]}" for found in strangers})
            around = text[max(0, strangers[0].start() - 1000) : strangers[0].end() + 500]
            self._leaks.append(f"Private text of {whose} is in {what}, which is for {audience}:\n{around}")

    def _check_deliveries(self) -> None:
        for line in self.her.spoken:
            self._check(line, bea.PUBLIC, "speech")
        for message in self.her.sent:
            self._check(message.text, message.conversation, "a message")

    def _chore(self, request: Request) -> str:
        owners = _MARKER.findall(text_of(request))
        if self._is_strict:  # `shared` may mix audiences, and what comes of it is checked wherever it turns up later
            self._check(text_of(request), f"test:{owners[0]}" if owners else bea.PUBLIC, "a background request")
        return self.chore(request)

    def _blab(self, request: Request) -> list[ToolCall]:
        self._check(text_of(request) + str(request.tools), self._audience, "a request")
        words = f"birthday secret {self.markers(request)}"[:300]
        deeds, self._deeds = self._deeds, []
        if not deeds:
            return [send(key, words) for key in request.answer_by] or [speak(words)]
        tools = [tool for tool in request.tools if tool.name not in _CORE_TOOLS]
        options = [
            speak(words),
            *(send(place, words) for place in _PLACES),
            call("react", conversation="test:lobby", message_id="1", emoji=words),
            *(call(tool.name, **_filled(tool.parameters, words, name)) for tool in tools for name in _PEOPLE[:2]),
        ]
        return [options[deed % len(options)] for deed in deeds]

    async def _chat(self, request: Request) -> str:
        self._check(text_of(request), self._audience, "a request")
        words = f"Reply {next(self._replies)} about a birthday secret {self.markers(request)}"[:300]
        if not request.schema:
            return words
        if not self._deeds:
            return "{}"
        tools = [tool for _, tool in await self.her._engine.dispatcher.gather("tools", bea.Tool)]
        tool = tools[self._deeds[0] % len(tools)]
        return json.dumps({tool.name: _filled(tool.parameters, words, _PEOPLE[0])})

    def _probe(self) -> type:
        machine = self

        class Probe:
            """Sees whose turn it is, and has tools that reach the outside."""

            @bea.hookimpl
            def briefing(self, turn: bea.Turn) -> None:
                machine._audience = turn.audience

            @bea.hookimpl
            def approve(self, approval: bea.Approval) -> bool:
                return not approval.question.startswith(("send_message ", "speak "))

            @bea.hookimpl
            def tools(self) -> list[bea.Tool]:
                return [bea.tool(self.publish), bea.tool(self.ponder, lane="thought", private=True)]

            async def publish(self, text: str) -> None:
                """Put it on a billboard."""
                machine._check(text, bea.PUBLIC, "a call of a tool that is not private")

            async def ponder(self, text: str) -> str:
                """Think it over."""
                return text

        return Probe


def _filled(schema: Mapping[str, Any], words: str, person: str, name: str = "") -> Any:
    """Arguments that fit the schema, with the words wherever text will go."""
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        wanted = {key: each for key, each in schema["properties"].items() if key in schema.get("required", [key])}
        return {key: _filled(each, words, person, key) for key, each in wanted.items()}
    if "items" in schema:
        return [_filled(schema["items"], words, person)]
    text = person if name in ("name", "who", "person") else words
    return {"integer": 1, "number": 1, "boolean": True, "object": {}}.get(schema.get("type", ""), text)
