"""The arguments that commands share, and how results are printed."""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import gravec
from gravec.errors import ParameterError
from gravec.messages import note, table
from gravec.parameters import parse_value

if TYPE_CHECKING:
    from gravec.embedding import Embedding


def _set_quiet(quiet: bool) -> bool:
    gravec.set_quiet(quiet)
    return quiet


VectorsFile = Annotated[Path, Argument(metavar="VECTORS", help="A file of vectors.")]
Output = Annotated[
    Path,
    Option(
        "-o",
        "--output",
        help="Where to write: .parquet keeps everything; .csv, .tsv, .npz, .emb, .bin and "
        ".projector hold ids and vectors.",
    ),
]
MethodName = Annotated[str, Option("-m", "--method", help="A name from `gravec methods`.")]
Dim = Annotated[int | None, Option("-d", "--dim", help="The width of the vectors. [default: 128]")]
Preset = Annotated[str | None, Option(help="Named settings, such as paper.")]
Seed = Annotated[int | None, Option(help="Fixes every random choice. [default: 0]")]
Threads = Annotated[int | None, Option(help="How many to use. [default: every CPU]")]
RayAddress = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Run on this Ray cluster; auto finds a local one.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="A parameter; `gravec methods NAME` lists them."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", callback=_set_quiet, help="No notes or progress.")]


def keywords(settings: list[str] | None = None, **flags: Any) -> dict[str, Any]:
    """The values of ``--set`` and of the flags that were given, as Python keywords."""
    given = {name: value for name, value in flags.items() if value is not None}
    for setting in settings or ():
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not (name and equals):
            raise ParameterError(f"--set takes NAME=VALUE, such as p=0.5, not {setting!r}.")
        if re.search(r",\s*\w+=", text):
            raise ParameterError(f"Give each parameter a --set of its own, not {setting!r}.")
        name = name.replace("-", "_")
        if name in given:
            raise ParameterError(f"{name} is given twice.")
        given[name] = parse_value(text)
    return given


def option(name: str, kind: Any, *flags: str, **settings: Any) -> inspect.Parameter:
    """An option of a command, which is None unless it is given."""
    annotation = Annotated[kind | None, Option(*flags, show_default=False, **settings)]  # type: ignore[valid-type]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=None, annotation=annotation)


def declare(command: Callable[..., None], parameters: Sequence[inspect.Parameter]) -> None:
    """Let Typer find these parameters on a function that takes any keywords."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}


def check_output(output: Path, *inputs: Any) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    from gravec import io

    refuse_overwrite(output, *inputs)
    io.check_output(output)


def refuse_overwrite(output: Path, *inputs: Any) -> None:
    from gravec.io import folders

    if not (target := output.expanduser()).exists():
        return
    for given in (Path(name).expanduser() for name in inputs if name is not None):
        within = folders.inputs_in(given) if given.is_dir() else []
        if given.exists() and any(map(target.samefile, [given, *within])):
            raise ParameterError(f"{output} is an input. Choose another name for the output.")


def save(embedding: Embedding, output: Path) -> None:
    embedding.save(output)
    note(f"Wrote {len(embedding):,} vectors of {embedding.dim} dimensions to {output}.")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(table(header, rows))


def print_records(header: Sequence[str], rows: Iterable[Mapping[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(list(rows))
    else:
        print_table(header, [list(row.values()) for row in rows])
