"""Past turns, for skills that let the owner try another model, soul or manual on them."""

from collections.abc import Sequence

import attrs

from bea._contract.errors import BeaError, ConfigError
from bea._core.config.prompts import MAX_PROMPT_BYTES, Prompts
from bea._core.host.engine import Engine
from bea._core.host.host import Host
from bea._core.host.trial.opening import open_trial
from bea._core.mind.core_tools import with_core_tools
from bea._core.mind.replay.rebuilding import Rebuilder
from bea._core.mind.replay.record import PastTurn, Take, find_turn
from bea._core.mind.replay.retake import Retake
from bea._core.models.job import NoModelError
from bea._core.models.member import Limits, Member
from bea._core.window.preamble import Instructions
from bea._core.window.recipe import Recipe
from bea.llm import ModelError, Request, Usage


@attrs.frozen
class Replay:
    """A past turn, and what she made of it now.

    Attributes:
        caveat: how its request differs from the one that was sent, apart from what was asked for. Usually "".
        has_old_prompts: it ran with a soul or manual that the owner has changed since.
    """

    turn: PastTurn
    now: Take
    caveat: str
    has_old_prompts: bool


class Replays:
    """Takes past turns again. Nothing is delivered, no tool runs, and only the cost is journalled.

    It reads every audience, so use it only at the owner's word. Each method raises BeaError with a message.

    Args:
        model: a `provider:model`. Without one, the model that answered then, or if that has left her pool, the pool.
        soul: a text in place of the soul that she had then.
        manual: the same for her operating manual.
    """

    def __init__(self, host: Host, *, model: str = "", soul: str | None = None, manual: str | None = None) -> None:
        if model and not all(model.partition(":")[:2]):
            raise ConfigError(f'A model is written provider:model, such as "local:qwen3", not "{model[:100]}".')
        if any(len((text or "").encode(errors="replace")) > MAX_PROMPT_BYTES for text in (soul, manual)):
            raise ConfigError(f"A prompt may have {MAX_PROMPT_BYTES:,} bytes. Shorten it.")
        self._engine = engine = host._engine
        self._model = model
        self._soul = soul
        self._manual = manual
        self._rebuilder = Rebuilder(engine.journal, engine.archive, engine.clock, self._todays)
        self._todays_instructions: Instructions | None = None

    async def find(self, turn: int | str) -> PastTurn:
        """By its number, its id, or the seq of any of its events."""
        return await find_turn(self._engine.journal, turn)

    async def requests(self, turn: PastTurn) -> list[Request]:
        """Each step's request as it was sent, less whatever has been deleted or forgotten since."""
        steps = [await self._rebuilder.rebuild(turn._blocks[0].event, step.event) for step in turn._steps]
        return [step.build(step.limits).request for step in steps]

    async def estimate(self, turns: Sequence[PastTurn]) -> float:
        """The dollars that running them would cost, if each took as many tokens as then, and none were cached."""
        engine = self._engine
        usages: dict[str, list[Usage]] = {}
        for turn in turns:
            usages.setdefault(await self._spec_for(turn), []).extend(
                Usage(cost.input_tokens, cost.output_tokens) for cost in turn._costs
            )
        usd = 0.0
        for spec, calls in usages.items():
            members = [await engine.roster.named(spec)] if spec else await engine.roster.members("mind")
            if not members:
                raise BeaError("No model is set up. Name one, or run `bea setup`.")
            try:
                model = await engine.roster.ready(members[0])
            except ModelError as error:
                raise BeaError(engine.secrets.redact(f"{members[0].name} cannot be used. {error}")) from None
            usd += sum(engine.budget.cost_of(usage, members[0].spec, model).usd for usage in calls)
        return usd

    async def run(self, turn: PastTurn) -> Replay:
        """Raises BudgetError, and BeaError if the model is down. One that makes nothing of this turn is a `failure`."""
        engine = self._engine
        start = await self._rebuilder.rebuild(turn._blocks[0].event, turn._steps[0].event)
        prompts = self._with_changes(start.instructions.prompts)
        start = attrs.evolve(start, instructions=attrs.evolve(start.instructions, prompts=prompts))
        spec = await self._spec_for(turn)
        same_model = spec == turn.then.model and bool(Recipe.of(turn._steps[0].event))
        retake = Retake(turn, start, self._rebuilder, engine.secrets, engine.clock, same_model=same_model)
        failure = ""
        try:
            await retake.run(engine.pools, spec, engine.config.core.consciousness.burst_steps)
        except NoModelError as error:
            failure = engine.secrets.redact(str(error))
            if not error.was_tried:
                raise BeaError(failure) from None
        await engine.journal.append()  # so that the costs, which were only posted, are committed
        costs = await engine.journal.reader.read(turn=retake.id, types=["cost"])
        now = Take(
            calls=tuple(retake.calls),
            model=retake.model or spec,
            first_word_seconds=retake.first_word_seconds,
            usd=sum(cost.usd for cost in costs),
            failure=failure,
            is_unfinished=retake.is_unfinished,
        )
        todays = self._with_changes(engine.config.prompts)
        has_old_prompts = (prompts.soul, prompts.manual) != (todays.soul, todays.manual)
        return Replay(turn, now, start.caveat, has_old_prompts)

    async def _spec_for(self, turn: PastTurn) -> str:
        """Empty for the mind's pool."""
        is_still_hers = turn.then.model in await self._engine.pools.specs("mind")
        return self._model or (turn.then.model if is_still_hers else "")

    def _with_changes(self, prompts: Prompts) -> Prompts:
        redact = self._engine.secrets.redact
        soul = prompts.soul if self._soul is None else self._soul.strip()
        manual = prompts.manual if self._manual is None else self._manual.strip()
        return attrs.evolve(prompts, soul=redact(soul), manual=redact(manual))

    async def _todays(self) -> tuple[Instructions, Limits]:
        engine = self._engine
        if self._todays_instructions is None:
            if engine.awake:
                self._todays_instructions = await _instructions_of(engine)
            else:  # the skills do not run during a command, so only a sandbox has their rules and tools
                async with open_trial(engine, {}, (), lambda tool: "ok") as trial:
                    self._todays_instructions = await _instructions_of(trial.engine)
        ceiling = engine.config.core.consciousness.context_max_tokens
        return self._todays_instructions, Member("").limits(ceiling, engine.clock.now())


async def _instructions_of(engine: Engine) -> Instructions:
    return await engine.prompter.instructions(with_core_tools(await engine.tool_runner.offered_tools()))
