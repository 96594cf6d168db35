"""Which models make up each pool, and getting them ready."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

import attrs

from bea._contract.clock import Clock
from bea._contract.errors import explain
from bea._contract.events import Event
from bea._core.config.store import ConfigStore
from bea._core.config.unknown_keys import nearest
from bea._core.journal.journal import Journal
from bea._core.models.budget import Role
from bea._core.models.defaults import Defaults
from bea._core.models.member import Member
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.supervisor import Supervisor
from bea.llm import Model, ModelError, Provider

_PREPARE_SECONDS = 4 * 3600.0  # a download of gigabytes on a slow line


class Roster:
    """Follows the config and the skills that provide models. A member keeps what was learnt about it meanwhile."""

    def __init__(
        self, dispatcher: Dispatcher, supervisor: Supervisor, config: ConfigStore, journal: Journal, clock: Clock
    ) -> None:
        self._supervisor = supervisor
        self._dispatcher = dispatcher
        self._config = config
        self._clock = clock
        self._providers: dict[str, Provider] = {}
        self._skill_by_provider: dict[str, str] = {}
        self._members: dict[str, Member] = {}
        self._lent: dict[str, Model] = {}
        self._defaults = Defaults()
        self._listeners: list[Callable[[], None]] = []
        journal.listen(self._follow)
        config.listen(self.end_rests)

    def listen(self, listener: Callable[[], None]) -> None:
        """Call it whenever a model that failed may work again."""
        self._listeners.append(listener)

    def end_rests(self) -> None:
        for member in self._members.values():
            member.rests_until = 0.0
        for listener in self._listeners:
            listener()

    async def members(self, role: Role) -> list[Member]:
        await self._supervisor.settled("models")  # or a restart would look like having no provider
        offered = await self._dispatcher.gather("models", Provider)
        self._providers = {provider.name: provider for _, provider in offered}
        self._skill_by_provider = {provider.name: skill for skill, provider in offered}
        pools = {each: [self._resolved(spec) for spec in self._as_written(each)] for each in get_args(Role)}
        self._members = {spec: self._members.get(spec) or Member(spec) for pool in pools.values() for spec in pool}
        return [self._members[spec] for spec in dict.fromkeys(pools[role])]

    async def named(self, spec: str) -> Member:
        """A model that is named for one call, and so carries no rest over from another."""
        await self.members("mind")
        spec = self._resolved(_tidy(spec))
        pooled = self._members.get(spec)
        return Member(spec, pooled.model, pooled.info) if pooled else Member(spec)

    async def lend(self) -> list[Provider]:
        """The providers, for a sandbox. Each model is opened once, so it is loaded once and keeps its cache."""
        await self.members("mind")
        return [attrs.evolve(each, open=partial(self._open_once, each)) for each in self._providers.values()]

    def skill_of(self, member: Member) -> str:
        """The name of the skill that provides it, or ""."""
        return self._skill_providing(member.spec)

    def successor(self, gone: Member, role: Role, named_spec: str = "") -> Member | None:
        """What takes the place of a model that is no longer served. None if the owner named it, or none is left."""
        name = gone.spec.partition(":")[0]
        written = [_tidy(named_spec)] if named_spec else self._as_written(role)
        if gone.spec in written or f"{name}:" not in written or name not in self._providers:
            return None
        provider = self._providers[name]
        # A call that ran beside this one may have moved on already.
        if self._defaults.spec(provider) == gone.spec and not self._defaults.retire(provider):
            return None
        spec = self._defaults.spec(provider)
        if spec == f"{name}:{provider.default_model}":  # or have found them all gone
            return None
        if spec not in self._members:
            self._members[spec] = Member(spec, replaces=f"{name}:{provider.default_model}")
        return self._members[spec]

    async def ready(self, member: Member) -> Model:
        """Its model, opened and prepared. Raises ModelError."""
        async with member.preparing:
            if member.model and member.info:
                return member.model
            name, _, model_name = member.spec.partition(":")
            if name not in self._providers:
                raise ModelError("refused", self._no_such_provider(name))
            skill, provider = self._skill_by_provider[name], self._providers[name]
            try:
                with self._dispatcher.on_behalf_of(skill), self._clock.move_on_after(_PREPARE_SECONDS):
                    member.model = member.model or self._open_once(provider, model_name)
                    member.info = await member.model.prepare()
                    return member.model
            except ModelError:
                raise
            except Exception as error:
                raise ModelError("refused", explain(error)) from None
            raise ModelError("outage", "It was stopped before it was ready.")

    def _open_once(self, provider: Provider, name: str) -> Model:
        spec = f"{provider.name}:{name}"
        if member := self._members.get(spec):
            member.model = member.model or provider.open(name)
            return member.model
        if spec not in self._lent:
            self._lent[spec] = provider.open(name)
        return self._lent[spec]

    def _as_written(self, role: Role) -> list[str]:
        """The pool, in which `provider:` stands for that provider's default."""
        pools = self._config.core.models
        if role == "vision":
            return [_tidy(spec) for spec in pools.vision] or self._whatever_may_see()
        own = pools.background if role == "background" else ()
        return [_tidy(spec) for spec in own or pools.mind] or self._unconfigured()

    def _whatever_may_see(self) -> list[str]:
        """The pool passes over those that take no pictures."""
        of_providers = [f"{each.name}:{each.vision_model}" for each in self._providers.values() if each.vision_model]
        return [*self._as_written("background"), *self._as_written("mind"), *of_providers]

    def _resolved(self, spec: str) -> str:
        name, _, model = spec.partition(":")
        if model or name not in self._providers:
            return spec
        return self._defaults.spec(self._providers[name])

    def _unconfigured(self) -> list[str]:
        if chosen := self._config.core.llm_provider.strip().lower():
            return [f"{chosen}:"]
        ready = [provider for provider in self._providers.values() if provider.ready]
        ready.sort(key=lambda provider: provider.last_resort)
        return [f"{provider.name}:" for provider in ready[:1]]

    def _no_such_provider(self, name: str) -> str:
        known = sorted(self._providers)
        meant = nearest(name, known)
        hint = f"Did you mean {meant}?" if meant else f"There are: {', '.join(known)}."
        return f"No running skill provides {name}. {hint}"

    def _skill_providing(self, spec: str) -> str:
        return self._skill_by_provider.get(spec.partition(":")[0], "")

    def _follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.type == "skill" and not event.seq:
                self._forget_models_of(event.skill)

    def _forget_models_of(self, skill: str) -> None:
        """A skill that restarts makes new models. A member that never had one may get it from this skill."""
        for spec, member in list(self._members.items()):
            if member.model is None or self._skill_providing(spec) == skill:
                del self._members[spec]
        self._lent = {spec: model for spec, model in self._lent.items() if self._skill_providing(spec) != skill}
        if any(hook.skill == skill for hook in self._dispatcher.running_implementations("models")):
            self.end_rests()


def _tidy(spec: str) -> str:
    provider, _, model = spec.partition(":")
    return f"{provider.strip().lower()}:{model.strip()}"
