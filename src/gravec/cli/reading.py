"""The graph argument and the reading options, which every command that takes a graph has."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import gravec
from gravec.cli.common import declare, option
from gravec.errors import ParameterError

if TYPE_CHECKING:
    from gravec.graph import Graph

GraphFile = Annotated[
    str,
    Argument(metavar="GRAPH", help="A file, - for stdin, or a built-in graph such as karate."),
]

_COLUMN = "COLUMN"
# Each of ``read``'s keywords: its type, what stands for its value in the help, and the help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "directed": (bool, None, "Whether edges have a direction. [default: as the file says, or no]"),
    "source": (str, _COLUMN, "Where edges start: a name, or a position from 0."),
    "target": (str, _COLUMN, "Where edges end."),
    "weight": (str, _COLUMN, "The edges' strengths."),
    "time": (str, _COLUMN, "The edges' times."),
    "relation": (str, _COLUMN, "The edges' kinds."),
    "edge_features": (list[str], _COLUMN, "A feature of the edges. Repeat it for more."),
    "where": (str, "CONDITION", 'Keep only some edges, as in "score >= 700".'),
    "merge": (str, "RULE", "How the weights of repeated edges combine."),
    "bipartite": (bool, None, "Whether sources and targets are different kinds of node."),
    "nodes": (str, "FILE", "Nodes, with their types and attributes."),
    "features": (str, "FILE", "Node features, or the name of a node attribute."),
    "labels": (str, "FILE", "Node labels, or the name of a node attribute."),
    "split": (str, "FILE", "Which nodes are for training, validation and test."),
    "graph_id": (str, _COLUMN, "For a collection: which graph each row belongs to."),
    "smiles": (str, _COLUMN, "For a collection: the molecules."),
    "node_labels": (str, "NAME", "For a collection: the attribute that labels nodes."),
    "skip_invalid": (bool, None, "For a collection: leave out the molecules that are not valid."),
    "largest_component": (bool, None, "Keep only the largest connected component."),
    "knn": (int, "K", "Link each row of a feature table to its K nearest."),
    "knn_metric": (str, "NAME", "euclidean or cosine."),
    "format": (str, "NAME", "The file's format, where its name does not give it."),
    "header": (bool, None, "Whether the first row names the columns."),
    "delimiter": (str, "CHARACTER", "What separates the columns."),
    "encoding": (str, "NAME", "The text's encoding."),
    "decimal": (str, "CHARACTER", "The decimal mark, . or ,"),
    "day_first": (bool, None, "Whether 01/02 is the first of February."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
}
_IGNORABLE = ("weight", "time", "relation")
_SIDE_FILES = ("nodes", "features", "labels", "split")


@dataclass(frozen=True)
class Reader:
    """The reading options that a command was given."""

    options: dict[str, Any]

    @property
    def side_files(self) -> list[str]:
        return [self.options[name] for name in _SIDE_FILES if name in self.options]

    def source(self, name: str) -> Any:
        """What ``gravec.read`` takes for this argument. A file wins over a built-in graph."""
        built_in = gravec.datasets.BUILT_IN
        return built_in[name]() if name in built_in and not Path(name).exists() else name

    def __call__(self, name: str) -> Graph:
        return gravec.read(self.graph_or_collection(name))

    def graph_or_collection(self, name: str, *methods: Any) -> Any:
        """The graph, or the collection if the input or one of the methods calls for that."""
        from gravec.api.resolve import read_for

        return read_for(self.source(name), self.options, *methods)


def reads_graph(command: Callable[..., None]) -> Callable[..., None]:
    """Put the reading options in the place of a command's first parameter, a ``Reader``."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = {name: value for name in _OPTIONS if (value := given.pop(name)) is not None}
        for name in _IGNORABLE:
            if given.pop(f"no_{name}"):
                if name in options:
                    raise ParameterError(f"Give --{name} or --no-{name}, not both.")
                options[name] = False
        command(Reader(options), **given)

    parameters = list(inspect.signature(command).parameters.values())[1:]
    for name, (kind, metavar, text) in _OPTIONS.items():
        parameters.append(option(name, kind, metavar=metavar, help=text))
        if name in _IGNORABLE:
            parameters.append(option(f"no_{name}", bool, f"--no-{name}", help="Ignore them."))
    declare(run, parameters)
    return run
