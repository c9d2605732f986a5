"""``gravec.info``."""

from typing import Any

import numpy as np

from gravec import memory, registry
from gravec.api.resolve import split_options
from gravec.engines.structure.hyperbolicity import tree_likeness
from gravec.graph import Collection, Graph
from gravec.io import read_any
from gravec.parameters import Count, check, check_names
from gravec.traits import ignored, unmet_need


def info(graph: Any, *, dim: Count | None = None, **reading: Any) -> dict[str, Any]:
    """How a graph was read, what it is like, and about what each method that suits it would cost.

    The costs are for default settings on two cores, quickest first. Other keywords go to
    ``gravec.read``.

    Examples
    --------
    >>> import gravec
    >>> gravec.info(gravec.datasets.karate())["graph"]["degree"]
    {'min': 1, 'median': 3.0, 'mean': 4.59, 'max': 17}
    """
    check(info, {"dim": dim}, "info")
    check_names(split_options(reading)[1], ["dim"], "info")
    if isinstance(graph := read_any(graph, **reading), Collection):
        return _about_collection(graph, dim)
    costs = [_cost(method, graph, dim) for method in registry.methods() if _suits(method, graph)]
    return {
        "reading": graph.reading,
        "notes": list(graph.notes),
        "graph": describe(graph),
        "methods": sorted(costs, key=lambda cost: (not cost["fits"], cost["seconds"])),
    }


def _about_collection(graphs: Collection, dim: int | None) -> dict[str, Any]:
    packed, labels = graphs.packed, graphs.labels
    facts = {
        "graphs": len(graphs),
        "nodes_per_graph": _summary(np.diff(graphs.offsets)),
        "nodes": packed.n_nodes,
        "edges": packed.n_edges,
        "node_labels": packed.types and packed.types.counts(),
        "edge_labels": packed.relations and packed.relations.counts(),
        "features": packed.features is not None and packed.features.shape[1],
        "labelled_graphs": int(graphs.labelled.sum()),
        "classes": labels
        and dict(zip(map(str, labels.classes), labels.matrix.sum(axis=0).tolist(), strict=True)),
        "numbers_to_predict": graphs.targets is not None and graphs.targets.shape[1],
        "attributes": list(graphs.attributes),
    }
    suited = (m for m in registry.methods() if m.rows == "graphs")
    costs = [_cost(m, packed, dim) for m in suited if graphs.labelled.any() or not m.needs]
    return {
        "reading": packed.reading,
        "notes": list(packed.notes),
        "graph": {name: fact for name, fact in facts.items() if fact},
        "methods": sorted(costs, key=lambda cost: cost["seconds"]),
    }


def describe(graph: Graph) -> dict[str, Any]:
    """What a graph is like."""
    return _shape(graph) | _extras(graph)


def _shape(graph: Graph) -> dict[str, Any]:
    matrix = graph.adjacency
    outward, inward = np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=graph.n_nodes)
    sizes = np.bincount(graph.components)
    facts: dict[str, Any] = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "directed": graph.directed,
        "weighted": graph.weighted,
        "components": len(sizes),
        "largest_component": int(sizes.max()),
        "isolated": int(graph.isolated.sum()),
        "self_loops": int(np.count_nonzero(matrix.diagonal())),
    }
    if graph.directed:
        facts["sinks"] = int(((outward == 0) & (inward > 0)).sum())
        facts |= {"out_degree": _summary(outward), "in_degree": _summary(inward)}
    else:
        facts["degree"] = _summary(outward)
    if graph.weighted:
        facts["weight"] = _summary(matrix.data)
    if likeness := tree_likeness(graph):
        facts["tree_likeness"] = likeness
    return facts


def _extras(graph: Graph) -> dict[str, Any]:
    """Only what this graph has."""
    labels, times = graph.labels, graph.times
    facts = {
        "signed": graph.signed,
        "bipartite": graph.bipartite,
        "node_types": graph.types and graph.types.counts(),
        "relations": graph.relations and graph.relations.counts(),
        "time": times is not None and len(times) and {"min": times.min(), "max": times.max()},
        "hyperedges": graph.hyperedges and len(graph.hyperedges.ids),
        "features": graph.features is not None and graph.features.shape[1],
        "classes": labels and len(labels.classes),
        "labelled_nodes": labels and int(np.count_nonzero(np.diff(labels.matrix.indptr))),
        "split": {part: int(mask.sum()) for part, mask in graph.split.items()},
        "attributes": list(graph.attributes),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _summary(values: np.ndarray) -> dict[str, float]:
    middle = {"median": float(np.median(values)), "mean": float(f"{values.mean():.3g}")}
    return {"min": values.min().item(), **middle, "max": values.max().item()}


def _suits(method: registry.Method, graph: Graph) -> bool:
    has_needs = method.rows != "graphs" and not unmet_need(method, graph)
    has_input = graph.adjacency.nnz or method.preserves == "features"
    return has_needs and bool(has_input) and (method.takes("signs") or not graph.signed)


def _cost(method: registry.Method, graph: Graph, dim: int | None) -> dict[str, Any]:
    size = graph.n_nodes, graph.adjacency.nnz, dim or method.dim
    needed = int(method.cost.usual_memory(*size))
    return {
        "name": method.name,
        "seconds": round(method.cost.seconds(*size, graph.weighted), 2),
        "bytes": needed,
        "fits": memory.fits(needed),
        "extra": method.extra,
        "ignores": ignored(method, graph),
    }
