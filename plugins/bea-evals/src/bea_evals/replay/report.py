"""Then and now, side by side, and what they add up to."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

import bea
from bea_evals.replay.turns import has_answered, in_words, skills_calls

_LINES_SHOWN = 4
_LINE_TOKENS = 100


def as_record(replay: bea.Replay) -> dict[str, Any]:
    turn = replay.turn
    return {
        "turn": turn.number,
        "then": _calls(turn.then),
        "now": _calls(replay.now),
        "id": turn.id,
        "audience": turn.audience,
        "heard": _heard(turn),
        "caveat": replay.caveat,
        "takes": {"then": _figures(turn.then), "now": _figures(replay.now)},
    }


def show(replay: bea.Replay, clock: bea.Clock) -> None:
    turn = replay.turn
    privacy = "" if turn.audience == bea.PUBLIC else " (private)"
    console = Console(highlight=False)
    console.print(_plain(f"Turn {turn.number}, {clock.local(turn.ts):%Y-%m-%d %H:%M}{privacy}", "bold"))
    console.print(_plain("\n".join(_heard(turn))))
    table = Table(box=box.ROUNDED, expand=True, show_footer=True)
    for label, take in (("Then", turn.then), ("Now", replay.now)):
        first_word = "" if take.first_word_seconds is None else f"first word {take.first_word_seconds:.1f} s, "
        footer = _plain(f"{first_word}${take.usd:.4f}", "not bold")
        table.add_column(_plain(f"{label}: {take.model}"), footer, ratio=1, overflow="fold")
    table.add_row(*(_plain("\n".join(in_words(take))) for take in (turn.then, replay.now)))
    console.print(table)
    if replay.caveat:
        console.print(_plain(replay.caveat))
    console.print()


def totals(replays: Sequence[bea.Replay]) -> Iterator[str]:
    thens = [replay.turn.then for replay in replays]
    nows = [replay.now for replay in replays]
    usd_then = sum(take.usd for take in thens)
    usd_now = sum(take.usd for take in nows)
    share = f", or {usd_now / usd_then:.2g} times as much" if usd_then and usd_now else ""
    yield f"On {_turns(len(replays))}: ${usd_now:.4f} now against ${usd_then:.4f} then{share}."
    yield f"First word (median): {_median_wait(nows)} now, {_median_wait(thens)} then."
    pairs = [(then, now) for then, now in zip(thens, nows, strict=True) if not (now.failure or now.is_unfinished)]
    counts = {
        "Silent now, where there was an answer": sum(
            has_answered(then) and not has_answered(now) for then, now in pairs
        ),
        "An answer now, where there was silence": sum(
            has_answered(now) and not has_answered(then) for then, now in pairs
        ),
        "Other tools": sum(
            _tools(then) != _tools(now) for then, now in zip(thens, nows, strict=True) if not now.failure
        ),
        "Ended at a call that has no result on record": sum(take.is_unfinished for take in nows),
        "Failed": sum(bool(take.failure) for take in nows),
    }
    for what, count in counts.items():
        if count:
            yield f"{what}: {_turns(count)}."


def _calls(take: bea.Take) -> list[dict[str, Any]]:
    return [{"name": call.name, "arguments": dict(call.arguments)} for call in take.calls]


def _figures(take: bea.Take) -> dict[str, Any]:
    return {
        "model": take.model,
        "first_word_seconds": None if take.first_word_seconds is None else round(take.first_word_seconds, 2),
        "usd": take.usd,
        "failure": take.failure,
        "unfinished": take.is_unfinished,
        "in_words": in_words(take),
    }


def _heard(turn: bea.PastTurn) -> list[str]:
    pressing = sorted(turn.lines, key=lambda line: -line.priority)[:_LINES_SHOWN]
    heard = []
    for line in sorted(pressing, key=lambda line: line.seq):
        words = " ".join(bea.clip(line.text, _LINE_TOKENS).split())
        heard.append(f"{line.author.name if line.author else 'Event'} in {line.conversation}: {words}")
    if len(turn.lines) > len(pressing):
        heard.append(f"…and {len(turn.lines) - len(pressing):,} more")
    return heard


def _tools(take: bea.Take) -> set[str]:
    return {call.name for call in skills_calls(take)}


def _median_wait(takes: Sequence[bea.Take]) -> str:
    waits = [take.first_word_seconds for take in takes if take.first_word_seconds is not None]
    return f"{statistics.median(waits):.1f} s" if waits else "not known"


def _turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count:,} turns"


def _plain(text: str, style: str = "") -> Text:
    """So that nobody's words are read as markup."""
    return Text(bea.printable(text), style)
