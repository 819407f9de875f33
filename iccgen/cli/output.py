"""What all commands print with."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

# Text from a file must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def show(text: str = "", *, err: bool = False) -> None:
    typer.echo(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text), err=err)


def show_error(error: object) -> None:
    show(f"error: {error}", err=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that names the step under way, beside a spinner on a terminal."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda step: status.update(Text(_CONTROL.sub("", step)))
