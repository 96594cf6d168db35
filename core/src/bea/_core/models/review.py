"""What becomes of a reply that holds no tool call, when someone is waiting for an answer."""

import attrs

from bea._core.models.echoes import Echoes
from bea._core.models.turn_request import TurnRequest
from bea._core.models.written_calls import read_calls
from bea._core.text.clean import without_own_name, without_reasoning
from bea.llm import ModelError, Reply

REMINDER = (
    "[NOTICE] Someone addressed you, and you wrote only text, so nothing reached them.\n"
    "Answer with a tool call, or call stay_silent if they have had their answer."
)
_REST_SECONDS = 20.0


class NoAnswerError(ModelError):
    """The model responded, but with nothing that could be delivered."""

    def __init__(self, message: str) -> None:
        super().__init__("refused", message, retry_after=_REST_SECONDS)


class Review:
    """Judges one model's attempts at one step. The model is reminded once; then its text is the answer.

    Attributes:
        lacks_tools: it has shown that it does not call tools, so a plain chat will suit it better.
    """

    def __init__(self) -> None:
        self._reminded = False
        self.lacks_tools = False
        self._words = ""

    def accept(self, request: TurnRequest, reply: Reply) -> Reply | None:
        """The reply to act on, or None to ask again. Raises NoAnswerError when asking again will not help."""
        text = without_reasoning(reply.text).strip()
        if reply.calls:
            return reply
        is_echo = Echoes(request).found_in(text)
        written_calls = () if is_echo else read_calls(text, request.tools)
        if written_calls:
            return attrs.evolve(reply, text="", calls=written_calls)
        if not (request.owes_answer or (request.half_answered and text)):
            return reply
        if request.plain_chat:
            raise _no_answer(reply, text)
        if not is_echo:
            self._words = without_own_name(text, request.name) or self._words
        if not self._reminded:
            self._reminded = True
            return None
        if not (text or self._words):
            raise _no_answer(reply, text)
        self.lacks_tools = True
        places = {line.conversation for line in (*request.waiting, *request.half_answered) if line.is_addressed}
        if self._words and len(places) == 1 and places <= request.answer_by.keys():
            return attrs.evolve(reply, text="", calls=(request.answer_call(places.pop(), self._words),))
        return None  # one text for several places could carry a private answer to the wrong one


def _no_answer(reply: Reply, text: str) -> NoAnswerError:
    if text:
        return NoAnswerError("It only copied its prompt back. Choose a model that is tuned for chat.")
    if reply.truncated:
        return NoAnswerError("It spent its whole reply on reasoning. Set models.reasoning to off, or change the model.")
    return NoAnswerError("Its reply was empty. Check the server's log, or choose another model.")
