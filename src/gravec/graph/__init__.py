"""The one graph type that every layer passes around."""

from gravec.graph.collection import Collection
from gravec.graph.core import Graph
from gravec.graph.parts import Categories, Edges, Hyperedges, Labels

__all__ = ["Categories", "Collection", "Edges", "Graph", "Hyperedges", "Labels"]
