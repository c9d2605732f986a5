"""Layers that need PyTorch alone. Importing PyG takes longer than importing PyTorch itself."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gravec.engines.neural.features import dropout
from gravec.engines.neural.sparse import Csr


class Stack(nn.Module):
    """Layers in a row, with dropout before each and an activation between them."""

    def __init__(
        self,
        layers: Iterable[nn.Module],
        rate: float = 0,
        activation: Callable[[Tensor], Tensor] = functional.relu,
    ) -> None:
        super().__init__()
        self.layers, self.rate, self.activation = nn.ModuleList(layers), rate, activation

    @property
    def last(self) -> nn.Module | None:
        """The layer whose first columns can be the scores of classes."""
        return self.layers[-1]

    def states(self, x: Tensor, links: Csr | list[Csr]) -> Iterator[Tensor]:
        """The output of each layer."""
        for depth, layer in enumerate(self.layers):
            x = dropout(self.activation(x) if depth else x, self.rate, self.training)
            x = layer(x, links[depth] if isinstance(links, list) else links)
            yield x

    def forward(self, x: Tensor, links: Csr | list[Csr]) -> Tensor:
        for x in self.states(x, links):  # noqa: B007, B020
            pass
        return x


class UnitRows(Stack):
    """A ``Stack`` and then ``dense``, with an output whose rows have length 1."""

    last = None  # So no layer gives the scores of classes.
    gain = 4.0  # On rows of length 1, a head's scores would take many steps to grow apart.

    def __init__(self, layers: Iterable[nn.Module], rate: float, *dense: nn.Module) -> None:
        super().__init__(layers, rate)
        self.dense = nn.Sequential(*dense)

    def forward(self, x: Tensor, links: Csr | list[Csr]) -> Tensor:
        return functional.normalize(self.dense(super().forward(x, links)))


class Linear(nn.Linear):
    """A linear map that can stand in a ``Stack``."""

    def forward(self, x: Tensor, links: Any = None) -> Tensor:
        return super().forward(x)


class Unchanged(nn.Module):
    """Ends a ``Stack`` after its activation and dropout."""

    def forward(self, x: Tensor, links: Any = None) -> Tensor:
        return x


def _glorot(inputs: int, outputs: int) -> nn.Linear:
    linear = nn.Linear(inputs, outputs, bias=False)
    nn.init.xavier_uniform_(linear.weight)
    return linear


class Convolution(nn.Module):
    """``links @ x @ W + b``, with the parameters of PyG's ``GCNConv``."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin, self.bias = _glorot(inputs, outputs), nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        mixed = links @ self.lin(x)
        return mixed if self.bias is None else mixed + self.bias


def convolutions(widths: Iterable[tuple[int, int]], rate: float) -> Stack:
    """GCN's encoder."""
    return Stack([Convolution(*pair) for pair in widths], rate)


class Norm(nn.Module):
    """Batch normalisation that allows a batch of one row."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.module = nn.BatchNorm1d(width)

    def forward(self, x: Tensor) -> Tensor:
        norm = self.module
        if len(x) > 1:
            return norm(x)
        return functional.batch_norm(x, norm.running_mean, norm.running_var, norm.weight, norm.bias)


class Chebyshev(nn.Module):
    """``Σ T_k(step) x W_k + b``, by Clenshaw's recurrence on the narrow tables ``x W_k``.

    PyG's ``ChebConv`` applies the polynomials to ``x`` itself, which fills in sparse features.
    """

    def __init__(self, inputs: int, outputs: int, terms: int) -> None:
        super().__init__()
        self.maps = nn.ModuleList(_glorot(inputs, outputs) for _ in range(terms))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def project(self, linear: nn.Module, x: Tensor) -> Tensor:
        return linear(x)

    def step(self, links: Csr, table: Tensor) -> Tensor:
        return links @ table

    def forward(self, x: Tensor, links: Csr) -> Tensor:
        *lower, now = (self.project(linear, x) for linear in self.maps)
        before: Any = 0
        for order, table in reversed([*enumerate(lower)]):
            now, before = table + (2 if order else 1) * self.step(links, now) - before, now
        return now + self.bias


class TypedMessages(nn.Module):
    """``Σ_j A(e_ij) h_j``, where the matrix ``A(e)`` is linear in an edge's ``terms`` numbers.

    This is PyG's ``NNConv`` without a matrix per edge.
    """

    def __init__(self, width: int, terms: int) -> None:
        super().__init__()
        self.bases = nn.Linear(width, terms * width, bias=False)

    def forward(self, x: Tensor, links: Csr, edges: Tensor) -> Tensor:
        return links.mix(edges, self.bases(x).view(len(x), edges.shape[1], -1)).sum(1)
