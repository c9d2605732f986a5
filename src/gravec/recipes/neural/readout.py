"""Networks for nodes that also embed whole graphs, by reading their nodes out."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor, nn
from torch_geometric.nn import Set2Set

from gravec.arrays import Array
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.layer_sums import LayerSums
from gravec.engines.neural.layers import Norm
from gravec.engines.neural.packs import Pack, as_read
from gravec.engines.neural.reader import Reader
from gravec.engines.whole.batch import Batch
from gravec.engines.whole.surroundings import positions
from gravec.errors import ParameterError
from gravec.estimator import Estimator
from gravec.graph import Collection
from gravec.io import read_any
from gravec.parameters import Positive
from gravec.recipes.neural.base import Network
from gravec.recipes.whole.network import GraphNetwork

Pooling = Literal["layers", "gated", "set2set", "mean"]

_FOR_NODES = ("batches", "fan_outs", "encoder")


class _Pooled(nn.Module):
    def __init__(self, net: Readout, reader: Reader) -> None:
        super().__init__()
        self.kind, self.width = net.readout, (width := net.hidden)
        self.fused: LayerSums | None = None
        self.encoder = replace(net, dim=width, dropout=0)._encoder(reader)
        if self.kind == "set2set":
            self.gather = Set2Set(width, processing_steps=3)
        elif self.kind == "gated":
            self.gather = nn.Linear(width + reader.width, 2 * width)
        wide = {"layers": reader.width + net.layers * width, "set2set": 2 * width}.get(
            self.kind, width
        )
        self.last = nn.Sequential(Norm(wide), nn.Linear(wide, net.dim))

    def pooled(self, pack: Pack) -> Tensor:
        if self.kind == "layers" and LayerSums.suits(pack, self.width):
            if self.fused is None or self.fused.inputs is not pack.inputs:
                self.fused = LayerSums(pack)
            return self.fused(self.encoder.layers, pack)
        x = pack.batch.x
        if self.kind == "layers":
            states = (state.relu() for state in self.encoder.states(x, pack.batch.links))
            return torch.cat([*map(pack.sum, (x, *states))], 1)
        nodes = pack.batch.encode(self.encoder)
        if self.kind == "gated":
            gate, value = self.gather(torch.cat([nodes, x], 1)).chunk(2, 1)
            return pack.sum(gate.sigmoid() * value.tanh())
        return self.gather(nodes, pack.owner) if self.kind == "set2set" else pack.mean(nodes)

    def forward(self, pack: Pack) -> Tensor:
        return self.last(self.pooled(pack))


class Readout(Network, GraphNetwork):
    """A network that gives a row per node of a graph, or a row per graph of a collection.

    On a collection its nodes have ``hidden`` columns, ``readout`` pools them as its paper does,
    and a normalised linear map gives ``dim`` columns. Training is that of ``GraphNetwork``.
    """

    readout: ClassVar[Pooling] = "mean"

    learning_rate: Positive = 0.01  # The two bases differ.

    def fit(self, graph: Any, y: Any = None) -> Self:
        if not isinstance(loaded := read_any(graph), Collection):
            return Estimator.fit(self, loaded)
        unused = [name for name in _FOR_NODES if getattr(self, name) != getattr(Network, name)]
        if unused := unused + ["objective"] * (self.objective not in ("auto", "labels")):
            raise ParameterError(f"{self.method.name}: {unused[0]} cannot apply to a collection.")
        return super().fit(loaded, y)

    def transform(self, graph: Any) -> Array:
        """Vectors for the nodes of a graph or, after a fit on a collection, for graphs."""
        return self._as_fitted().transform(self, graph)

    def predict(self, graph: Any) -> Array:
        """What the trained head says of each node or, after a fit on a collection, each graph."""
        return self._as_fitted().predict(self, graph)

    def _as_fitted(self) -> Any:
        return GraphNetwork if self._fitted().info.get("rows") == "graphs" else Network

    def _pooler(self, reader: Reader, mean_size: int) -> nn.Module:
        return _Pooled(self, reader)

    def _graph_inputs(self, graphs: Collection, reader: Reader) -> Inputs:
        packed = as_read(graphs.packed, reader)
        inputs = Network._inputs(self, packed, reader, reader.features(packed, 0))
        count = getattr(self, "positions", 0)
        return replace(inputs, extra=positions(Batch.of(graphs), count)) if count else inputs
