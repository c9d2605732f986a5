"""Substructures of a graph: shortest paths, rings, triangles and Weisfeiler–Lehman colours."""
