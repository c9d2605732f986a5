"""What the registry knows about a method, as plain data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from gravec.errors import import_extra

if TYPE_CHECKING:
    from gravec.estimator import Estimator

Trait = Literal[
    "weights",
    "direction",
    "signs",
    "features",
    "labels",
    "types",
    "relations",
    "time",
    "hyperedges",
    "edge-features",
]
Promise = Literal["thread-stable", "inductive", "gpu", "ray", "disk", "queries"]

_MODULES_OF_EXTRA = {"neural": ("torch", "torch_geometric", "safetensors"), "umap": ("umap",)}


@dataclass(frozen=True)
class Work:
    """The bytes that an estimator's ``memory`` adds for its settings, when they are the defaults.

    They stop growing at ``most``, but for the share ``beyond``.
    """

    node_bytes: float = 0
    edge_bytes: float = 0
    pair_bytes: float = 0
    most: float | None = None
    beyond: float = 0

    def memory(self, nodes: int, entries: int) -> float:
        total = self.node_bytes * nodes + self.edge_bytes * entries + self.pair_bytes * nodes**2
        return max(min(total, self.most or total), self.beyond * total)


@dataclass(frozen=True)
class Cost:
    """A rough cost at default settings, as multiples of a graph's size.

    Memory: ``tables`` float32 arrays of nodes x dim, ``node_bytes`` more per node, ``edge_bytes``
    per stored edge and ``pair_bytes`` per pair of nodes. Time, on two cores at 128 dimensions:
    seconds per node, per stored edge and per pair of up to ``paired`` nodes. Weights multiply the
    time by ``weighted``.
    """

    tables: float = 4
    node_bytes: float = 0
    edge_bytes: float = 24
    pair_bytes: float = 0
    node_seconds: float = 0
    edge_seconds: float = 0
    pair_seconds: float = 0
    paired: int | None = None
    weighted: float = 1
    work: Work = Work()

    def usual_memory(self, nodes: int, entries: int, dim: int) -> float:
        """The bytes of a fit with default settings, found without importing the method."""
        return self.memory(nodes, entries, dim) + self.work.memory(nodes, entries)

    def memory(self, nodes: int, entries: int, dim: int) -> float:
        """The part to which an estimator adds what its settings take."""
        per_node = 4 * self.tables * dim + self.node_bytes
        return per_node * nodes + self.edge_bytes * entries + self.pair_bytes * nodes**2

    def seconds(self, nodes: int, entries: int, dim: int, weighted: bool = False) -> float:
        total = self.node_seconds * nodes + self.edge_seconds * entries
        total += self.pair_seconds * min(nodes, self.paired or nodes) ** 2
        return total * (self.weighted if weighted else 1) * max(dim, 32) / 128


@dataclass(frozen=True)
class Method:
    """One method.

    Attributes
    ----------
    name
        The name that ``embed`` and the command line take.
    target
        ``"module:Class"`` of its estimator, imported only on use.
    preserves
        What near vectors have in common, which selects the planted task of the contract test.
    needs, uses
        What a graph must have, and what else the method takes into account. Anything else that
        the graph has is ignored with a warning.
    promises
        ``"thread-stable"``: the same bytes at any thread count. ``"inductive"``: it embeds
        unseen input. ``"gpu"``: it takes ``device="cuda"``. ``"ray"``: its tables can be
        sharded over a cluster. ``"disk"``: they can be kept in files. ``"queries"``: it
        answers (head, relation, ?), as every method for knowledge graphs does too.
    extra
        The optional part of gravec that must be installed for it, such as ``"neural"``.
    dim
        The default width of its vectors, at which ``gravec.info`` gives its cost.
    test_settings
        Parameters that make the contract test quick.
    """

    name: str
    target: str
    family: str
    summary: str
    preserves: Literal["proximity", "roles", "features", "signals", "events", "graphs"] = (
        "proximity"
    )
    needs: tuple[Trait, ...] = ()
    uses: tuple[Trait, ...] = ()
    promises: tuple[Promise, ...] = ()
    extra: str | None = None
    dim: int = 128
    cost: Cost = Cost()
    test_settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def class_name(self) -> str:
        return self.target.partition(":")[2]

    @property
    def rows(self) -> str:
        """What the rows of its result stand for."""
        return self.preserves if self.preserves in ("signals", "events", "graphs") else "nodes"

    @property
    def installed(self) -> bool:
        """Whether its extra is there, found without importing it."""
        return all(map(find_spec, _MODULES_OF_EXTRA.get(self.extra or "", ())))

    def takes(self, trait: Trait) -> bool:
        return trait in self.needs or trait in self.uses

    def load(self) -> type[Estimator]:
        """Import the estimator class."""
        module = self.target.partition(":")[0]
        home = import_extra(module, self.extra, self.name) if self.extra else import_module(module)
        return getattr(home, self.class_name)


def family(name: str, *shared: Promise, **usual: Any) -> Callable[..., Method]:
    """A function that makes the records of one family, which all promise ``shared``.

    It takes the name, ``"module:Class"`` within ``recipes/FAMILY``, the summary, the cost, any
    further promises, and the fields that differ from the ``usual``.
    """

    def record(
        slug: str, target: str, summary: str, cost: Cost, *more: Promise, **fields: Any
    ) -> Method:
        fields = usual | fields | {"promises": (*shared, *more), "cost": cost}
        return Method(slug, f"gravec.recipes.{name}.{target}", name, summary, **fields)

    return record
