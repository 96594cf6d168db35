"""`bea replay`."""

import json
import sys
from pathlib import Path

import click

import bea
from bea_evals.replay.turns import last_turns

_ASK_FROM_USD = 0.25
_PROMPT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("turn", required=False)
@click.option("--last", type=click.IntRange(1, 5000), metavar="N", help="The last N turns, or the N up to TURN.")
@click.option("--model", default="", metavar="PROVIDER:MODEL", help="Ask this model instead.")
@click.option("--soul", type=_PROMPT, help="Use this file in place of the soul that she had then.")
@click.option("--manual", type=_PROMPT, help="The same for her operating manual.")
@click.option("--keep", metavar="NAME", help="Ask no model, but write the turn as a scenario for `bea eval`.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first. It asks only at a terminal, from $0.25.")
@click.option("--json", "as_json", is_flag=True, help="Print an array of {turn, then, now, …}.")
@bea.with_host
async def replay(
    host: bea.Host,
    turn: str | None,
    last: int | None,
    model: str,
    soul: Path | None,
    manual: Path | None,
    keep: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Take past turns again, and show then and now. Nothing is delivered, and no tool runs.

    TURN is a number from `bea log --type turn`. Without one, it is her last turn.
    """
    from bea_evals.replay import keeping, report  # every `bea` command imports this module

    if keep is not None and last:
        raise click.UsageError("--keep writes one turn. Leave out --last.")
    replays = bea.Replays(host, model=model, soul=await _read(host, soul), manual=await _read(host, manual))
    turns = await _chosen(host, replays, turn, last or 1)
    if keep is not None:
        path = await keeping.keep(host, turns[-1], keep)
        click.echo(f"Wrote {path}. Read it, add what the answer must contain, and run `bea eval` on it.")
        return

    usd = await replays.estimate(turns)
    _tell(f"Turns to replay: {len(turns):,}, for about ${usd:.4f}. Ctrl-C stops, and shows the results so far.")
    if usd:
        host.check_budget(usd)
    if usd >= _ASK_FROM_USD and not yes and sys.stdin.isatty():
        click.confirm("Go on?", abort=True, err=True)
    results: list[bea.Replay] = []
    try:
        for each in turns:
            results.append(await replays.run(each))
            if as_json:
                _tell(f"[{len(results)}/{len(turns)}] Turn {each.number}. {results[-1].caveat}".strip())
            else:
                report.show(results[-1], host.clock)
    finally:
        if len(results) < len(turns):
            _tell(f"Stopped after {len(results):,} of {len(turns):,}.")
        if results and as_json:
            click.echo(json.dumps(list(map(report.as_record, results)), indent=2, ensure_ascii=False))
        elif results:
            click.echo("\n".join(report.totals(results)))
    if any(result.has_old_prompts for result in results):
        _tell("That was with the soul and manual of the time. To try today's, give their files as --soul and --manual.")


async def _read(host: bea.Host, path: Path | None) -> str | None:
    if path is None:
        return None
    text = await host.read_prompt(path, default="")
    if not text:
        raise bea.ConfigError(f"{path} is empty.")
    return text


async def _chosen(host: bea.Host, replays: bea.Replays, which: str | None, count: int) -> list[bea.PastTurn]:
    if which is not None:
        turn = await replays.find(which)
        return [*await last_turns(host, count - 1, before=turn.number), turn]
    turns = await last_turns(host, count)
    if not turns:
        raise bea.BeaError("There is no turn to replay: none has been taken, or their lines have been removed.")
    return turns


def _tell(text: str) -> None:
    click.echo(bea.printable(text), err=True)
