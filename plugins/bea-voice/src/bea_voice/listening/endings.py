"""What a transcript tells of a turn: whether it is over, and whether it was a turn at all."""

from collections.abc import Iterable

import regex

import bea

# Words that hardly ever end a sentence, in English, then Italian, Spanish, French, German and Portuguese.
_LEADING_ON = frozenset(
    """
    a an the my your our their its every and or but nor because cause if unless although whether while than as
    of into onto from um uh er erm very i i'm i'll i've i'd we're we'll we've you're you'll they're he's she's it's
    that's there's gonna wanna whose such
    il lo gli un una e ma che perché di del della con per y pero que porque el los las de en
    le les une et mais avec pour dans und aber oder weil dass der dem ein eine mit um uma mas com não
    """.split()
)
# These end a question ("Who is it for?") far more often than a statement.
_LEADING_ON_IN_A_STATEMENT = frozenset(
    """
    to for with at in on by about like is are was were am be been have has had will would could should can might
    must when where which who what how why that so then just really we they he she maybe also some any
    """.split()
)
_LISTENING_NOISES = regex.compile(
    r"(?:(?:[hm]+|u+h+|a+h*|o+h*|e+h+|u+m+|a?(?:h[aeu]h?)+|ahem|yeah?|yep|yup|yes|ok|okay|right|sure|wow|cool|nice|true"
    r"|really|i see|got it|thank you|thanks|you|sì|sí|si|oui|ja|certo|vale|genau"
    r"|うん|はい|ええ|嗯|对|응|네|어)(?: |$))+"
)
_HALTS = frozenset(
    """
    stop wait no nope hey hush quiet enough sorry what basta aspetta espera attends stopp warte
    """.split()
)


def looks_finished(text: str) -> bool:
    """By its last mark and its last word. A wrong no costs a second; a wrong yes cuts someone off."""
    words = _words(text)
    text = text.rstrip("\"'”’» ")
    has_final_mark = regex.search(r"[.!?。！？؟।]$", text) and not text.endswith(("..", "…"))
    if not (words and has_final_mark) or words[-1] in _LEADING_ON:
        return False
    return text.endswith(("?", "？", "؟")) or words[-1] not in _LEADING_ON_IN_A_STATEMENT


def with_a_stop(text: str) -> str:
    return regex.sub(r"(?<=\w)[,;]?$", ".", text, count=1)


def is_only_listening(text: str, her_names: Iterable[str] = ()) -> bool:
    """Said over her, this does not ask her to stop. A lone unknown word is most often a misheard noise."""
    words = _words(text)
    if names_any(text, her_names):
        return False
    if not words:
        return True
    if len(words) == 1 and words[0].isascii() and words[0] not in _HALTS:
        return True
    return len(words) < 6 and _LISTENING_NOISES.fullmatch(" ".join(words)[:60]) is not None


def names_any(text: str, names: Iterable[str]) -> bool:
    """As whole words, except in scripts that have no spaces."""
    edge = r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]"
    pattern = rf"(?V1)(?<!{edge})\L<names>(?!{edge})"
    return regex.search(pattern, bea.fold(text), names=[bea.fold(name) for name in names]) is not None


def _words(text: str) -> list[str]:
    return regex.findall(r"[\w']+", text.casefold().replace("’", "'"))
