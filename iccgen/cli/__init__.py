"""The command line: the only place that prints.

Each module of `commands` holds one function of its own name. They import the library inside that
function, so that `--help` does not wait for numpy.
"""

import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from iccgen import __version__
from iccgen.cli import commands
from iccgen.cli.output import show_error
from iccgen.errors import IccgenError

REFUSED = 2  # as for a wrong call; 1 is left for a profile that fails its check


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside ours
    try:
        application(*sys.argv[1:2])()
    except IccgenError as error:
        show_error(error)
        raise SystemExit(REFUSED) from None
    finally:
        gc.freeze()  # nor is there any to look for at exit


def application(wanted: str = "") -> typer.Typer:
    """With every command, or to save time with only the wanted one."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        module = import_module(f"{commands.__name__}.{name}")
        app.command(context_settings=getattr(module, "CONTEXT", None))(getattr(module, name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"iccgen {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn a measured printer chart into an ICC profile."""
