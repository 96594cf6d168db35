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
_NAMES = {
    "ar": "arabic", "cs": "czech", "de": "german deutsch", "el": "greek", "en": "english", "es": "spanish español",
    "fi": "finnish", "fr": "french français", "he": "hebrew", "hi": "hindi", "hu": "hungarian", "id": "indonesian",
    "it": "italian italiano", "ja": "japanese 日本語 jp", "ko": "korean 한국어 kr", "nl": "dutch nederlands",
    "pl": "polish polski", "pt": "portuguese português", "ro": "romanian", "ru": "russian русский", "sv": "swedish",
    "th": "thai", "tr": "turkish", "uk": "ukrainian", "vi": "vietnamese", "zh": "chinese mandarin 中文 cmn",
}  # fmt: skip
_CODE_BY_NAME = {name: language for language, names in _NAMES.items() for name in names.split()}
_LEAST_LETTERS = 12
_SURE = 0.9


def code(language: str) -> str:
    """`en` for `en-US` or `British English`, `ko` for MeloTTS's `KR`, and nothing for `auto` or an unknown name."""
    language = language.strip().lower()
    first = regex.split(r"[-_]", language)[0]
    if regex.fullmatch(r"[a-z]{2,3}", first):
        return _CODE_BY_NAME.get(first, first)
    for word in regex.findall(r"\w+", language):
        if word in _CODE_BY_NAME:
            return _CODE_BY_NAME[word]
    return ""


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
    model._full_model = None  # 28 MB for the other languages
    return model
