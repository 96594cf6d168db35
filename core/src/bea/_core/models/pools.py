"""Getting an answer from whichever model of a pool can give one."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import attrs

from bea._contract.clock import Clock
from bea._contract.errors import BeaError, BudgetError, explain
from bea._contract.text import clip, quote
from bea._core.config.store import ConfigStore
from bea._core.journal.notices import Notices
from bea._core.models.budget import Budget, Purpose, Role
from bea._core.models.member import Limits, Member
from bea._core.models.plain_chat.step import PlainChatStep, most_usage, opening_prompts
from bea._core.models.review import REMINDER, NoAnswerError, Review
from bea._core.models.roster import Roster
from bea._core.models.turn_request import TurnRequest
from bea._core.models.watch import Patience, WatchedModel
from bea._core.models.watches import Watches
from bea.llm import CallDelta, Model, ModelError, Reply, Request, Usage

log = logging.getLogger("bea")
_PATIENCE_SECONDS = 8.0  # for a resting member, before the person is told
_ATTEMPTS_PER_MEMBER = 3
_CORRECTIONS = 6


class NoModelError(BeaError):
    """Every model of the pool failed. The message is for the owner; `public` is for anyone.

    `was_tried` says that a model took the request and made nothing of it. So asking again costs, and may never help.
    """

    def __init__(self, message: str, public: str, retry_at: float, *, was_tried: bool = False) -> None:
        super().__init__(message)
        self.public = public
        self.retry_at = retry_at
        self.was_tried = was_tried


class _BrokenOffError(ModelError):
    """A call failed after the model had begun to write."""


class Job(Protocol):
    """One question, which may take several attempts."""

    def request(self, limits: Limits) -> tuple[Request, int]:
        """The request for a new attempt, and its estimated tokens."""

    async def on_delta(self, delta: CallDelta) -> None: ...

    @property
    def reached_someone(self) -> bool:
        """Once true, another attempt would say things twice."""


@attrs.frozen
class Answer:
    reply: Reply
    spec: str


class Pools:
    def __init__(
        self, roster: Roster, config: ConfigStore, budget: Budget, notices: Notices, watches: Watches, clock: Clock
    ) -> None:
        self._watches = watches
        self._roster = roster
        self._config = config
        self._budget = budget
        self._notices = notices
        self._clock = clock
        self._place: dict[Role, int] = {"mind": 0, "background": -1}

    async def limits(self, role: Role) -> Limits:
        """Of the model that is likely to answer next, once it is ready."""
        for member in self._in_order(await self._roster.members(role), role):
            if member.rests_until <= self._clock.now():
                try:
                    await self._roster.ready(member)
                    return self._limits(member)
                except ModelError as error:
                    self._rest(member, error)
        return self._limits(Member(""))

    async def specs(self, role: Role) -> tuple[str, ...]:
        return tuple(member.spec for member in await self._roster.members(role))

    async def window_tokens(self) -> int:
        """What the window is kept to. A small fallback gets a trimmed request, and costs the window nothing."""
        members = await self._roster.members("mind")
        usable = [member for member in members if member.info and not member.failures] or members
        leading = usable if self._config.core.models.rotate else usable[:1]
        return min((self._limits(member).tokens for member in leading), default=self._ceiling)

    async def warm(self, request: TurnRequest, is_needed: Callable[[], bool]) -> None:
        """Let the mind's model read ahead, until it is needed for a turn."""
        prompts = opening_prompts(request) if request.plain_chat else [request]
        members = await self._roster.members("mind")
        for member in self._in_order(members, "mind"):
            if member.model and member.info:
                patience = self._watches.patience(member, members, is_chore=False)
                try:
                    for prompt in prompts:
                        if is_needed():
                            break
                        with self._watches.watching(member, patience, prompt.max_tokens) as watch:
                            await watch.run(partial(member.model.warm, prompt))
                except Exception as error:
                    log.debug("Could not warm %s: %s", member.spec, explain(error))
                return

    def forgive(self) -> None:
        """End every member's rest."""
        self._roster.forgive()

    def begin_turn(self) -> None:
        """The mind keeps to one member while its cache is warm, unless told to rotate."""
        self._place["mind"] += self._config.core.models.rotate

    async def complete(self, role: Role, job: Job, purpose: Purpose, turn: str = "", spec: str = "") -> Answer:
        """With a `spec`, that model alone is asked."""
        self._place["background"] += role == "background" and not spec
        members = [await self._roster.guest(spec)] if spec else await self._roster.members(role)
        latest_retry = self._clock.now() + _PATIENCE_SECONDS
        was_tried = False
        at_a_loss: set[Member] = set()  # they work, but have no answer to this request
        too_dear: set[Member] = set()
        for round_ in range(1, _ATTEMPTS_PER_MEMBER + 1):
            waiting = self._in_order(members, role)
            while waiting:
                member = waiting.pop(0)
                if member.rests_until > self._clock.now() or member in at_a_loss | too_dear:
                    continue
                patience = self._watches.patience(member, members, is_chore=role != "mind")
                try:
                    reply = await self._ask(member, role, job, purpose, turn, patience)
                except BudgetError:
                    # A cheaper or free model of the pool may still fit.
                    too_dear.add(member)
                    if job.reached_someone or too_dear.issuperset(members):
                        raise
                except ModelError as error:
                    successor = self._roster.successor(member, role, spec) if error.model_gone else None
                    if successor:
                        members[members.index(member)] = successor
                        waiting.insert(0, successor)
                        continue
                    self._rest(member, error)
                    if _is_about_the_request(member, error):
                        member.rests_until = 0.0  # other people's lines need not wait
                        at_a_loss.add(member)
                    was_tried |= member in at_a_loss or isinstance(error, _BrokenOffError)
                    if job.reached_someone:
                        raise self._broke_off(member, members) from None
                else:
                    if role == "mind":
                        self._place[role] = members.index(member)
                    self._tell_changes(member)
                    return Answer(reply, member.spec)
            soonest = min(
                (each.rests_until for each in members if each not in at_a_loss | too_dear), default=float("inf")
            )
            if soonest > latest_retry or round_ == _ATTEMPTS_PER_MEMBER:
                break
            await self._clock.sleep(soonest - self._clock.now())
        raise self._exhausted([each for each in members if each not in too_dear], was_tried=was_tried)

    @property
    def _ceiling(self) -> int:
        return self._config.core.consciousness.context_max_tokens

    def _limits(self, member: Member) -> Limits:
        return member.limits(self._ceiling, self._clock.now())

    def _in_order(self, members: Sequence[Member], role: Role) -> list[Member]:
        start = max(0, self._place[role]) % len(members) if members else 0
        return [*members[start:], *members[:start]]

    async def _ask(
        self, member: Member, role: Role, job: Job, purpose: Purpose, turn: str, patience: Patience
    ) -> Reply:
        """Overflows, rejected calls and replies in the wrong shape are put right here; the member is not at fault."""
        model = await self._roster.ready(member)
        review, correction = Review(), ""
        for attempt in range(1, _CORRECTIONS + 1):
            limits = self._limits(member)
            request, estimate = job.request(attrs.evolve(limits, plain_chat=limits.plain_chat or review.lacks_tools))
            request = attrs.evolve(request, briefing=request.briefing + correction)
            most = Usage(int(estimate * member.scale), request.max_tokens)
            if isinstance(request, TurnRequest) and request.plain_chat:
                most = most_usage(request, most)
            try:
                with self._budget.admitting(purpose, member.spec, model, most.input_tokens, most.output_tokens):
                    reply = await self._call(member, model, role, job, request, estimate, turn, patience)
            except ModelError as error:
                if job.reached_someone or attempt == _CORRECTIONS:
                    raise
                if error.fault == "mistake" and attempt < 3:
                    rejection = quote(clip(str(error), 150))
                    correction = f"\n\n[NOTICE] Your tool call was rejected. Write it again: {rejection}"
                elif error.fault == "no_tools" and not limits.plain_chat:
                    self._fall_back_to_plain_chat(member)
                elif not member.shrink(estimate, error, self._ceiling, self._clock.now()):
                    raise
                continue
            if not isinstance(request, TurnRequest):
                return reply
            accepted = review.accept(request, reply)
            if review.lacks_tools and not member.has_called_tools:
                self._fall_back_to_plain_chat(member)
            if accepted:
                member.has_called_tools |= bool(accepted.calls) and not (request.plain_chat or review.lacks_tools)
                return accepted
            correction = f"\n\n{REMINDER}"
        raise NoAnswerError(f"It gave no usable reply in {_CORRECTIONS} tries. Choose another model.")

    def _fall_back_to_plain_chat(self, member: Member) -> None:
        member.fall_back_to_plain_chat(self._clock.now())
        log.info("%s calls no tools, so her turns reach it as plain chat.", member.name)

    async def _call(
        self,
        member: Member,
        model: Model,
        role: Role,
        job: Job,
        request: Request,
        estimate: int,
        turn: str,
        patience: Patience,
    ) -> Reply:
        written, reported, billed = 0, None, True
        with self._watches.watching(member, patience, request.max_tokens, turn) as watch:
            watched = WatchedModel(model, watch)
            try:
                if isinstance(request, TurnRequest) and request.plain_chat:
                    reply = await watch.run(PlainChatStep(watched, request, job.on_delta).take)
                    counted = None  # several prompts say nothing of how well one was estimated
                else:
                    reply = await watch.run(partial(watched.complete, request, job.on_delta))
                    counted = reply.usage
                reported = reply.usage
                written = len(reply.text) + sum(len(call.arguments) for call in reply.calls)
                member.succeeded(estimate, counted)
                return reply
            except Exception as error:
                failure = _as_model_error(error, has_begun=watch.has_begun)
                billed = watch.has_begun or failure.fault == "mistake"
                raise failure from None
            finally:
                if billed:  # a cancelled or broken call is paid for too
                    usage = reported or Usage(int(estimate * member.scale), (written or watch.written) // 3)
                    self._budget.record(role, member.spec, model, usage, turn=turn, estimated=reported is None)

    def _tell_changes(self, member: Member) -> None:
        """Only after an answer, because until then the limit or the successor is a guess."""
        if member.learnt:
            self._notices.tell(member.learnt.explain(member.name), key=f"limit {member.spec}")
        if member.replaces:
            change = f"{member.replaces} is no longer served, so she now uses {member.spec}."
            self._notices.tell(f"{change} To choose another, run `bea setup`.", key=f"successor {member.spec}")
            member.replaces = ""

    def _rest(self, member: Member, error: ModelError) -> None:
        if not member.failures and error.fault != "key":
            log.warning("%s failed: %s", member.name, error)
        member.rest(error, self._clock.now())
        if error.fault == "key":
            self._notices.tell(f"She cannot use {member.name}. {error}", key=f"key {member.spec}")

    def _broke_off(self, member: Member, members: Sequence[Member]) -> NoModelError:
        message = f"Her answer broke off. {member.name}: {member.error}"
        retry_at = min(each.rests_until for each in members)
        return NoModelError(message, "my model broke off in the middle", retry_at, was_tried=True)

    def _exhausted(self, members: Sequence[Member], *, was_tried: bool) -> NoModelError:
        now = self._clock.now()
        if not members:
            cure = "Set a key such as OPENAI_API_KEY, set models.mind in config.json, or install bea-local."
            return NoModelError(f"She has no model. {cure}", "no model is set up", now + 300)
        failed = [member for member in members if member.error]
        causes = " ".join(f"{member.name}: {member.error}" for member in failed)
        limited = all(member.error and member.error.fault == "rate_limit" for member in failed)
        public = "my model is at its rate limit" if limited else "my model is not answering"
        retry_at = min(member.rests_until for member in members)
        return NoModelError(f"No model answered. {causes}", public, retry_at, was_tried=was_tried)


def _is_about_the_request(member: Member, error: ModelError) -> bool:
    """As when a content filter turns a line down. A model that refuses everything is only set up badly."""
    if isinstance(error, NoAnswerError) or error.fault == "mistake":
        return True
    return error.fault == "refused" and member.has_answered and not error.model_gone


def _as_model_error(error: Exception, *, has_begun: bool) -> ModelError:
    if not isinstance(error, ModelError):
        log.debug("A model failed:", exc_info=error)
        error = ModelError("outage", explain(error))
    if has_begun and error.fault == "outage":
        return _BrokenOffError("outage", str(error), retry_after=error.retry_after)
    return error
