"""Which models make up each pool, and getting them ready."""

from collections.abc import Sequence
from functools import partial
from typing import get_args

import attrs

from bea._contract.clock import Clock, Signal
from bea._contract.errors import explain
from bea._contract.events import Event
from bea._core.config.load import nearest
from bea._core.config.store import ConfigStore
from bea._core.journal.journal import Journal
from bea._core.models.budget import Role
from bea._core.models.defaults import Defaults
from bea._core.models.member import Member
from bea._core.skills.dispatch import Dispatcher
from bea._core.skills.supervisor import Supervisor
from bea.llm import Model, ModelError, Provider

_PREPARE_SECONDS = 4 * 3600.0  # a download of gigabytes on a slow line


class Roster:
    def __init__(
        self, dispatcher: Dispatcher, supervisor: Supervisor, config: ConfigStore, journal: Journal, clock: Clock
    ) -> None:
        self._supervisor = supervisor
        self._dispatcher = dispatcher
        self._config = config
        self._clock = clock
        self._providers: dict[str, tuple[str, Provider]] = {}
        self._members: dict[str, Member] = {}
        self._lent: dict[str, Model] = {}
        self._defaults = Defaults()
        self.version = 0
        """Grows whenever a model that failed may work again."""
        self.changed = Signal()
        journal.listen(self._notice)
        config.listen(self.forgive)

    async def members(self, role: Role) -> list[Member]:
        await self._supervisor.settled("models")  # or a restart would look like having no provider
        offered = await self._dispatcher.gather("models", Provider)
        self._providers = {provider.name: (skill, provider) for skill, provider in offered}
        pools = {each: [self._resolved(spec) for spec in self._as_written(each)] for each in get_args(Role)}
        self._members = {spec: self._members.get(spec) or Member(spec) for pool in pools.values() for spec in pool}
        return [self._members[spec] for spec in dict.fromkeys(pools[role])]

    async def guest(self, spec: str) -> Member:
        """A model that is named for one call, and so carries no rest over from another."""
        await self.members("mind")
        spec = self._resolved(self._normal([spec])[0])
        pooled = self._members.get(spec)
        return Member(spec, pooled.model, pooled.info) if pooled else Member(spec)

    async def lend(self) -> list[Provider]:
        """The providers, for a sandbox. Each model is opened once, so it is loaded once and keeps its cache."""
        await self.members("mind")
        return [attrs.evolve(each, open=partial(self._open_once, each)) for _, each in self._providers.values()]

    def skill_of(self, member: Member) -> str:
        """The name of the skill that provides it, or ""."""
        found = self._providers.get(member.spec.partition(":")[0])
        return found[0] if found else ""

    def successor(self, gone: Member, role: Role, guest_spec: str = "") -> Member | None:
        """What takes the place of a model that is no longer served. None if the owner named it, or none is left."""
        name = gone.spec.partition(":")[0]
        written = self._normal([guest_spec]) if guest_spec else self._as_written(role)
        if gone.spec in written or f"{name}:" not in written or name not in self._providers:
            return None
        _, provider = self._providers[name]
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
        async with member.preparing:
            if member.model and member.info:
                return member.model
            name, _, model_name = member.spec.partition(":")
            if name not in self._providers:
                raise ModelError("refused", self._no_such_provider(name))
            skill, provider = self._providers[name]
            try:
                with self._dispatcher.on_behalf_of(skill), self._clock.move_on_after(_PREPARE_SECONDS):
                    model = member.model = member.model or provider.open(model_name)
                    member.info = await model.prepare()
                    return model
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

    def _normal(self, pool: Sequence[str]) -> list[str]:
        parts = (spec.partition(":") for spec in pool)
        return [f"{provider.strip().lower()}:{model.strip()}" for provider, _, model in parts]

    def _as_written(self, role: Role) -> list[str]:
        """The pool, in which `provider:` stands for that provider's default."""
        pools = self._config.core.models
        own = pools.background if role == "background" else ()
        return self._normal(own or pools.mind) or self._unconfigured()

    def _resolved(self, spec: str) -> str:
        name, _, model = spec.partition(":")
        if model or name not in self._providers:
            return spec
        return self._defaults.spec(self._providers[name][1])

    def _unconfigured(self) -> list[str]:
        providers = [provider for _, provider in self._providers.values()]
        if chosen := self._config.core.llm_provider.strip().lower():
            return [f"{chosen}:"]
        ready = sorted((provider for provider in providers if provider.ready), key=lambda p: p.last_resort)
        return [f"{provider.name}:" for provider in ready[:1]]

    def _no_such_provider(self, name: str) -> str:
        known = sorted(self._providers)
        hint = f"Did you mean {meant}?" if (meant := nearest(name, known)) else f"There are: {', '.join(known)}."
        return f"No running skill provides {name}. {hint}"

    def _notice(self, events: Sequence[Event]) -> None:
        """A skill that restarts makes new models."""
        for event in events:
            if event.type == "skill" and not event.seq:
                own = {name for name, (skill, _) in self._providers.items() if skill == event.skill}
                self._members = {
                    spec: member
                    for spec, member in self._members.items()
                    if member.model and spec.partition(":")[0] not in own
                }
                self._lent = {spec: model for spec, model in self._lent.items() if spec.partition(":")[0] not in own}
                providing = dict(self._dispatcher.running_implementations("models"))
                if event.skill in providing:
                    self.forgive()

    def forgive(self) -> None:
        for member in self._members.values():
            member.rests_until = 0.0
        self.version += 1
        self.changed.ring()
