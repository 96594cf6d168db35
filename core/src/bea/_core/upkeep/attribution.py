"""Whether one thing that she said or did belongs to the people who are being forgotten."""

from collections.abc import Collection, Sequence

import attrs

from bea._core.upkeep.naming import Name, telling_words


@attrs.frozen
class Line:
    """Something that she had read in the turn."""

    conversation: str
    id: str
    author_name: str
    text: str
    is_addressed: bool
    is_theirs: bool


@attrs.frozen
class Output:
    """A spoken line, message, reaction or tool call of hers, or another event with no author.

    Attributes:
        words: its text, with a call's arguments.
        result: what a call returned.
        replies_to: the id of the line that it answers, if she gave one.
    """

    seq: int
    conversation: str
    words: str
    result: str
    replies_to: str


@attrs.frozen
class ForgottenPeople:
    """The people who are being forgotten.

    Attributes:
        line_ids: the conversation and id of each of their lines.
        own_words: the telling words that they brought into her life.
    """

    names: Sequence[Name]
    line_ids: Collection[tuple[str, str]]
    own_words: frozenset[str]

    def owns(self, output: Output, read: Sequence[Line]) -> bool:
        """Whether the output goes with them. `read` is what its turn had read by then."""
        names = [name for name in self.names if name.since < output.seq]
        if (output.conversation, output.replies_to) in self.line_ids:
            return True
        if self._is_recalled(output, names):
            return True
        replies_to_another = bool(output.replies_to) and any(line.id == output.replies_to for line in read)
        if any(line.is_theirs for line in read) and not replies_to_another:
            return _answers_them(output, read, names) or self._is_about_them(output, read, names)
        return self._is_about_them(output, read, names)

    def _is_recalled(self, output: Output, names: Sequence[Name]) -> bool:
        """A search of her memory gives their words back, beside their name in quotes."""
        return any(f'"{name.text}"' in output.result for name in names)

    def _is_about_them(self, output: Output, read: Sequence[Line], names: Sequence[Name]) -> bool:
        """She speaks of them to someone else: by a name that she did not just hear, or telling what they said."""
        used = [name for name in names if not name.is_shared and name.is_written_as_name_in(output.words)]
        if not used:
            return False
        heard = " ".join(line.text for line in read if not line.is_theirs)
        if not all(name.occurs_in(heard) for name in used):
            return True
        return bool(self.own_words & (telling_words(output.words) - telling_words(heard)))


def _answers_them(output: Output, read: Sequence[Line], names: Sequence[Name]) -> bool:
    """In a turn that read a line of theirs, and perhaps the lines of many others."""
    theirs = [line for line in read if line.is_theirs]
    others = [line for line in read if not line.is_theirs]
    heard = " ".join(f"{line.author_name} {line.text}" for line in others)
    for name in names:
        if name.is_written_as_name_in(heard):
            continue  # she may have it from the others
        if name.occurs_in(heard):
            is_meant = name.is_written_as_name_in(output.words)  # the others used it as an ordinary word
        else:
            is_meant = name.may_be_meant_in(output.words)
        if is_meant:
            return True

    said = telling_words(output.words)
    their_words = telling_words(" ".join(line.text for line in theirs))
    other_words = telling_words(heard)
    repeats_them = len(said & (their_words - other_words)) > len(said & (other_words - their_words))
    names_another = any(Name(line.author_name).may_be_meant_in(output.words) for line in others if line.author_name)

    here = [line for line in read if line.conversation == output.conversation] or read
    answered = [line for line in here if line.is_addressed] or here
    if all(line.is_theirs for line in answered):
        return repeats_them or not names_another
    return repeats_them and not names_another
