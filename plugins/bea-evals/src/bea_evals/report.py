"""Showing results: a line as each ends, and then a table or JSON."""

import json
import statistics
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

import bea
from bea_evals.outcome import Cost, Result

_TRANSCRIPT_ROW_TOKENS = 400


def progress_line(result: Result, number: int, total: int) -> str:
    verdict = "FAIL" if result.failed else "pass"
    if result.skipped:
        verdict = "skip"
    line = f"[{number}/{total}] {verdict} {result.seconds:5.1f} s  {_title(result)}"
    return f"{line}: {result.reason}" if result.reason else line


def as_json(results: Sequence[Result]) -> str:
    return json.dumps([_record(result) for result in results], indent=2, ensure_ascii=False)


def as_text(results: Sequence[Result]) -> str:
    failures = [_failure(result) for result in results if result.failed]
    return "\n\n".join([*failures, "\n".join(_table(results)), "\n".join(_totals(results))])


def _title(result: Result) -> str:
    return f"{result.scenario.kind}: {result.scenario.name}"


def _record(result: Result) -> dict[str, Any]:
    first_word = result.outcome.first_word_seconds
    return {
        "name": result.scenario.name,
        "passed": None if result.skipped else not result.failed,
        "reason": result.reason,
        "kind": result.scenario.kind,
        "held_out": result.scenario.held_out,
        "skipped": result.skipped,
        "seconds": round(result.seconds, 2),
        "first_word_seconds": None if first_word is None else round(first_word, 2),
        **attrs.asdict(result.cost),
        "transcript": result.outcome.transcript,
    }


def _failure(result: Result) -> str:
    rows = "\n".join(bea.clip(row, _TRANSCRIPT_ROW_TOKENS) for row in result.outcome.transcript)
    return f"FAIL {_title(result)}\n{textwrap.indent(rows, '    ')}\n  Why: {result.reason}"


def _table(results: Sequence[Result]) -> Iterator[str]:
    kinds = sorted({result.scenario.kind for result in results})
    groups = [(kind, [result for result in results if result.scenario.kind == kind]) for kind in kinds]
    held_out = [result for result in results if result.scenario.held_out]
    if 0 < len(held_out) < len(results):
        groups.append(("(tuning)", [result for result in results if not result.scenario.held_out]))
        groups.append(("(held out)", held_out))
    groups.append(("All", list(results)))
    width = max(len("Kind"), *(len(label) for label, _ in groups))
    yield f"{'Kind':<{width}}  Passed  Played  Score  Skipped"
    for label, group in groups:
        skipped = sum(result.skipped for result in group)
        played = len(group) - skipped
        passed = played - sum(result.failed for result in group)
        score = f"{passed / played:.2f}" if played else "-"
        yield f"{label:<{width}}  {passed:>6}  {played:>6}  {score:>5}  {skipped or '':>7}".rstrip()


def _totals(results: Sequence[Result]) -> Iterator[str]:
    yield f"Time: {sum(result.seconds for result in results):.1f} s"
    waits = [result.outcome.first_word_seconds for result in results if result.outcome.first_word_seconds is not None]
    if waits:
        yield f"First word: {statistics.median(waits):.1f} s (median)"
    cost = sum((result.cost for result in results), Cost())
    tokens = f"{cost.input_tokens:,} in ({cost.cached_tokens:,} cached), {cost.output_tokens:,} out"
    yield f"Tokens: {tokens}; model calls: {cost.model_calls}"
    yield "Cost: unknown; set the model's price under budget.prices" if cost.usd is None else f"Cost: ${cost.usd:.4f}"
