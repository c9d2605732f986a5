"""The one graph type that every layer passes around."""

from gravec.graph.core import Graph, Labels

__all__ = ["Graph", "Labels"]
