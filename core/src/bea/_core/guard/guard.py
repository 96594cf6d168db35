"""What must never leave her: blocked terms, slurs, secrets, the director's note, and whatever a skill objects to."""

from bea._core.config.secrets import Secrets, bare
from bea._core.config.store import ConfigStore
from bea._core.guard.skill_guards import SkillGuards
from bea._core.guard.slurs import has_slur
from bea._core.guard.terms import Terms
from bea._core.journal.moderation import Moderation
from bea._core.text.clean import copies_frame, for_voice

_SHORTEST_NOTE_WORDS = 5


class Guard:
    """Says why a text must be held back. It never changes one, except to mask secrets in what she reads."""

    def __init__(self, config: ConfigStore, secrets: Secrets, skills: SkillGuards, moderation: Moderation) -> None:
        self._config = config
        self._secrets = secrets
        self._moderation = moderation
        self.skills = skills
        self._blocked: tuple[str, ...] | None = None
        config.listen(self._read_config)

    def redact(self, text: str) -> str:
        return self._secrets.redact(text)

    async def objection(self, text: str, *, private: bool = False) -> str | None:
        """Why her line must be held back, in words that do not repeat it."""
        if copies_frame(text):
            return "it copies your frame or briefing; answer in your own words"
        return self.own_objection(text, private=private) or await self.skills.objection(text)

    def own_objection(self, text: str, *, private: bool = False) -> str | None:
        """The checks that need no skill."""
        forms = {text, for_voice(text)}
        if any(map(self._terms.found_in, forms)):
            return "it has a word that your owner blocked"
        if self._config.core.guard.slurs and not private and any(map(has_slur, forms)):
            return "it has a slur in it"
        if self._secrets.found_in(text):
            return "it has a secret in it"
        note = self._moderation.note
        if len(note.split()) >= _SHORTEST_NOTE_WORDS and bare(note) in bare(text):
            return "it reads out the director's note"
        return None

    def open_tail(self, text: str) -> int:
        """How many of the last characters must wait, because they could begin a term or a secret."""
        return max(self._terms.open_tail(text), self._secrets.open_tail(text))

    def _read_config(self) -> None:
        blocked = self._config.core.guard.blocked_terms
        if blocked != self._blocked:
            self._blocked = blocked
            self._terms = Terms(blocked)
