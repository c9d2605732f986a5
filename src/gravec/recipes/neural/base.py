"""The base of the networks that map a graph's features and edges to vectors."""

import copy
import math
from abc import abstractmethod
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import torch
from torch import nn

from gravec import memory
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines.neural import batchers, operators
from gravec.engines.neural.adam import Adam
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.heads import predictions
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.operators import ties_of
from gravec.engines.neural.plugin import Plugged
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.self_supervised import SELF_SUPERVISED
from gravec.engines.neural.storing import load_weights, stored_reader, stored_weights
from gravec.engines.neural.supervision import Supervised, label_rows
from gravec.engines.neural.tensors import to_numpy
from gravec.errors import InputError, ParameterError
from gravec.graph import Graph
from gravec.io import read
from gravec.kernels.device import require_device
from gravec.messages import note
from gravec.parameters import Count, NonNegative, Rate, Rule
from gravec.recipes.trained import Neural, check_heads

Batches = Literal["auto", "full", "neighbours", "fastgcn", "cluster-gcn", "graphsaint"]
_OBJECTIVES = ("auto", "labels", *SELF_SUPERVISED)
ObjectiveName = Annotated[str, Rule(" or ".join(map(repr, _OBJECTIVES)), _OBJECTIVES.__contains__)]

# Past this, mini-batches are also quicker. A fixed figure keeps a seed's result off the machine.
_LARGEST_FULL_BATCH = 2**30
# What the papers share for cora and citeseer.
CITATION_SETTINGS = {"row_norm": 1, "weight_decay": 5e-4}


class Network(Neural):
    """An encoder, an objective and a batcher. A recipe writes ``_encoder``.

    Parameters
    ----------
    hidden, layers, dropout
        The width of the inner layers, the number of rounds of messages, and the share of units
        that training drops.
    objective
        ``"labels"``, or one that needs none. ``"auto"`` trains on labels if the graph has a
        split with a train part, or under ``task="node"``. Test labels are never read.
    batches, batch_size, fan_outs
        ``"auto"`` takes the full graph while a step needs under 1 GB, or half of a GPU's memory.
        ``fan_outs`` is how many neighbours a node draws, from the last layer back.
    weight_decay
        It holds for up to 200 training labels, falls in proportion past that, and is off without.
    row_norm
        Rows of sparse features get length 1 (2), or sum to 1 (1) as in most papers.
    encoder
        A ``torch.nn.Module`` of your own in place of the method's, called as
        ``encoder(x, edge_index)``. It is copied, and never changed.
    """

    self_supervised: ClassVar[str] = "neighbours"
    mini_batches: ClassVar[Batches] = "cluster-gcn"
    # Whether the encoder takes a list of matrices, each with fewer rows than columns.
    layered: ClassVar[bool] = False
    # How many tables of ``hidden`` columns a layer keeps for its gradient, per node and per entry.
    tables: ClassVar[tuple[float, float]] = (5, 0)

    weight_decay: NonNegative = 3e-3
    hidden: Count = 64
    layers: Count = 2
    dropout: Rate = 0.5
    objective: ObjectiveName = "auto"
    batches: Batches = "auto"
    batch_size: Count | None = None
    fan_outs: tuple[Count, ...] = (10, 25)
    row_norm: Literal[1, 2] = 2
    encoder: Any = None

    @abstractmethod
    def _encoder(self, reader: Reader) -> nn.Module:
        """A module that maps ``(x, links)`` to ``dim`` columns. ``x`` has ``reader.width``."""

    def _operator(self, ties: Any) -> Any:
        """The matrix behind ``links``, from the symmetric adjacency."""
        return operators.convolution(ties)

    def _reader(self, graph: Graph) -> tuple[Reader, Any]:
        return Reader.fit(graph, self.seed, self.row_norm)

    def _inputs(self, graph: Graph, reader: Reader, features: Any) -> Inputs:
        ties = ties_of(graph)
        operator = ties if self.encoder is not None else self._operator(ties)
        operator.sort_indices()
        described = reader.edge_features(graph, operator) if self._reads_edges(reader) else None
        return Inputs(features, operator, ties, self.device, described)

    def _reads_edges(self, reader: Reader) -> bool:
        """Whether ``links.features`` is filled, with ``reader.edge_width`` columns."""
        described = len(reader.relations) > 1 or reader.edge_columns > 0
        return described and self.method.takes("edge-features")

    def _objective(self, graph: Graph, rng: np.random.Generator) -> Objective:
        if self._supervised(graph):
            return Supervised(self.dim, rng, *label_rows(graph, self.seed))
        if graph.labels is not None and self.objective == "auto":
            note(f"{self.method.name} does not read the labels; objective='labels' trains on them.")
        name = self.self_supervised if self.objective == "auto" else self.objective
        return SELF_SUPERVISED[name](self.dim, rng)

    def _supervised(self, graph: Graph) -> bool:
        split = graph.labels is not None and "train" in graph.split
        return self.objective == "labels" or (self.objective == "auto" and split)

    def _optimizer(self, encoder: nn.Module, objective: Objective) -> Any:
        if isinstance(objective, Supervised):
            return Adam(objective.groups(encoder, self.weight_decay), self.learning_rate)
        # Weight decay guards a few labels from a large network. Without labels it only erases.
        decay = 0 if self.method.takes("labels") else self.weight_decay
        parameters = nn.ModuleList([encoder, objective]).parameters()
        return Adam(parameters, self.learning_rate, decay)

    def check_params(self) -> None:
        super().check_params()
        if not isinstance(self.encoder, nn.Module | str | None):
            raise ParameterError(f"encoder must be a torch.nn.Module, not {self.encoder!r}.")
        if self.batches == "fastgcn" and not self._samples_layers():
            raise ParameterError("batches='fastgcn' suits gcn alone. Try 'neighbours'.")

    def _samples_layers(self) -> bool:
        return False

    def for_task(self, task: str) -> Self:
        """On labels for the task ``"node"``, and without them for any other."""
        if self.objective != "auto" or not self.method.takes("labels"):
            return self
        return replace(self, objective="labels" if task == "node" else self.self_supervised)

    def memory(self, graph: Graph) -> float:
        # After mini-batches the whole graph passes once, with a layer's tables for all its edges.
        inference = self._step_bytes(graph) / (2 * self.layers + 1)
        inference += 2.5 * self.tables[1] * self.hidden * graph.adjacency.nnz
        return super().memory(graph) + (self._step_bytes(graph) if self._full(graph) else inference)

    def _step_bytes(self, graph: Graph) -> float:
        per_node, per_entry = self.tables
        cells = per_node * graph.n_nodes + per_entry * graph.adjacency.nnz
        return 4 * (cells * self.hidden * self.layers + 10 * graph.n_nodes * self.dim)

    def _full(self, graph: Graph) -> bool:
        if self.batches != "auto":
            return self.batches == "full"
        if self.device != "cpu":
            return self._step_bytes(graph) < torch.cuda.mem_get_info(self.device)[1] / 2
        return self._step_bytes(graph) < _LARGEST_FULL_BATCH and memory.fits(
            self._step_bytes(graph)
        )

    def _batcher(self, graph: Graph, inputs: Inputs, rng: np.random.Generator) -> batchers.Batcher:
        if self._full(graph):
            return batchers.Full(inputs, len(inputs), rng)
        kind = self.mini_batches if self.batches == "auto" else self.batches
        if self.batches == "auto":
            note(f"{self.method.name} trains in mini-batches here: batches={kind!r}.")
        if kind in ("cluster-gcn", "graphsaint"):
            batcher = batchers.Clusters if kind == "cluster-gcn" else batchers.Saint
            return batcher(inputs, self.batch_size or batchers.SUBGRAPH_SIZE, rng)
        if kind == "fastgcn":
            return batchers.Layers(inputs, self.batch_size or 512, rng, self.layers)
        layered = self.layered and self.encoder is None
        fan_outs = (*self.fan_outs, *self.fan_outs[-1:] * self.layers)[: self.layers]
        fan_outs = fan_outs if layered else tuple(self.fan_outs)
        return batchers.Neighbours(inputs, self.batch_size or 512, rng, fan_outs, layered)

    def _embed(self, graph: Graph, start: Embedding | None = None) -> Embedding:
        rng = np.random.default_rng(self.seed)
        objective = self._objective(graph, rng).to(self.device)
        if start is None:
            reader, features = self._reader(graph)
            inputs = self._inputs(graph, reader, features)
            encoder = self._built(reader, inputs)
        else:
            reader, inputs, encoder = self._restored(start, graph)
        batcher = self._batcher(graph, inputs, rng)
        steps = batcher.steps(objective.targets(inputs))
        # A small batch teaches less than the full graph, and costs less too.
        epochs = math.ceil(objective.steps * min(steps, 4) / steps)
        info = self._train(
            nn.ModuleList([encoder, objective]),
            lambda epoch: objective.losses(encoder, batcher),
            epochs,
            validate=(lambda: objective.validation(encoder, inputs))
            if objective.validates
            else None,
            optimizers=[self._optimizer(encoder, objective)],
            patience=max(self.patience // steps, min(self.patience, 3)),
        )
        seed = self.seed if start is None else stored_reader(start)[1]
        arrays = {"encoder": stored_weights(encoder, reader, seed)}
        flags = {}
        if isinstance(objective, Supervised):
            arrays |= {"head": objective.linear_map(), "classes": objective.classes}
            flags, info["predicts"] = {"supervised": objective.seen()}, objective.kind
        if start is not None and "supervised" in start.flags:
            # The weights remember the labels of the first fit, if it was on these same nodes.
            rows = start.match_rows(graph.ids)
            if len(start) == graph.n_nodes and (rows >= 0).all():
                flags = {
                    "supervised": start.flags["supervised"][rows] | flags.get("supervised", False)
                }
        result = self._encode(encoder, inputs, graph, objective.scorer)
        arrays, shared = result.arrays | arrays, (*result.shared, *arrays)
        return replace(result, arrays=arrays, shared=shared, flags=flags, info=info)

    def _encode(self, encoder: nn.Module, inputs: Inputs, graph: Graph, scorer: str) -> Embedding:
        """The trained encoder's output for a whole graph."""
        with torch.no_grad():
            return Embedding(graph.ids, to_numpy(inputs.whole.encode(encoder)), scorer=scorer)

    def _built(self, reader: Reader, inputs: Inputs) -> nn.Module:
        if self.encoder is None:
            return self._encoder(reader).to(self.device)
        if isinstance(self.encoder, str):
            raise ParameterError(
                "This model was trained with an encoder of your own, and a file holds no code. "
                "Give the module again: gravec.load_model(path, encoder=module)."
            )
        return Plugged(copy.deepcopy(self.encoder).to(self.device), inputs, self.dim)

    def _restored(self, source: Embedding, graph: Graph) -> tuple[Reader, Inputs, nn.Module]:
        reader, seed = stored_reader(source)
        inputs = self._inputs(graph, reader, reader.features(graph, seed))
        return reader, inputs, load_weights(self._built(reader, inputs), source).eval()

    def _widths(self, inputs: int) -> list[tuple[int, int]]:
        """What goes into and out of each of ``layers``, from ``inputs`` to ``dim``."""
        return list(pairwise([inputs, *[self.hidden] * (self.layers - 1), self.dim]))

    def apply(self, source: Embedding, graph: Any) -> Embedding | None:
        if "encoder" not in source.arrays:
            return None
        require_device(self.device)
        graph = self._adapt(read(graph))
        with self._running():
            _, inputs, encoder = self._restored(source, graph)
            result = self._encode(encoder, inputs, graph, source.scorer)
        return self._finish(result, graph)

    def transform(self, graph: Any) -> Array:
        """Vectors for the nodes of any graph with the same features, in the order of its ids."""
        result = self.apply(self._fitted(), graph)
        assert result is not None
        return result.vectors

    def predict(self, graph: Any) -> Array:
        """What the trained head says of each node: its class, a list of classes, or an amount."""
        arrays, kind = self._fitted().arrays, self._fitted().info.get("predicts")
        if kind is None:
            raise InputError("This model was not trained on labels. Fit with objective='labels'.")
        vectors = self._head_input(self.transform(graph))
        return predictions(vectors, arrays["head"], kind, arrays["classes"])

    def _head_input(self, vectors: Array) -> Array:
        """The encoder's output, from what ``_encode`` made of it."""
        return vectors

    def fine_tune(self, graph: Any, **params: Any) -> Self:
        """A new model whose encoder starts from this one's, with a new head and these changes."""
        start, model = self._fitted(), replace(self).set_params(**params)
        return model._fit(graph, lambda adapted: model._embed(adapted, start))


class Headed(Network):
    """A network whose hidden layers are ``heads`` equal parts."""

    heads: Count = 8

    def check_params(self) -> None:
        super().check_params()
        check_heads(self)
