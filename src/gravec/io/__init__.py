"""Files and foreign objects to and from graphs and embeddings."""

from typing import Any

from gravec.errors import InputError
from gravec.graph import Graph
from gravec.io.output import atomic, check_writable
from gravec.io.vectors import check_output, load, save
from gravec.io.vectors.parquet import to_table

__all__ = ["atomic", "check_output", "check_writable", "load", "read", "save", "to_table"]


def read(data: Any) -> Graph:
    """The graph in ``data``."""
    if not isinstance(data, Graph):
        raise InputError(f"Cannot read a graph from a {type(data).__name__}.")
    return data
