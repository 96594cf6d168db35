"""What must never leave her: blocked terms, slurs, secrets, the director's note, and whatever a skill objects to."""

import re
from collections import deque
from collections.abc import Callable

from bea._core.config.store import ConfigStore
from bea._core.guard.skill_guards import SkillGuards
from bea._core.guard.slurs import has_slur
from bea._core.guard.terms import Terms
from bea._core.text.clean import copies_frame, for_voice

_SHORTEST_SECRET = 8  # a placeholder key such as "none" must not silence that word
_SHORTEST_NOTE_WORDS = 5
_MAX_PASSING_SECRETS = 50
_NOT_LETTERS = re.compile(r"[\W_]+")


class Guard:
    def __init__(self, config: ConfigStore, skills: SkillGuards, note: Callable[[], str]) -> None:
        self._config = config
        self.skills = skills
        self._note = note
        self._blocked: tuple[str, ...] | None = None
        self._secrets: list[str] = []
        self._bare_secrets: list[str] = []
        self._passing_secrets: deque[str] = deque(maxlen=_MAX_PASSING_SECRETS)
        config.listen(self._read_config)

    def keep_secret(self, secret: str) -> None:
        """One that is in no setting, such as a token that was just refreshed."""
        if secret not in self._passing_secrets:
            self._passing_secrets.append(secret)
            self._read_config()

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text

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
        note = self._note()
        if self._bare_secrets or note:
            bare = _bare(text)
            if any(secret in bare for secret in self._bare_secrets):
                return "it has a secret in it"
            if len(note.split()) >= _SHORTEST_NOTE_WORDS and _bare(note) in bare:
                return "it reads out the director's note"
        return None

    def open_tail(self, text: str) -> int:
        """How many of the last characters must wait, because they could begin a term or a secret."""
        tail = self._terms.open_tail(text)
        if self._bare_secrets:
            reach = 4 * max(map(len, self._bare_secrets))
            for word in re.finditer(r"(?<![^\W_])[^\W_]", text[-reach:]):
                rest = word.string[word.start() :]
                # A letter or two gives nothing away, and would delay many an innocent "I".
                if len(begun := _bare(rest)) > 2 and any(secret.startswith(begun) for secret in self._bare_secrets):
                    return max(tail, len(rest))
        return tail

    def _read_config(self) -> None:
        config = self._config.current
        secrets = {*config.secrets, *self._passing_secrets}
        self._secrets = sorted((s for s in secrets if len(s) >= _SHORTEST_SECRET), key=len, reverse=True)
        self._bare_secrets = [bare for secret in self._secrets if len(bare := _bare(secret)) >= _SHORTEST_SECRET - 2]
        if config.core.guard.blocked_terms != self._blocked:
            self._blocked = config.core.guard.blocked_terms
            self._terms = Terms(self._blocked)


def _bare(text: str) -> str:
    """Letters and digits only, so that spelling a secret out does not get it past."""
    return _NOT_LETTERS.sub("", text).casefold()
