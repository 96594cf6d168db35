"""Asking the owner, or taking what the command line gave."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import attrs
import click

from bea._contract.settings import MASK
from bea._contract.text import printable
from bea._core.config.describe import SettingView
from bea._core.host.doctor import Finding


@attrs.frozen
class Interview:
    """It blocks while it waits, which holds up nothing: she is not running in this process."""

    given: Mapping[str, str]
    interactive: bool

    def choose(self, question: str, options: Mapping[str, str], default: str) -> str:
        if not self.interactive:
            return default
        click.secho(f"\n{question}", bold=True, err=True)
        numbered = {str(number): name for number, name in enumerate(options, start=1)}
        for number, name in numbered.items():
            click.echo(printable(f"  {number}. {name:<18} {options[name]}"), err=True)
        choice = click.Choice([*options, *numbered], case_sensitive=False)
        answer: str = click.prompt("Your choice", default, type=choice, show_choices=False, err=True)
        return numbered.get(answer, answer)

    def ask(self, setting: SettingView, default: Any = None, *, again: bool = False) -> dict[str, Any]:
        """The change to make, if there is one."""
        if setting.path in self.given and not again:
            return {setting.path: self.given[setting.path]}
        answer = setting.value if default is None else default
        if self.interactive:
            shown = ", ".join(answer) if isinstance(answer, list) else "" if answer is None else str(answer)
            question = f"{setting.help.rstrip('.')} ({setting.path.removeprefix('skills.')})"
            typed = click.prompt(question, shown, hide_input=setting.secret, show_default=bool(shown), err=True)
            answer = answer if typed == shown else typed.strip()
        if isinstance(setting.value, float):
            with suppress(ValueError):  # saving it says what is wrong
                answer = float(answer)
        return {} if answer in (setting.value, MASK) else {setting.path: answer}

    def confirm(self, question: str, *, default: bool) -> bool:
        return self.interactive and click.confirm(question, default, err=True)


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def passed(findings: Sequence[Finding]) -> bool:
    for finding in findings:
        say(f"  {finding.level}: {finding.text}")
    return all(finding.level != "fault" for finding in findings)
