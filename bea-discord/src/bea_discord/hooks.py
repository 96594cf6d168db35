"""What other skills may rely on. It imports nothing heavy."""

# mypy: disable-error-code="empty-body"

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, runtime_checkable

from attrs import field, frozen, validators

import bea

_NAME = validators.matches_re(r"[a-z0-9_-]{1,32}")
_DESCRIPTION = validators.matches_re(r".{1,100}")
_KINDS: list[type] = [str, int, float, bool]


@frozen
class Invocation:
    """One use of a slash command.

    Attributes:
        conversation: where it was typed.
        options: by name. Those that were left out are missing.
        private: whether that conversation is a private audience.
        call: the conversation of the voice channel that the author is in, if any.
    """

    author: bea.Author
    conversation: str
    options: Mapping[str, Any] = field(factory=dict)
    private: bool = False
    call: str | None = None


@frozen
class Option:
    """An option is one value that a slash command takes.

    Attributes:
        choices: the only values that it takes, 25 at most.
        complete: suggests values for what is typed so far. It has 2 s, and the first 25 are shown.
    """

    name: str = field(validator=_NAME)
    description: str = field(validator=_DESCRIPTION)
    kind: type = field(default=_KINDS[0], validator=validators.in_(_KINDS), kw_only=True)
    required: bool = field(default=False, kw_only=True)
    choices: Sequence[str] = field(default=(), validator=validators.max_len(25), kw_only=True)
    complete: Callable[[Invocation, str], Awaitable[Iterable[str]]] | None = field(default=None, kw_only=True)


@frozen
class Command:
    """A command is one that people can type after a slash.

    Attributes:
        run: returns the answer, and has 10 minutes. The text of a BeaError or ToolError is the answer too.
        trust: who may use it, and its suggestions.
        public: everyone in the channel sees the answer, not only its author.
    """

    name: str = field(validator=_NAME)
    description: str = field(validator=_DESCRIPTION)
    run: Callable[[Invocation], Awaitable[str]]
    options: Sequence[Option] = field(default=(), validator=validators.max_len(25))
    trust: bea.Trust = field(default=bea.Trust.OWNER, kw_only=True)
    public: bool = field(default=False, kw_only=True)


@runtime_checkable
class DiscordService(Protocol):
    """Discord for other skills. What it writes pings nobody and shows no secret.

    It is valid until the skill restarts, so ask for it each time.
    """

    @property
    def call(self) -> str | None:
        """The conversation of the call that she is in."""

    async def join(self, conversation: str, *, private: bool = False) -> None:
        """Go to that voice channel, or if she is there, go on or off air. Raises BeaError."""

    async def leave(self) -> None: ...

    async def ask(
        self, conversation: str, question: str, choices: Sequence[str], *, may_answer: Callable[[bea.Author], bool]
    ) -> str:
        """Show up to 25 buttons, and return the choice that is pressed. Cancel it to stop waiting. Raises BeaError."""

    def progress(self, conversation: str) -> AbstractAsyncContextManager[Callable[[str], None]]:
        """Gives a function that sets the text of one message. Call it as often as you like; it never fails."""


class Hooks:
    """The hooks that the discord skill adds."""

    @bea.hookspec
    def discord_commands(self) -> Iterable[Command]:
        """More slash commands. Asked whenever a skill starts or stops."""

    @bea.hookspec
    def discord_service(self) -> DiscordService:
        """The service that `await host.find(DiscordService)` gives. There is none while she is not connected."""
