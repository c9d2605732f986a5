"""A graph as the objects of other libraries, each imported on use."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gravec.arrays import as_dense
from gravec.errors import import_extra

if TYPE_CHECKING:
    from gravec.graph.core import Graph


def to_networkx(graph: Graph) -> Any:
    import networkx as nx

    edges, ids = graph.edge_list(), graph.ids
    multi = edges.times is not None or edges.relations is not None
    result = getattr(nx, f"{'Multi' * multi}{'Di' * graph.directed}Graph")()
    about_nodes = {**graph.attributes, "type": graph.types} if graph.types else graph.attributes
    result.add_nodes_from(zip(ids.tolist(), _records(about_nodes, len(ids)), strict=True))
    about_edges = {"weight": edges.weights, "time": edges.times, "relation": edges.relations}
    ends = ids[edges.sources].tolist(), ids[edges.targets].tolist()
    result.add_edges_from(zip(*ends, _records(about_edges, len(edges)), strict=True))
    return result


def _records(columns: dict[str, Any], count: int) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, cells in columns.items():
        if cells is not None:
            cells = cells if isinstance(cells, np.ndarray) else cells.names[cells.codes]
            for record, cell in zip(records, cells.tolist(), strict=True):
                if cell is not None:
                    record[key] = cell
    return records


def to_pyg(graph: Graph) -> Any:
    pyg = import_extra("torch_geometric.data", "neural", "to_pyg")
    import torch

    edges = graph.edge_list() if graph.directed else graph.edge_list().mirrored()
    arrays = {
        "edge_index": np.stack([edges.sources, edges.targets]).astype(np.int64),
        "edge_weight": None if edges.weights is None else edges.weights.astype(np.float32),
        "edge_time": edges.times,
        "edge_type": edges.relations and edges.relations.codes.astype(np.int64),
        "edge_attr": as_dense(edges.features),
        "node_type": graph.types and graph.types.codes.astype(np.int64),
        "x": as_dense(graph.features),
        **{f"{part.replace('valid', 'val')}_mask": mask for part, mask in graph.split.items()},
    }
    if graph.labels is not None:
        matrix = graph.labels.matrix
        counts = np.diff(matrix.indptr)
        single = np.where(counts, matrix.argmax(axis=1), -1)
        arrays["y"] = matrix.toarray().astype(np.float32) if counts.max() > 1 else single
    tensors = {key: torch.tensor(array) for key, array in arrays.items() if array is not None}
    return pyg.Data(**tensors, num_nodes=graph.n_nodes, ids=graph.ids.tolist())
