"""The models that put something between their tables and their formula."""

import math
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gravec.arrays import Array
from gravec.embedding.formulas import Convolution
from gravec.engines.neural.features import dropout
from gravec.engines.triple.feature_maps import feature_maps
from gravec.engines.triple.model import Model
from gravec.engines.triple.products import has_bfloat16, on_cpu
from gravec.engines.triple.sampling import Batch
from gravec.engines.triple.triples import Triples


class Gaussians(Model):
    """The second half of a row is squashed into variances from 0.05 to 5."""

    def decode(self, rows: Tensor) -> Tensor:
        means, raw = rows.chunk(2, -1)
        return torch.cat([means, 0.5 * (math.log(10) * raw.tanh()).exp()], -1)

    def penalty(self, queries: tuple[Tensor, ...], keys: tuple[Tensor, ...]) -> Tensor:
        return keys[0][..., : self.formula.dim].square().sum(-1)


class Convolutional(Model):
    """ConvE's layers, which ``learned`` folds into those of ``formulas.Convolution``."""

    formula: Convolution

    def __init__(self, *parts: Any, channels: int, rate: float) -> None:
        super().__init__(*parts)
        dim, self.rate = self.formula.dim, rate
        self.filters = nn.Conv2d(1, channels, 3, padding=1, bias=False)
        self.projection = nn.Linear(2 * dim * channels, dim, bias=False)
        self.norms = nn.ModuleList(
            [nn.BatchNorm2d(1), nn.BatchNorm2d(channels), nn.BatchNorm1d(dim)]
        )

    def queries(self, entities: Tensor, relations: Tensor) -> tuple[Tensor, ...]:
        vectors, rate = entities[..., :-1], self.rate * self.training
        pictures = torch.cat([vectors, relations.expand_as(vectors)], -1)
        pictures = dropout(self.norms[0](pictures.view(-1, 1, *self.formula.picture)), rate)
        if fused := self.training and on_cpu(pictures):
            maps = feature_maps(pictures[:, 0], self.filters.weight.flatten(1), self.norms[1], rate)
        else:
            maps = dropout(self.norms[1](self.filters(pictures)).relu_(), rate)
        with torch.autocast("cpu", enabled=fused and has_bfloat16()):
            out = self.projection(maps.flatten(1)).float()
        out = self.norms[2](dropout(out, rate)).relu().view_as(vectors)
        return (nn.functional.pad(out, (0, 1), value=1),)

    @torch.no_grad()
    def learned(self) -> tuple[Array, Array, dict[str, Any]]:
        weights = {}
        weights["scale"], weights["shift"] = _affine(self.norms[0])
        scale, weights["filter_bias"] = _affine(self.norms[1])
        weights["filters"] = self.filters.weight.flatten(1).T * scale
        scale, weights["projection_bias"] = _affine(self.norms[2])
        by_pixel = self.projection.weight.unflatten(1, (self.filters.out_channels, -1)).mT
        weights["projection"] = by_pixel.flatten(1).T * scale
        entities, relations, _ = super().learned()
        return entities, relations, {name: part.cpu().numpy() for name, part in weights.items()}


def _affine(norm: Any) -> tuple[Tensor, Tensor]:
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - norm.running_mean * scale


class Neighbourhoods(Model):
    """An R-GCN layer: W₀ e plus the mean of Wᵣ e over neighbours, each Wᵣ a mix of a few bases.

    Training averages a sample of ``fanout`` neighbours, without the triples that it is asked for.
    """

    def __init__(self, *parts: Any, triples: Triples, bases: int, fanout: int, seed: int) -> None:
        super().__init__(*parts)
        dim, n, both = self.formula.dim, len(self.entities.values), triples.both_ways()
        self.own = nn.Parameter(torch.eye(dim))
        self.bases = nn.Parameter(torch.randn(bases, dim, dim) / math.sqrt(dim * bases))
        self.mixes = nn.Parameter(torch.randn(2 * triples.n_relations, bases))
        order = np.argsort(both.heads, kind="stable")
        self._links, self._triple = both[order], order % len(triples)
        self._starts = self._links.heads.searchsorted(np.arange(n + 1))
        self._asked = np.zeros(len(triples), bool)
        self._fanout, self._rng = fanout, np.random.default_rng(seed)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        rows, places = np.unique(np.append(batch.ends, batch.negatives), return_inverse=True)
        degrees = (self._starts[rows + 1] - self._starts[rows])[:, None]
        spread = (np.arange(self._fanout) + self._rng.random((len(rows), 1))) / self._fanout
        links = self._starts[rows, None] + (spread * degrees).astype(np.int64)
        self._asked[batch.triples] = True
        kept = ~self._asked[self._triple[links]]
        self._asked[batch.triples] = False
        shares = self.tensor(kept / np.maximum(kept.sum(1, keepdims=True), 1)).float()
        mixes = torch.embedding(self.mixes, self.tensor(self._links.relations[links]))
        sums = (mixes * shares[..., None]).mT @ self.entities.take(self._links.tails[links])
        encoded = self._layer(self.entities.take(rows), sums)
        ends, negatives = np.split(places, [batch.ends.size])
        ends, negatives = ends.reshape(batch.ends.shape), negatives.reshape(batch.negatives.shape)
        return tuple(torch.embedding(encoded, self.tensor(part)) for part in (ends, negatives))

    def _layer(self, entities: Tensor, sums: Tensor) -> Tensor:
        return entities @ self.own + sums.flatten(1) @ self.bases.flatten(0, 1)

    @torch.no_grad()
    def learned(self) -> tuple[Array, Array, dict[str, Any]]:
        (inputs, relations, weights), links = super().learned(), self._links
        shares = 1 / np.diff(self._starts).astype(np.float32)[links.heads]
        shape = len(inputs), len(inputs)
        sums = [
            sparse.csr_array((mix[links.relations] * shares, links.tails, self._starts), shape)
            @ inputs
            for mix in self.mixes.T.cpu().numpy()
        ]
        entities = self._layer(self.entities.values, self.tensor(np.stack(sums, 1)))
        return entities.cpu().numpy(), relations, weights
