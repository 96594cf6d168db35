"""Replacing people's names in a text with made-up ones."""

import re
from collections.abc import Iterable
from itertools import count

_NAMES = "Alba Bruno Cleo Dario Edith Farid Greta Hugo Ines Jonas Kira Lev Mina Nils Olga Pavel".split()
_HANDLE = r"[\w.+%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|<@!?\d+>|(?<!\w)@\w+"
# Some scripts have no spaces, so only a Latin letter or a digit beside a name shows that it is part of a word.
_LETTER = r"[0-9A-Za-zÀ-ÿ]"


class Aliases:
    """The same name always gets the same alias. E-mail addresses and @handles count as names."""

    def __init__(self, names: Iterable[str], own_name: str) -> None:
        self._own_name = own_name.casefold()
        whole = {name.strip() for name in names}
        parts = {part for name in whole for part in name.split() if len(part) > 2 and part.istitle()}
        known = sorted((name for name in whole | parts if len(name) > 1), key=len, reverse=True)
        patterns = [_HANDLE, *(rf"(?<!{_LETTER}){re.escape(name)}(?!{_LETTER})" for name in known)]
        self._pattern = re.compile("|".join(patterns), re.IGNORECASE)
        self._whole_by_part = {part.casefold(): name.casefold() for name in whole for part in name.split()}
        self._whole_by_part |= {name.casefold(): name.casefold() for name in whole}
        taken = {self._own_name, *self._whole_by_part}
        candidates = (f"{name}{number or ''}" for number in count() for name in _NAMES)
        self._unused = (name for name in candidates if name.casefold() not in taken)
        self._aliases: dict[str, str] = {}

    def of(self, name: str) -> str:
        key = name.strip().removeprefix("@").casefold()
        if key == self._own_name:
            return name
        key = self._whole_by_part.get(key, key)
        if key not in self._aliases:
            self._aliases[key] = next(self._unused)
        return self._aliases[key]

    def replace_in(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.of(found[0]), text)
