"""Files and foreign objects to and from graphs and embeddings."""

from typing import Any

from gravec.errors import InputError
from gravec.graph import Graph


def read(data: Any) -> Graph:
    """The graph in ``data``."""
    if not isinstance(data, Graph):
        raise InputError(f"Cannot read a graph from a {type(data).__name__}.")
    return data
