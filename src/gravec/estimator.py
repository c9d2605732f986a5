"""The base of every method: parameters, checks and the rules that all results obey."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from gravec import memory, registry, traits
from gravec.arrays import Array, largest
from gravec.embedding import Embedding
from gravec.engines.backend import replaceable
from gravec.engines.gpu import kernels_on
from gravec.errors import InputError, NumericalError, ParameterError
from gravec.graph import Graph
from gravec.io import read
from gravec.io.models import Saved, write_model
from gravec.kernels import pool
from gravec.kernels.device import require_device
from gravec.messages import note
from gravec.parameters import Count, Device, Jobs, Seed, check, check_names


@dataclass_transform(kw_only_default=True)
@dataclass(kw_only=True, eq=False)
class Estimator(ABC):
    """A method with its parameters, in the style of scikit-learn.

    A subclass declares its parameters as annotated class attributes and writes ``_embed``.

    Parameters
    ----------
    dim
        The width of the vectors.
    seed
        Fixes every random choice.
    n_jobs
        The number of threads. None or -1 takes all that affinity, quota and OMP_NUM_THREADS allow.
    device
        Where to compute: ``"cpu"``, or ``"cuda"`` for the methods that promise ``"gpu"``.

    Attributes
    ----------
    embedding_
        The result of ``fit``.
    """

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    dim: Count = 128
    seed: Seed = 0
    n_jobs: Jobs = None
    device: Device = "cpu"

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True, eq=False)(cls)

    @classmethod
    def preset(cls, name: str) -> dict[str, Any]:
        """Named settings, such as ``"paper"``: ``DeepWalk(**DeepWalk.preset("paper"))``."""
        if name not in cls.presets:
            known = ", ".join(cls.presets) or "none"
            raise ParameterError(f"{cls.__name__} has no preset {name!r}. It has: {known}.")
        return dict(cls.presets[name])

    @property
    def method(self) -> registry.Method:
        """This estimator's record in the registry."""
        return registry.of_class(type(self))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        check_names(params, list(self.get_params()), self.method.name)
        vars(self).update(params)
        return self

    def check_params(self) -> None:
        """Raise if a parameter is bad. Subclasses add the rules that span parameters."""
        check(type(self), self.get_params(), self.method.name)
        if self.device != "cpu" and "gpu" not in self.method.promises:
            raise ParameterError(f"{self.method.name} runs on the CPU only: leave out `device`.")

    def _need_columns(self, count: int, why: str) -> None:
        if self.dim < count:
            raise ParameterError(f"{self.method.name}: dim must be at least {count}, for {why}.")

    def for_task(self, task: str) -> Self:
        """This estimator aimed at a task. Most methods do the same whatever the task."""
        return self

    def memory(self, graph: Graph) -> float:
        """About how many bytes a fit would take beyond the graph."""
        return self.method.cost.memory(graph.n_nodes, graph.adjacency.nnz, self.dim)

    def fit(self, graph: Any, y: None = None) -> Self:
        """Embed ``graph``, which is a ``Graph`` or anything that ``gravec.read`` takes."""
        return self._fit(graph, self._embed)

    def refit(self, graph: Any, start: Embedding) -> Self:
        """Fit, from an embedding with the rows of ``graph`` if the method can use a warm start."""
        return self._fit(graph, lambda adapted: self._embed_from(adapted, start))

    def fit_as_base(self, graph: Graph) -> Embedding:
        """The result, for a method that builds on it and will itself say which rows are blank."""
        return self._fit(graph, self._embed, tell=False).embedding_

    def _fit(self, graph: Any, embed: Callable[[Graph], Embedding], tell: bool = True) -> Self:
        self.check_params()
        require_device(self.device)
        graph = self._adapt(traits.without_constant_features(self.method, read(graph)))
        self._check_memory(graph)
        # A method with an extra, such as a neural one, moves its own tensors and needs no Triton.
        on_kernels = "gpu" in self.method.promises and not self.method.extra
        with self._running(), kernels_on(self.device if on_kernels else "cpu"):
            embedding = embed(graph)
        self.embedding_ = self._finish(embedding, graph, tell)
        return self

    def _running(self) -> AbstractContextManager[None]:
        """The conditions under which the method computes."""
        return pool.threads(self.n_jobs)

    def _fitted(self) -> Embedding:
        if (embedding := vars(self).get("embedding_")) is None:
            raise InputError(f"This {type(self).__name__} has not been fitted. Call fit first.")
        return embedding

    def apply(self, source: Embedding, graph: Any) -> Embedding | None:
        """Embed another graph with the model that ``source`` holds. None if it holds none."""
        return None

    def fit_transform(self, graph: Any, y: None = None) -> Array:
        """Fit, and return the vectors in the order of ``embedding_.ids``."""
        return self.fit(graph).embedding_.vectors

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model for ``gravec.load_model``.

        ``.parquet`` keeps everything. ``.safetensors`` keeps a trained network and no vectors.
        """
        embedding = self._fitted()
        state = {key: value for key, value in vars(self).items() if key[0] != "_" == key[-1]}
        del state["embedding_"]
        write_model(Saved(self.method.name, self.recorded_params(), state, embedding), path)

    @abstractmethod
    def _embed(self, graph: Graph) -> Embedding:
        """The method itself. ``graph`` has only the traits that the registry says it takes.

        The vectors may be narrower than ``dim``. Unless the result sets the flag ``"untrained"``
        or the method read node features, isolated nodes get that flag. Flagged rows are zeroed.
        """

    def _embed_from(self, graph: Graph, start: Embedding) -> Embedding:
        return self._embed(graph)

    def _adapt(self, graph: Graph) -> Graph:
        """Refuse a graph that lacks what the method needs, and strip what it cannot use."""
        return traits.suited(self.method, graph)

    @replaceable
    def _check_memory(self, graph: Graph) -> None:
        needed = self.memory(graph)
        if memory.fits(needed):
            return
        size = graph.n_nodes, graph.adjacency.nnz, self.dim
        plain = [m for m in registry.methods() if not m.needs and m.preserves == "proximity"]
        lighter = [m for m in plain if memory.fits(m.cost.usual_memory(*size)) and m != self.method]
        names = [m.name for m in sorted(lighter, key=lambda m: m.cost.seconds(*size))[:3]]
        way_out = f"These would fit: {', '.join(names)}." if names else "Try a smaller dim."
        if "disk" in self.method.promises:
            way_out += " Or keep the tables in a folder with `disk=` (--disk)."
        memory.require(needed, f"{self.method.name} on {graph.n_nodes:,} nodes", way_out)

    def _finish(self, embedding: Embedding, graph: Graph, tell: bool = True) -> Embedding:
        name, vectors = self.method.name, embedding.vectors
        # A mask of a whole table that is on disk might not fit in memory.
        if not np.isfinite(largest(vectors) if isinstance(vectors, np.ndarray) else vectors).all():
            raise NumericalError(f"{name} gave values that are not finite. Check its parameters.")
        if embedding.dim < self.dim:
            note(f"{name} fills {embedding.dim} of {self.dim} dimensions here; the rest are zero.")
            vectors = np.pad(vectors, ((0, 0), (0, self.dim - embedding.dim)))
        alone = graph.isolated if graph.features is None else np.zeros(len(vectors), bool)
        untrained = embedding.flags.get("untrained", alone)
        if untrained.any():
            if tell:
                note(
                    f"{name} could learn nothing about {untrained.sum():,} of {len(vectors):,} "
                    f"{self.method.rows}. They have zero vectors and the flag 'untrained'."
                )
            roles = [embedding.arrays[key] for key in {"source", "target"} & set(embedding.arrays)]
            for table in (vectors, *roles):
                table[untrained] = 0
        return replace(
            embedding,
            vectors=vectors,
            flags={**embedding.flags, "untrained": untrained.copy()},
            method=name,
            params=self.recorded_params(),
            **(graph.node_facts() if self.method.rows == "nodes" else {}),
        )

    def recorded_params(self) -> dict[str, Any]:
        """The parameters as JSON values, less those that say where the method ran."""
        params = self.get_params().items()
        return {key: _plain(value) for key, value in params if key not in ("n_jobs", "device")}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value if isinstance(value, str | int | float | None) else repr(value)
