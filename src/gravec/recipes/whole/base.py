"""The base of every method that embeds whole graphs."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from gravec import memory
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Collection, Graph
from gravec.io import read_collection
from gravec.kernels.device import require_device
from gravec.messages import note, warn
from gravec.traits import refuse_signs

type State = Mapping[str, Array]


class WholeGraph(Estimator):
    """A method with a row per graph. All that it learns is in its embedding's shared arrays, so a
    file of vectors is enough to embed more graphs.

    A subclass writes ``_embed_graphs`` and ``_vectors``.
    """

    def fit(self, graph: Any, y: Any = None) -> Self:
        """Embed a ``Collection``, or anything that ``gravec.read_collection`` takes.

        ``y`` stands for the graphs' own labels, in a method that learns from labels.
        """
        self.check_params()
        require_device(self.device)
        given = np.asarray(y) if y is not None and self.supervised else None
        graphs = self._suited(read_collection(graph, labels=given), tell=True)
        if len(graphs) == 1:
            note(f"{self.method.name} gives one vector to the whole graph; auto embeds its nodes.")
        job = f"{self.method.name} on {len(graphs):,} graphs"
        memory.require(16 * len(graphs) * self.dim, job, "Try a smaller dim.")
        with self._running():
            found = self._embed_graphs(graphs)
        found.flags["untrained"] = ~found.vectors.any(axis=1) | (np.diff(graphs.offsets) == 0)
        found.info |= {"rows": "graphs", "parts": self._parts(graphs)}
        found.attributes = dict(graphs.attributes)
        self.embedding_ = self._finish(
            found, Graph.of_nodes(graphs.ids, attributes=found.attributes)
        )
        return self

    def fit_transform(self, graph: Any, y: Any = None) -> Array:
        """Fit, and return a row per graph."""
        return self.fit(graph, y).embedding_.vectors

    def transform(self, graphs: Any) -> Array:
        """A row for each graph, seen in training or not, in the space of ``embedding_``."""
        if (fitted := self._fitted()).info.get("rows") != "graphs":
            raise InputError(f"This {type(self).__name__} has not been fitted on a collection.")
        graphs = self._suited(read_collection(graphs), tell=False)
        self._require_parts(graphs, fitted.info["parts"])
        with self._running():
            found = self._vectors(graphs, fitted)
        vectors = np.zeros((len(graphs), fitted.dim), np.float32)
        vectors[:, : found.shape[1]] = found
        vectors[np.diff(graphs.offsets) == 0] = 0
        return vectors

    @property
    def supervised(self) -> bool:
        """Whether a fit reads the labels of the graphs."""
        return self.method.takes("labels")

    @abstractmethod
    def _embed_graphs(self, graphs: Collection) -> Embedding:
        """The method itself. The graphs are undirected, and weighted only if it takes weights."""

    @abstractmethod
    def _vectors(self, graphs: Collection, fitted: Embedding) -> Array:
        """What ``_embed_graphs`` would have given these graphs when it returned ``fitted``."""

    def _embed(self, graph: Graph) -> Embedding:
        raise InputError(f"{self.method.name} embeds whole graphs, not nodes. Use `embed`.")

    def _switched_off(self) -> dict[str, str | None]:
        """The traits that the parameters turn off, each with the setting that would turn it on,
        or None if the user asked for that."""
        return {}

    def _takes(self, trait: Any) -> bool:
        return self.method.takes(trait) and trait not in self._switched_off()

    def _suited(self, graphs: Collection, tell: bool) -> Collection:
        """Strip what the method cannot use, and ``tell`` what it ignores."""
        packed, name, off = graphs.packed, self.method.name, self._switched_off()
        has = {
            "direction": ("direction", packed.directed),
            "weights": ("edge weights", packed.weighted),
            "types": ("node labels", packed.types and len(packed.types.names) > 1),
            "relations": ("edge labels", packed.relations and len(packed.relations.names) > 1),
            "features": ("node features", packed.features is not None),
            "edge-features": ("edge features", packed.edges and packed.edges.features is not None),
            "time": ("times", packed.times is not None),
        }
        unused = {t: words for t, (words, present) in has.items() if present and not self._takes(t)}
        if tell and (ignored := [words for trait, words in unused.items() if trait not in off]):
            warn(f"{name} ignores {' and '.join(ignored)}.")
        for trait in filter(off.get, unused if tell else ()):
            note(f"{name} leaves out the {unused[trait]}; {off[trait]} uses them.")
        if self._takes("weights"):
            refuse_signs(packed, name)
        packed = (packed.unweighted() if "weights" in unused else packed).undirected()
        if "features" in unused:
            packed = replace(packed, features=None)
        return replace(graphs, packed=packed)

    def _parts(self, graphs: Collection) -> list[str]:
        """What the method reads of these graphs besides their edges."""
        packed = graphs.packed
        parts = ["node labels"] * (packed.types is not None and self._takes("types"))
        return parts + ([] if packed.features is None else [f"{packed.features.shape[1]} features"])

    def _require_parts(self, graphs: Collection, expected: list[str]) -> None:
        if graphs.packed.n_nodes and (parts := self._parts(graphs)) != expected:
            theirs, ours = (" and ".join(each) or "edges alone" for each in (parts, expected))
            raise InputError(
                f"{self.method.name} cannot compare graphs that have {theirs} with graphs that "
                f"have {ours}. Read both in the same way."
            )

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(preserves_dtype=[]))


def holding(graphs: Collection, vectors: Array, state: State, **more: Any) -> Embedding:
    """An embedding that keeps what a method learned."""
    return Embedding(graphs.ids, vectors, arrays=dict(state), shared=tuple(state), **more)


def spread_of(features: Array) -> State:
    """What ``standardised`` needs. A constant column is left unscaled."""
    rows = features if len(features) else np.zeros((1, features.shape[1]))
    spread = rows.std(axis=0, dtype=np.float64)
    return {"centre": rows.mean(axis=0, dtype=np.float64), "spread": np.where(spread, spread, 1)}


def standardised(features: Array, state: State) -> Array:
    if not len(features):
        return np.empty((0, len(state["centre"])))
    return (features - state["centre"]) / state["spread"]
