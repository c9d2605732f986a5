"""Which reader an input goes to."""

from typing import Any

from gravec.graph import Graph
from gravec.io.edges import Source, build
from gravec.io.options import Log, Options
from gravec.io.tables.opening import table_of


def with_folder(data: Any, options: Options, log: Log) -> Options:
    return options


def graph_of(data: Any, options: Options, log: Log) -> Graph:
    if isinstance(data, Graph):
        return data
    return build(Source(table_of(data, "the edges", options, log)), options, log)
