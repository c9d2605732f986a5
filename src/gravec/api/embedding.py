"""``gravec.embed``."""

from typing import Any

from gravec.api.resolve import DEFAULT_METHOD, estimator_for, split_options
from gravec.embedding import Embedding
from gravec.estimator import Estimator
from gravec.io import read


def embed(graph: Any, method: str | Estimator = DEFAULT_METHOD, **options: Any) -> Embedding:
    """Vectors for the nodes of a graph.

    Parameters
    ----------
    graph
        A ``Graph``, or anything that ``gravec.read`` takes.
    method
        A name from ``gravec.methods()``, or a configured estimator, which is left unchanged.
    **options
        The method's parameters (``dim``, ``seed``, ``n_jobs``, ...), ``preset`` for named
        settings such as ``"paper"``, and the keywords of ``gravec.read``.
    """
    reading, params = split_options(options)
    estimator = estimator_for(method, **params)
    return estimator.fit(read(graph, **reading)).embedding_
