"""Answers from a graph: missing links, labels, communities and outliers."""
