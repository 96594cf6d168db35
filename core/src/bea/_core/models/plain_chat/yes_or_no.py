"""Two questions that a small model answers with yes or no: does a tool fit, and should she join in?"""

from collections.abc import Sequence

from bea._contract.events import Event
from bea._contract.text import clip, quote
from bea._core.models.plain_chat.history import History, Question, as_chat, brief_line
from bea.llm import Message, Request, Thread

_YES_OR_NO = {"enum": ["yes", "no"]}
_REPLY_TOKENS = 4
_LINE_TOKENS = 100
_MOST_LINES = 4

_DOES_IT_FIT = (
    "An assistant picked a tool for a chat message. It often picks one that does not fit. "
    "Say yes if the tool does what the person wants, or gets what they ask for. Otherwise say no."
)
_FITS = (
    ("", "evening all", "Switch the oven off.", "no"),
    ("", "this song is awful, my ears", "Skip the current song.", "yes"),
    ("", "book me a taxi", "Add an item to the shopping list.", "no"),
    ("put eggs on the list", "oh wait we have some, undo", "Remove an item from the shopping list.", "yes"),
    ("", "i have a chess match on monday", "Start a game of chess.", "no"),
    ("", "will i make it to the airport by six", "Look up the traffic on a route.", "yes"),
)
_IS_IT_OPEN = (
    "{name} is in a group chat, and joins in only when welcome. Say yes if the last message is for the whole room, "
    "and words are all that it asks for. Say no if it is for someone in particular, makes plans, or needs no answer."
)
_OPEN = (
    ('lou: "sam, see you at the gym"', "no"),
    ('lou: "does anyone here know a good film?"', "yes"),
    ('sam: "lou is the ladder at yours"\nlou: "yes, do you need it today?"', "no"),
    ('kit: "hello everyone, first time here!"', "yes"),
    ('sam: "who wants to meet for lunch"', "no"),
    ('kit: "afk"', "no"),
)


def fit_prompt(tool_summary: str, question: Question | None, history: History) -> Request:
    """Asked to choose, a small model reaches for a tool too readily. Asked whether one fits, it judges well."""
    turns = []
    for before, message, summary, answer in _FITS:
        turns += [_does_it_fit(before, message, summary), Message("assistant", quote(answer))]
    if question:
        message = " ".join(line.text for line in question.lines[-_MOST_LINES:])
        turns.append(_does_it_fit(_line_before(question, history.past), message, tool_summary))
    return _prompt(_DOES_IT_FIT, turns, "fit")


def joining_prompt(name: str, question: Question) -> Request:
    turns = []
    for lines, answer in _OPEN:
        turns += [Message("user", lines), Message("assistant", quote(answer))]
    turns += [Message("user", brief_line(line)) for line in question.lines[-_MOST_LINES:]]
    return _prompt(_IS_IT_OPEN.format(name=name), turns, "joining")


def is_yes(text: str) -> bool:
    return text.strip(' \n"*').lower().startswith("yes")


def _does_it_fit(before: str, message: str, tool_summary: str) -> Message:
    earlier = f"Their message before: {quote(clip(before, _LINE_TOKENS))}\n" if before else ""
    return Message(
        "user", f"{earlier}Message: {quote(clip(message, _LINE_TOKENS))}\nTool: {tool_summary}\nDoes it fit?"
    )


def _line_before(question: Question, past: Sequence[Event]) -> str:
    """What "yes please" or "scrap that" refers to."""
    theirs = (line for line in reversed(past) if line.type == "perception" and line.author == question.last.author)
    return next((line.text for line in theirs), "")


def _prompt(system: str, turns: Sequence[Message], thread: Thread) -> Request:
    return Request(system, as_chat(turns), max_tokens=_REPLY_TOKENS, temperature=0, schema=_YES_OR_NO, thread=thread)
