"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from bea._contract.text import printable


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, numbers_from: int = 99) -> None:
    """The columns from `numbers_from` on are set to the right. rich is slow to import, so that waits until now."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place >= numbers_from else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:  # a file or a pipe has no width to wrap to
        console = Console(width=200)
    console.print(table)
