"""The base of the networks that learn a vector per graph from the graphs' labels."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.engines.neural.adam import Adam
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.features import dropout
from gravec.engines.neural.heads import GraphHead, predictions
from gravec.engines.neural.operators import ties_of
from gravec.engines.neural.packs import Pack, as_read, in_batches, reader_for
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.storing import load_weights, stored_reader, stored_weights
from gravec.engines.neural.tensors import tensor, to_numpy
from gravec.engines.whole.batch import Batch
from gravec.errors import InputError
from gravec.graph import Collection
from gravec.parameters import Count, Positive, Rate
from gravec.recipes.trained import Neural
from gravec.recipes.whole.base import WholeGraph, holding

_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 500, 10, 100
_FEWEST_TO_VALIDATE, _BATCH_SIZE = 300, 64


class GraphNetwork(WholeGraph, Neural):
    """A module from a ``Pack`` to a row per graph, trained through a linear head.

    A node is described by its label, its degree and its features. Graphs with no label get a
    vector and teach nothing. With 300 labels or more, a tenth of them picks the best epoch. The
    learning rate falls to zero along a cosine.

    Parameters
    ----------
    hidden, layers
        The width of the inner layers, and their number.
    dropout
        The share of a graph's vector that training drops before the head.
    batch_size
        Graphs in a step. None means 64.
    """

    # Whether a step's memory grows with the square of its largest graph.
    pads_pairs: ClassVar[bool] = False

    hidden: Count = 32
    layers: Count = 3
    dropout: Rate = 0.5
    batch_size: Count | None = None
    learning_rate: Positive = 0.005

    @abstractmethod
    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        """A module that maps a ``Pack`` to ``dim`` columns. Its ``penalty``, if it has one, is
        added to the loss."""

    def _graph_inputs(self, graphs: Collection, reader: Reader) -> Inputs:
        packed = as_read(graphs.packed, reader)
        (ties := ties_of(packed)).sort_indices()
        reads = self._takes("relations") and (reader.relations or reader.edge_columns)
        described = reader.edge_features(packed, ties) if reads else None
        return Inputs(reader.features(packed, 0), ties, ties, self.device, described)

    def _everything(self, graphs: Collection, reader: Reader) -> Pack:
        """All the graphs that have nodes, from which each step takes some."""
        inputs = self._graph_inputs(graphs, reader)
        structure = Batch.of(replace(graphs, packed=replace(graphs.packed, adjacency=inputs.ties)))
        return Pack(inputs, structure, np.flatnonzero(structure.sizes))

    def _takes(self, trait: Any) -> bool:
        return trait == "types" or (trait not in ("weights", "direction") and super()._takes(trait))

    def _embed_graphs(self, graphs: Collection) -> Embedding:
        sizes, rng = np.diff(graphs.offsets), np.random.default_rng(self.seed)
        if not len(known := rng.permutation(np.flatnonzero(graphs.labelled & (sizes > 0)))):
            raise InputError(
                f"{self.method.name} learns from the graphs' labels; pass `labels=` (--labels). "
                "auto, graph2vec and the kernels need none."
            )
        held, train = np.split(known, [len(known) // 10 * (len(known) >= _FEWEST_TO_VALIDATE)])
        reader, mean_size = reader_for(graphs.packed), math.ceil(sizes.mean())
        every, outcome = self._everything(graphs, reader), GraphHead(graphs, self.dim)
        model = nn.ModuleList([self._pooler(reader, mean_size), outcome]).to(self.device)
        most = self.batch_size or _BATCH_SIZE
        steps = len([*in_batches(train, sizes, most, self.pads_pairs)])
        epochs = self.epochs or min(max(_STEPS // steps, _FEWEST_EPOCHS), _MOST_EPOCHS)
        optimizer = Adam(model.parameters(), self.learning_rate, self.weight_decay)

        def losses(epoch: int) -> Iterator[Tensor]:
            rate = self.learning_rate * (1 + math.cos(math.pi * epoch / epochs)) / 2
            optimizer.param_groups[0]["lr"] = rate
            for rows in in_batches(train, sizes, most, self.pads_pairs, rng):
                vectors = dropout(model[0](replace(every, graphs=rows)), self.dropout)
                # Each graph weighs the same, though large ones come in small batches.
                loss = outcome(vectors, rows) * (len(rows) * steps / len(train))
                yield loss + getattr(model[0], "penalty", 0)

        def validate() -> float:
            vectors = self._encoded(model[0], replace(every, graphs=held))[held]
            return -float(outcome(tensor(vectors, self.device), held))

        info = self._train(
            model,
            losses,
            epochs,
            validate=validate if len(held) else None,
            optimizers=[optimizer],
            patience=max(self.patience // steps, min(self.patience, 10)),
        )
        info |= {"mean_size": mean_size, "classes": outcome.classes}
        info["predicts"] = "one" if outcome.classes else "amount"
        state = {
            "encoder": stored_weights(model[0], reader, self.seed),
            "head": outcome.linear_map(),
        }
        vectors = self._encoded(model[0], every)
        flags = {"supervised": graphs.labelled}
        return holding(graphs, vectors, state, scorer="euclidean", flags=flags, info=info)

    def _vectors(self, graphs: Collection, fitted: Embedding) -> Array:
        if not graphs.packed.n_nodes:
            return np.zeros((len(graphs), 0))
        reader = stored_reader(fitted)[0]
        module = load_weights(self._pooler(reader, fitted.info["mean_size"]), fitted)
        return self._encoded(module.to(self.device).eval(), self._everything(graphs, reader))

    def _encoded(self, module: nn.Module, pack: Pack) -> Array:
        """A row for every graph of the collection, of zeros for those not in the pack."""
        vectors = np.zeros((len(pack.structure), self.dim), np.float32)
        with torch.no_grad():
            for some in in_batches(
                pack.graphs, pack.structure.sizes, 2 * _BATCH_SIZE, self.pads_pairs
            ):
                vectors[some] = to_numpy(module(replace(pack, graphs=some)))
        return vectors

    def predict(self, graph: Any) -> Array:
        """What the trained head says of each graph: its class, or its number or numbers."""
        vectors, fitted = self.transform(graph), self._fitted()
        kind, classes = fitted.info["predicts"], np.array(fitted.info["classes"])
        return predictions(vectors, fitted.arrays["head"], kind, classes)
