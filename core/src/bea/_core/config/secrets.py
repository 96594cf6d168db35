"""The secrets that must reach no log, prompt or reply."""

import re
from collections import deque

from rapidfuzz import fuzz

from bea._core.config.store import ConfigStore

_SHORTEST = 8  # a placeholder key such as "none" must not silence that word
_SHORTEST_BARE = 6
_MAX_PASSING = 50
_TELLING_LETTERS = 16
_RESEMBLING_PER_CENT = 85
_LOOK_ALIKES = str.maketrans("il0582", "11osbz")
_NOT_LETTERS = re.compile(r"[\W_]+")
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]")
_WRITTEN_PER_LETTER = 4  # spelt out, with dashes and spaces between the letters


def bare(text: str) -> str:
    """Letters and digits only, so that spelling something out does not get it past."""
    return _NOT_LETTERS.sub("", text).casefold()


class Secrets:
    """Those in the settings, and those that skills have been issued lately."""

    def __init__(self, config: ConfigStore) -> None:
        self._config = config
        self._passing: deque[str] = deque(maxlen=_MAX_PASSING)
        self._longest_first: list[str] = []
        self._bare: list[str] = []
        config.listen(self._gather)

    def keep(self, secret: str) -> None:
        """One that is in no setting, such as a token that was just refreshed."""
        if secret not in self._passing:
            self._passing.append(secret)
            self._gather()

    def redact(self, text: str) -> str:
        for secret in self._longest_first:
            text = text.replace(secret, "[secret]")
        return text

    def found_in(self, text: str) -> bool:
        """However it is spaced or spelt out."""
        if not self._bare:
            return False
        letters = bare(text)
        return any(secret in letters for secret in self._bare)

    def resembled_in(self, text: str) -> bool:
        """For text that a machine has read from a picture, where an l may be a 1 and a letter may be missing."""
        letters = bare(text).translate(_LOOK_ALIKES)
        for secret in self._bare:
            secret = secret.translate(_LOOK_ALIKES)
            # A window may show only a part of a long one.
            starts = range(0, max(1, len(secret) - _TELLING_LETTERS + 1), _TELLING_LETTERS // 4)
            for piece in (secret[start : start + _TELLING_LETTERS] for start in starts):
                if 5 * len(letters) >= 4 * len(piece) and fuzz.partial_ratio(piece, letters) >= _RESEMBLING_PER_CENT:
                    return True
        return False

    def open_tail(self, text: str) -> int:
        """How many of the last characters could be the beginning of one."""
        if not self._bare:
            return 0
        ending = text[-_WRITTEN_PER_LETTER * max(map(len, self._bare)) :]
        for word in _WORD_START.finditer(ending):
            tail = ending[word.start() :]
            letters = bare(tail)
            # A letter or two gives nothing away, and would delay many an innocent "I".
            if len(letters) > 2 and any(secret.startswith(letters) for secret in self._bare):
                return len(tail)
        return 0

    def _gather(self) -> None:
        secrets = [secret for secret in {*self._config.current.secrets, *self._passing} if len(secret) >= _SHORTEST]
        self._longest_first = sorted(secrets, key=len, reverse=True)
        self._bare = [letters for letters in map(bare, secrets) if len(letters) >= _SHORTEST_BARE]
