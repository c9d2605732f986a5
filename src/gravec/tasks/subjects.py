"""What is evaluated, and how it is made to give vectors for a graph."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.ids import no_shared_id

# A method, vectors made elsewhere, or a function that embeds the graph it is given.
type Subject = Estimator | Embedding | Callable[[Graph], Embedding]


def name_of(subject: Subject) -> str:
    if isinstance(subject, Estimator):
        return subject.method.name
    if isinstance(subject, Embedding):
        return subject.method or "vectors"
    return getattr(subject, "__name__", type(subject).__name__)


def embed(subject: Subject, graph: Graph, repeat: int = 0) -> Embedding:
    """The subject's vectors for this graph. An estimator is copied, and its seed advanced."""
    if isinstance(subject, Embedding):
        return subject
    if isinstance(subject, Estimator):
        estimator, graph = prepared(subject, graph, repeat)
        return estimator.fit(graph).embedding_
    embedding = subject(graph)
    if not isinstance(embedding, Embedding):
        raise InputError(
            f"{name_of(subject)} must return gravec.Embedding(ids, vectors), "
            f"not a {type(embedding).__name__}."
        )
    return embedding


def prepared(estimator: Estimator, graph: Graph, repeat: int) -> tuple[Estimator, Graph]:
    """A copy with its seed advanced, and the graph without signs if it cannot take them."""
    if isinstance(graph, Graph) and graph.signed and needs_no_signs(estimator):
        edges = graph.edge_list()
        assert edges.weights is not None
        graph = graph.with_edges(replace(edges, weights=abs(edges.weights)))
    return replace(estimator, seed=(estimator.seed + repeat) % 2**63), graph


def needs_no_signs(subject: Subject) -> bool:
    return isinstance(subject, Estimator) and not subject.method.takes("signs")


def in_order_of(graph: Graph, embedding: Embedding) -> tuple[Embedding, int]:
    """The embedding with the graph's rows, matched by id or its text; and how many it lacks."""
    embedding.require_finite()
    if embedding.ids is graph.ids or np.array_equal(embedding.ids, graph.ids):
        return embedding, 0
    rows = embedding.match_rows(graph.ids)
    if (missing := rows < 0).all():
        raise no_shared_id(embedding, graph)

    def reordered(array: Any) -> Any:
        array = array[rows]
        array[missing] = 0
        return array

    arrays = embedding.arrays | {name: reordered(a) for name, a in embedding.per_row.items()}
    vectors = reordered(embedding.vectors)
    flags = {name: reordered(flag) for name, flag in embedding.flags.items()}
    flags["untrained"] = embedding.untrained[rows] | missing
    facts = graph.node_facts()
    ordered = replace(
        embedding, ids=graph.ids, vectors=vectors, arrays=arrays, flags=flags, **facts
    )
    return ordered, int(missing.sum())
