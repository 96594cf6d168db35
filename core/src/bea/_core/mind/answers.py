"""Which of a turn's lines she has really dealt with."""

from collections.abc import Iterable, Sequence

from bea._contract.events import Event


def is_from_a_person(line: Event) -> bool:
    """Whether someone waits for an answer. A bot does not, and neither does whoever donates or subscribes."""
    return line.author is not None and not line.author.bot and line.kind != "event"


class Answers:
    """The seqs of a turn's lines, by how far she has come with them.

    Attributes:
        dealt_with: something has reached its conversation since she read it, or she chose silence.
        complete: dealt with, and nothing more was to follow, such as a tool's result or the rest of a sentence.
        wordless: a plain chat was asked about it by itself, and gave nothing that could be delivered.
    """

    def __init__(self) -> None:
        self.dealt_with: set[int] = set()
        self.complete: set[int] = set()
        self.wordless: set[int] = set()

    def note_step(self, answered: Iterable[Event], wordless: Iterable[Event], *, more_follows: bool) -> None:
        self.wordless = {line.seq for line in wordless}
        self.dealt_with |= {line.seq for line in answered} - self.wordless
        if not more_follows:
            self.complete = set(self.dealt_with)

    def is_half_answered(self, line: Event) -> bool:
        return line.seq in self.dealt_with and line.seq not in self.complete

    def overlooked(self, owed: Sequence[Event]) -> list[Event]:
        """After a reply that she finished. Among a crowd she may pick whom to answer, but a DM waits for its own."""
        waiting = [line for line in owed if line.seq not in self.dealt_with]
        answered_others = bool(self.dealt_with)
        return [line for line in waiting if line.seq in self.wordless or (answered_others and _is_direct(line))]


def _is_direct(line: Event) -> bool:
    return is_from_a_person(line) and line.audience == line.conversation
