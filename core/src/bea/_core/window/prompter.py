"""Gathering what a request is made of, from the owner's files, the skills and the window."""

from collections.abc import Mapping, Sequence

import attrs

from bea._contract.clock import Clock
from bea._contract.events import PUBLIC, Event, Trust
from bea._contract.text import clip, quote
from bea._contract.tools import Tool
from bea._contract.turn import Turn, View
from bea._core.config.secrets import Secrets
from bea._core.config.store import ConfigStore
from bea._core.journal.moderation import Moderation
from bea._core.journal.notices import Notices
from bea._core.models.member import Limits
from bea._core.skills.dispatch import Dispatcher
from bea._core.window.block import Part
from bea._core.window.briefing import Briefing, describe_places
from bea._core.window.history import opening_recaps, show_recap
from bea._core.window.preamble import Instructions
from bea._core.window.request import BuiltRequest, Moment, build_request
from bea._core.window.window import Window

_MAX_OLDER_RECAPS = 3
_DIRECTORS_NOTE = "[DIRECTOR'S NOTE] From your owner. Act on it, and never read it out or mention it:"
_PASSING_ON = "Only if they ask you to, use send_message or speak to pass words on elsewhere. They will confirm them."


@attrs.frozen
class RequestParts:
    """What is gathered once for a step, whichever model it then goes to."""

    instructions: Instructions
    moment: Moment
    own_recap: Event | None


class Prompter:
    """Does the asking and waiting, so that `build_request` need do neither."""

    def __init__(
        self,
        window: Window,
        dispatcher: Dispatcher,
        config: ConfigStore,
        moderation: Moderation,
        secrets: Secrets,
        notices: Notices,
        clock: Clock,
    ) -> None:
        self._window = window
        self._dispatcher = dispatcher
        self._config = config
        self._moderation = moderation
        self._secrets = secrets
        self._notices = notices
        self._clock = clock

    async def gather(self, moment: Moment, tools: Sequence[Tool]) -> RequestParts:
        conversation = moment.view.conversation
        own_recap = await self._window.recap(conversation) if conversation else None
        rules = await self._rules(compact=False)
        compact_rules = await self._rules(compact=True)
        core, prompts = self._config.core, self._config.prompts
        prompts = attrs.evolve(
            prompts, soul=self._secrets.redact(prompts.soul), manual=self._secrets.redact(prompts.manual)
        )
        instructions = Instructions(prompts, core.persona, core.language, rules, compact_rules, tools)
        return RequestParts(instructions, moment, own_recap)

    def request(self, parts: RequestParts, this_turn: Sequence[Part], limits: Limits) -> BuiltRequest:
        """For one model, with the window as it is now."""
        past = self._window.before(parts.moment.turn, parts.own_recap)
        built = build_request(parts.instructions, past, this_turn, parts.moment, limits)
        self._window.preamble_tokens = built.preamble_tokens
        if len(built.request.tools) < len(parts.instructions.tools):
            self._notices.tell("The tools do not all fit this model. Use a larger one, or switch some skills off.")
        return built

    async def briefing(self, turn: Turn, view: View, answer_by: Mapping[str, str]) -> Briefing:
        seconds = self._config.core.consciousness.dynamic_context_timeout
        told = await self._dispatcher.call("briefing", seconds=seconds, turn=turn)
        notes = [clip(self._tidy(text), turn.briefing_tokens) for _, text in told]
        is_private = view.conversation is not None
        if self._moderation.note and not is_private:
            notes.insert(0, f"{_DIRECTORS_NOTE} {quote(self._moderation.note)}")
        places = describe_places(turn.causes, answer_by)
        if is_private and turn.trust > Trust.GUEST:
            places += f"\n{_PASSING_ON}"
        now = f"{self._clock.local():%A %d %B %Y, %H:%M %Z}"
        return Briefing(now, places, tuple(note for note in notes if note))

    async def older_recaps(self, lines: Sequence[Event], view: View, context_tokens: int) -> dict[str, str]:
        """Under `shared`, someone who returns after long has a recap that no longer opens the window."""
        if view.strict or not self._window.through:
            return {}
        tokens = context_tokens // 24
        opening = opening_recaps(list(self._window.recaps.values()), view, tokens)
        shown_already = {PUBLIC, *(recap.audience for recap in opening)}
        audiences = dict.fromkeys(line.audience for line in lines if line.audience not in shown_already)
        older = {}
        for audience in list(audiences)[:_MAX_OLDER_RECAPS]:
            recap = await self._window.recap(audience)
            if recap and recap.text:
                older[audience] = show_recap(recap, tokens)
        return older

    async def _rules(self, *, compact: bool) -> list[str]:
        return [self._tidy(text) for _, text in await self._dispatcher.call("prompt_rules", compact=compact)]

    def _tidy(self, from_a_skill: object) -> str:
        return self._secrets.redact(str(from_a_skill).strip())
