"""Which language a clause is in."""

from functools import cache
from typing import Any

import regex

_SCRIPTS = {
    "ko": r"\p{Hangul}",
    "ja": r"[\p{Hiragana}\p{Katakana}]",
    "zh": r"\p{Han}",
    "hi": r"\p{Devanagari}",
    "ru": r"\p{Cyrillic}",
    "ar": r"\p{Arabic}",
    "el": r"\p{Greek}",
    "he": r"\p{Hebrew}",
    "th": r"\p{Thai}",
}
_SAME_SCRIPT = {"zh": ("ja",), "hi": ("mr", "ne"), "ru": ("uk", "bg", "sr", "kk"), "ar": ("fa", "ur")}
_LATIN = ("en", "es", "fr", "it", "pt", "de", "nl", "pl", "tr", "sv", "cs", "vi", "id", "fi", "hu", "ro")
_OTHER_NAMES = {"kr": "ko", "jp": "ja", "cmn": "zh", "auto": ""}
_LEAST_LETTERS = 12
_SURE = 0.9


def code(language: str) -> str:
    """`en` for `en-US` or `en_GB`, `ko` for MeloTTS's `KR`, and nothing for `auto`."""
    first = regex.split(r"[-_]", language.strip().lower())[0]
    return _OTHER_NAMES.get(first, first)


def language_of(text: str, expected: str) -> str:
    """The script decides where it can. Otherwise it takes good evidence to leave the `expected` one. It blocks."""
    latin = len(regex.findall(r"\p{Latin}", text))
    for language, script in _SCRIPTS.items():
        if 3 * len(regex.findall(script, text)) > latin:
            return expected if expected in _SAME_SCRIPT.get(language, ()) else language
    if latin >= _LEAST_LETTERS:
        guess, chance = identifier().classify(text.lower())
        if chance >= _SURE and (expected in _LATIN or expected in _SCRIPTS):
            return str(guess)
    return "en" if latin and expected in _SCRIPTS else expected


@cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages(_LATIN)
    return model
