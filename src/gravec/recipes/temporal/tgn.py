"""TGN."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gravec.embedding import Embedding
from gravec.engines.neural.adam import Adam
from gravec.engines.neural.tensors import tensor, to_numpy
from gravec.engines.temporal.forecast import Examples, epochs_for, forecast, possible_targets
from gravec.engines.temporal.memory import Memory, MemoryNetwork
from gravec.errors import InputError
from gravec.graph import Graph
from gravec.graph.parts import Edges
from gravec.io import read
from gravec.messages import warn
from gravec.parameters import Count, Positive, Rate, check
from gravec.recipes.trained import Neural

_STEPS, _NODES_AT_ONCE = 1200, 4096
# A node's own vector gets a step only when the node takes part, so its steps are longer.
_IDENTITY_RATE = 3


class TGN(Neural):
    """A memory for each node, updated event by event, and attention over its latest partners.

    It learns to tell each batch of events from random ones, knowing only strictly earlier
    events. The vectors are those after the last event, and score who will meet next. Pick it for
    a stream of interactions, above all one with features, or to follow new events with no
    training: see ``replay``.

    An epoch takes O(events · neighbours · dim²) time. Memory is O(nodes · dim + events).

    Rossi, Chamberlain, Frasca, Eynard, Monti and Bronstein, "Temporal graph networks for deep
    learning on dynamic graphs", 2020. This is its TGN-attn: last message, GRU, one layer.

    Departures: pairs are scored by an inner product and not by a network, so that saved vectors
    score and search with no PyTorch. For that, each node has a learned vector beside its memory,
    and the attention has a skip connection. All events of a batch are predicted from its start,
    against 64 shared negatives. The frequencies of the time encoding are fixed. Messages and
    neighbours say who sent the event. Each feature is scaled to a largest size of 1. Without
    direction, the loss centres each batch's scores.

    Parameters
    ----------
    epochs
        By default, enough for 1,200 steps: two at least and 50 at most.
    neighbours
        How many of a node's latest events it attends to.
    batch_size
        Events between two updates of the memory.

    Examples
    --------
    >>> import gravec
    >>> gravec.TGN(dim=16, epochs=1).fit(gravec.datasets.messages()).embedding_
    Embedding(90 x 16, tgn)
    """

    learning_rate: Positive = 0.001
    neighbours: Count = 10
    batch_size: Count = 200
    dropout: Rate = 0.2

    def _embed(self, graph: Graph) -> Embedding:
        network = MemoryNetwork(graph, self.dim, self.dropout).to(self.device)
        memory = Memory(network, graph, self.neighbours)
        events, candidates = memory.events, possible_targets(graph)
        starts = range(0, len(events), self.batch_size)
        if not np.ptp(memory.times):
            warn("All events have one time, so tgn cannot learn what follows from what.")

        def losses(epoch: int) -> Iterator[Tensor]:
            memory.forget()
            for start in starts:
                memory.advance(start)
                batch = Examples(
                    events[start : start + self.batch_size], candidates, graph.directed
                )
                yield batch.loss(memory.vectors(batch.nodes))

        shared = [value for value in network.parameters() if value is not network.identity.weight]
        optimizers = [
            Adam(shared, self.learning_rate, self.weight_decay),
            torch.optim.SparseAdam([network.identity.weight], _IDENTITY_RATE * self.learning_rate),
        ]
        info = self._train(network, losses, epochs_for(_STEPS, len(starts)), optimizers=optimizers)
        memory.forget()  # It was filled while the weights still changed.
        for start in (*starts, len(events)):
            memory.advance(start)
        embedding = _now(memory, graph)
        weights = {name: to_numpy(value) for name, value in network.state_dict().items()}
        arrays = {**embedding.arrays, "identity": weights.pop("identity.weight"), **weights}
        info["time"] = float(memory.times[-1])
        return replace(embedding, arrays=arrays, shared=(*weights,), info=info)

    def replay(
        self, graph: Any, batch_size: Count | None = None
    ) -> Iterator[tuple[Edges, Embedding]]:
        """Follow the events that came after training, with no more training.

        ``graph`` has the old events and the new, and may have new nodes. This yields each batch
        of new events with the vectors from just before it, and at last no events with the
        vectors after all of them. A ``batch_size`` below that of training gives fresher vectors,
        and each batch takes O(nodes · dim²) time.
        """
        check(TGN.replay, {"batch_size": batch_size}, "replay")
        fitted, graph = self._fitted(), self._adapt(read(graph))
        with self._running():
            memory = Memory(self._restored(fitted, graph), graph, self.neighbours)
            first = int(memory.times.searchsorted(fitted.info["time"], "right"))
            for start in range(0, first, self.batch_size):
                memory.advance(start)
        size, last = batch_size or self.batch_size, len(memory.times)
        for start in (*range(first, last, size), last):
            with self._running():
                memory.advance(start)
                found = _now(memory, graph)
            yield memory.events[start : start + size], found

    def _restored(self, fitted: Embedding, graph: Graph) -> MemoryNetwork:
        network, rows = MemoryNetwork(graph, self.dim, self.dropout), fitted.match_rows(graph.ids)
        weights = {name: fitted.arrays[name] for name in fitted.shared}
        fresh, own = to_numpy(network.identity.weight), fitted.arrays["identity"][rows]
        shapes = {name: value.shape for name, value in network.state_dict().items()}
        if shapes != {"identity.weight": own.shape} | {k: v.shape for k, v in weights.items()}:
            raise InputError(
                "This graph differs in its direction or its features from the one that tgn was "
                "fitted to. Read it with the same options."
            )
        weights["identity.weight"] = np.where(rows[:, None] < 0, fresh, own)
        network.load_state_dict({name: tensor(value, "cpu") for name, value in weights.items()})
        return network.to(self.device).eval()


def _now(memory: Memory, graph: Graph) -> Embedding:
    blocks = np.array_split(np.arange(graph.n_nodes), -(-graph.n_nodes // _NODES_AT_ONCE))
    with torch.no_grad():
        return forecast(graph, torch.cat([memory.vectors(block) for block in blocks]))
