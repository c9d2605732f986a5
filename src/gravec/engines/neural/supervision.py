"""Training on node labels: which of them may be read, and their loss."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from gravec.arrays import Array, as_dense
from gravec.engines.neural.batches import Batch, Inputs
from gravec.engines.neural.heads import as_matrix
from gravec.engines.neural.objectives import Objective
from gravec.engines.neural.tensors import tensor
from gravec.errors import InputError
from gravec.graph import Graph, Labels
from gravec.messages import note

_FEWEST_TO_SPARE = 200
_MOST_CLASSES = 1000


def label_rows(graph: Graph, seed: int) -> tuple[Labels, Array, Array]:
    """The labels of the training and validation rows alone, and those rows.

    They follow the graph's split, whose test part is never read. Without a validation part,
    15% of the training rows are one, unless there are too few to spare.
    """
    if graph.labels is None:
        raise InputError("objective='labels' needs node labels; pass `labels=` (--labels).")
    nothing = np.zeros(graph.n_nodes, bool)
    allowed = (np.diff(graph.labels.matrix.indptr) > 0) & ~graph.split.get("test", nothing)
    trains = graph.labels.trainable(graph.split)
    stops = allowed & graph.split.get("valid", nothing)
    if not trains.any():
        raise InputError("No node has a label to train on outside the test and validation parts.")
    labels = graph.labels.keep_rows(trains | stops)
    sizes = labels.matrix.sum(axis=0)
    kept = np.flatnonzero(sizes)
    if len(kept) > _MOST_CLASSES and labels.guess_amounts() is None:
        note(f"Only the {_MOST_CLASSES:,} largest of {len(kept):,} classes are trained on.")
        kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    labels = replace(labels, classes=labels.classes[kept], matrix=labels.matrix[:, kept])
    has = np.diff(labels.matrix.indptr) > 0
    train, valid = np.flatnonzero(trains & has), np.flatnonzero(stops & has)
    if not len(valid) and len(train) >= _FEWEST_TO_SPARE:
        order = np.random.default_rng([seed, 1]).permutation(train)
        valid, train = map(np.sort, np.split(order, [int(0.15 * len(train))]))
    return labels, train, valid


def shown_labels(graph: Graph, seed: int) -> tuple[list[str], Array]:
    """The classes, and a table of the training labels. Amounts are not shown."""
    labels, train, _ = label_rows(graph, seed)
    labels = labels.keep_rows(train)
    if labels.guess_amounts() is not None:
        return [], np.zeros((graph.n_nodes, 0), bool)
    return list(map(str, labels.classes.tolist())), labels.matrix.toarray()


class Supervised(Objective):
    """A linear head for one class, several classes or an amount per node.

    ``train`` and ``valid`` are the rows whose labels it may read. An encoder's ``extra`` table is
    taken to hold the labels if ``shown`` is set: a step then sees that share of them, and
    predicts the rest.
    """

    shown = _decay = centre = 0.0
    spread = _gain = 1.0
    _spared: Sequence[Tensor] = ()

    def __init__(
        self, dim: int, rng: np.random.Generator, labels: Labels, train: Array, valid: Array
    ) -> None:
        super().__init__(dim, rng)
        self.train_rows, self.valid_rows = train, valid
        # A fixed prior on the weights counts for less against the mean loss of more labels.
        self.scarcity = min(1, 200 / len(train))
        self.validates = len(valid) > 0
        self.steps = 500 if self.validates else 200
        self.trains = np.zeros(labels.matrix.shape[0], bool)
        self.trains[train] = True
        seen = labels.matrix[np.concatenate([train, valid])]
        self.classes, self.truth = labels.classes, labels.matrix
        self.kind = "several" if seen.nnz > seen.shape[0] else "one"
        if (amounts := labels.keep_rows(train).guess_amounts()) is not None:
            values = labels.matrix @ amounts
            self.centre, self.spread = values[train].mean(), values[train].std() or 1
            self.kind, self.truth = "amount", (values[:, None] - self.centre) / self.spread
        self.head = nn.Linear(dim, self.truth.shape[1])

    def groups(self, encoder: nn.Module, decay: float) -> list[dict[str, Any]]:
        """The parameters to train, with their weight decay.

        Where the encoder names its ``last`` layer, the first columns of that are the scores, as
        in the papers: a learned head on top costs up to three points with few labels. The other
        columns keep their random weights, and so hold a projection of the hidden layer. An
        encoder's ``gain`` multiplies the scores.
        """
        last, count = getattr(encoder, "last", None), self.head.out_features
        self._decay, self._gain, spared = decay * self.scarcity, getattr(encoder, "gain", 1.0), []
        if last is not None and count <= self.head.in_features:
            nn.init.eye_(self.head.requires_grad_(False).weight)
            nn.init.zeros_(self.head.bias)
            spared = [p for p in last.parameters() if p.shape[:1] == self.head.weight.shape[1:]]
        self._spared = spared
        others = [p for p in encoder.parameters() if p not in set(spared)]
        others += self.head.parameters()
        return [{"params": others, "weight_decay": self._decay}, {"params": spared}]

    def targets(self, inputs: Inputs) -> Array:
        return self.train_rows

    def seen(self) -> Array:
        """A mask of the rows whose labels shape the result."""
        mask = self.trains.copy()
        mask[self.valid_rows] = True
        return mask

    def loss(self, encoder: nn.Module, batch: Batch) -> Tensor | None:
        asked, extra = self.trains[batch.rows], None
        if self.shown:
            assert batch.inputs.extra is not None
            hidden = self.rng.random(len(batch.nodes)) >= self.shown
            extra = batch.inputs.extra[batch.nodes] * ~hidden[:, None]
            asked &= hidden[: len(asked)]
        if not len(places := np.flatnonzero(asked)):
            return None
        losses = self._compare(batch.encode_at(encoder, places, extra), batch.rows[places])[0]
        if batch.weights is not None:
            losses = losses * tensor(batch.weights[places], losses.device)
        squares = sum(p[: self.head.out_features].square().sum() for p in self._spared)
        return losses.mean() + self._decay / 2 * squares

    def validation(self, encoder: nn.Module, inputs: Inputs) -> float:
        """Accuracy, with the loss to tell apart epochs that a few hundred nodes cannot."""
        rows = self.valid_rows
        losses, right = self._compare(inputs.whole.encode_at(encoder, rows), rows)
        return float(right - 0.25 * losses.mean())

    def _compare(self, vectors: Tensor, rows: Array) -> tuple[Tensor, Any]:
        """The loss of each row, and the share that are right where that has a meaning."""
        scores = self._gain * self.head(vectors)
        truth = tensor(as_dense(self.truth[rows]), vectors.device)
        if self.kind == "amount":
            return (scores - truth).square().sum(1), 0
        if self.kind == "several":
            each = functional.binary_cross_entropy_with_logits(scores, truth, reduction="none")
            return each.sum(1), 0
        right = truth.gather(1, scores.argmax(1, keepdim=True)).mean()
        return functional.cross_entropy(scores, truth, reduction="none"), right

    def linear_map(self) -> Array:
        return as_matrix(self.head, self.centre, self._gain * self.spread)
