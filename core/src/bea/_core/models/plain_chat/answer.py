"""Her answer while the model is still writing it: whole sentences, and only those that are fit to deliver."""

import re
from collections.abc import Collection

from bea._contract.text import label
from bea._core.models.echoes import Echoes
from bea._core.models.turn_request import TurnRequest
from bea._core.models.written_calls import start_of_call
from bea._core.text.clauses import next_cut
from bea._core.text.clean import without_own_name, without_reasoning

EXAMPLE_SPEAKERS = ("Visitor", "Passerby")
_SHORTEST_REFRAIN_CHARACTERS = 12
_LIST_MARK = re.compile(r"\A(\d{1,2}[.)]|[-*•]) +")


def gist(sentence: str) -> str:
    """What two sentences must share to count as the same."""
    return re.sub(r"[\W_]+", "", sentence.casefold())


def _starts_of_copies(request: TurnRequest) -> tuple[str, ...]:
    """How a note begins in the prompt, and a line by each of the people in it."""
    authors = {event.author for message in request.messages for event in message.events}
    names = [*EXAMPLE_SPEAKERS, *(label(author.name) for author in authors if author)]
    forms = ("{} says:", "{} says to you:", "{}, your owner, says:")
    return ("(note:", *(form.format(name).casefold() for name in names for form in forms))


class AnswerFilter:
    """Takes in the model's text piece by piece, and keeps the sentences that are her own words.

    Attributes:
    written: all that the model has written.
    kept: what may be delivered.
    is_over: the rest will be of no use, so the model may stop.
    """

    def __init__(self, request: TurnRequest, said_before: Collection[str]) -> None:
        self.written = ""
        self.kept = ""
        self.is_over = False
        self._request = request
        self._echoes = Echoes(request)
        self._copies = _starts_of_copies(request)
        self._is_in_copy = False
        self._said = {gist(sentence) for sentence in said_before}
        self._read = ""
        self._repeated = ""

    def add(self, piece: str) -> str:
        """Take in more text, and return what it adds to `kept`."""
        self.written += piece
        return self._take_sentences(whole=False, to_the_end=False)

    def finish(self, *, truncated: bool) -> str:
        """The last addition. A sentence that the token limit cut off is left out, unless it is the only one."""
        added = self._take_sentences(whole=True, to_the_end=not (truncated and self.kept))
        if not self.kept.strip():  # asked the same thing twice, she may well give the same answer
            self.kept = self._repeated
            return self.kept
        return added

    def _take_sentences(self, *, whole: bool, to_the_end: bool) -> str:
        text = without_own_name(without_reasoning(self.written, whole=whole).lstrip(), self._request.name)
        call_at = start_of_call(text, self._request.tools)
        text = text[:call_at]
        if not text.startswith(self._read):  # a closing tag has shown that all so far was reasoning
            self._read = ""
        before = len(self.kept)
        while not self.is_over:
            rest = text[len(self._read) :]
            cut = next_cut(rest)
            if not cut and to_the_end:
                cut = len(rest)
            if not cut:
                break
            self._read += rest[:cut]
            self._judge(rest[:cut])
        return self.kept[before:]

    def _judge(self, sentence: str) -> None:
        if self._is_in_copy or self._echoes.found_in(sentence) or sentence.casefold().startswith(self._copies):
            # After her own words, a copy ends the answer. Before them, she may still answer in the next line.
            self.is_over = bool(self.kept)
            self._is_in_copy = not sentence.endswith("\n")
        elif gist(sentence) in self._said and len(gist(sentence)) >= _SHORTEST_REFRAIN_CHARACTERS:
            self._repeated += sentence
        elif self.kept or sentence.strip():
            self.kept += _LIST_MARK.sub("", sentence)
            self._said.add(gist(sentence))
