"""The one graph type that every layer passes around."""

from gravec.graph.core import Graph
from gravec.graph.parts import Categories, Edges, Hyperedges, Labels

__all__ = ["Categories", "Edges", "Graph", "Hyperedges", "Labels"]
