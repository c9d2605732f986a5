"""The `gravec` command. Its modules import nothing heavy until a command runs."""

import atexit
import gc
import sys
import warnings
from typing import Annotated, Any

import typer

import gravec
from gravec.cli import (
    convert,
    embed,
    evaluate,
    info,
    methods,
    pictures,
    timeline,
    update,
    use,
    walks,
    whole,
)
from gravec.errors import GravecError, GravecWarning

COMMANDS = (
    embed.embed,
    info.info,
    evaluate.evaluate,
    evaluate.compare,
    evaluate.tune,
    use.similar,
    use.predict,
    use.pool,
    update.extend,
    update.refit,
    update.align,
    update.drift,
    timeline.timeline,
    whole.kernel,
    whole.distance,
    whole.nearest,
    whole.transform,
    pictures.report,
    pictures.plot,
    walks.walks,
    convert.convert,
    methods.methods,
)

# Importing and compiling make a million lasting objects, which Python's default of 2,000 would
# search for cycles over and over.
_OBJECTS_PER_COLLECTION = 200_000

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in COMMANDS:
    app.command(short_help=str(_command.__doc__).partition("\n")[0])(_command)


@app.callback(invoke_without_command=True)
def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Any graph in, vectors out. Try: gravec embed karate -o karate.parquet"""
    if version:
        print(f"gravec {gravec.__version__}")
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and no traceback."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(_skip_last_collection)
    with warnings.catch_warnings():
        warnings.simplefilter("default", GravecWarning)
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="gravec", obj=sys.argv[1:] if arguments is None else arguments)
        except (GravecError, OSError, MemoryError) as error:
            print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
            sys.exit(1)


def _skip_last_collection() -> None:
    """Collecting Numba's objects takes longer than a small job. Triton would report a leak."""
    if "triton" not in sys.modules:
        gc.freeze()


def _show_warning(message: Any, *where: Any, **more: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
