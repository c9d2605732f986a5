"""Metapaths: read from names or proposed from a schema, and the walks that follow them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gravec.arrays import Array
from gravec.engines.walk.walker import Walker
from gravec.errors import ParameterError
from gravec.graph import Graph
from gravec.graph.schema import Schema
from gravec.kernels import pool
from gravec.kernels.state_walks import state_walks

# One metapath as text, or several: each as text or as a list of names.
type Metapaths = str | int | Sequence[str | int | Sequence[str | int]] | None

_MOST_LONG_PATHS = 8
_WALKS_AT_ONCE = 1024


class Metapath(NamedTuple):
    """A cycle of steps. A step holds the numbers of the schema's link types that it may take."""

    name: str
    steps: tuple[tuple[int, ...], ...]


def proposed(schema: Schema, *, long: bool) -> list[Metapath]:
    """There and back along each link type and, if ``long``, along two that meet at a type."""
    paths, names = [], schema.types.names
    for k in schema.one_way():
        source, _, target, _ = schema.links[k]
        steps = ((k,),) if source == target else ((k,), (schema.reverse(k),))
        twins = sum(link[::2] == (source, target) for link in schema.links) > 1
        cycle = [source, target, source][: len(steps) + 1]
        paths.append(Metapath(schema.name(k) if twins else _joined(names[cycle]), steps))
    if long:
        sizes: Counter[tuple[int, int]] = Counter()
        for link, size in zip(schema.links, np.diff(schema.bounds), strict=True):
            sizes[link.source, link.target] += size
        across = [(a, b) for (a, b), _ in sizes.most_common() if a != b]
        cycles = ([a, b, c, b, a] for (a, b), (c, d) in combinations(across, 2) if b == d)
        paths += [_through_types(schema, cycle) for cycle in islice(cycles, _MOST_LONG_PATHS)]
    return paths


def parsed(schema: Schema, given: Metapaths) -> list[Metapath]:
    """The metapaths that a user named, by node types, by their initials or by relations."""
    types, relations = ([*map(str, each.names)] for each in (schema.types, schema.relations))
    listed: list[Any] = [given] if isinstance(given, str | int) else list(given or ())
    if len(listed) > 1 and all(str(item) in types for item in listed):
        listed = [listed]
    paths = []
    for path in listed:
        text = str(path) if isinstance(path, str | int) else " ".join(map(str, path))
        if len(cycle := _codes(text, types) or _by_initials(text, types)) > 1:
            paths.append(_through_types(schema, cycle + cycle[-2::-1] * (cycle[0] != cycle[-1])))
        elif codes := _codes(text, relations):
            numbers = np.array([link.relation for link in schema.links])
            steps = tuple(tuple(np.flatnonzero(numbers == code).tolist()) for code in codes)
            if all(steps):
                paths.append(Metapath(_joined([relations[code] for code in codes]), steps))
                continue
            raise ParameterError(f"The metapath {text!r} has a relation with no edge.")
        else:
            raise ParameterError(
                f"The metapath {text!r} is no series of node types ({', '.join(types[:20])}) "
                f"or of relations. Try {proposed(schema, long=False)[0].name!r}, or leave out "
                "`metapaths` to have them proposed."
            )
    return paths


def _joined(names: Sequence[object] | Array) -> str:
    return "-".join(map(str, names))


def _codes(text: str, names: list[str]) -> list[int]:
    """The numbers of the names that make up the text, or none. A name may hold a hyphen."""
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    word = rf"({name})(?:[\s>,-]+|$)"
    whole = re.fullmatch(f"(?:{word})+", text.strip())
    return [names.index(found) for found in re.findall(word, text)] if whole else []


def _by_initials(text: str, names: list[str]) -> list[int]:
    initials, letters = [name[:1].upper() for name in names], re.sub(r"[\s>,-]", "", text)
    clear = all(initials.count(letter) == 1 for letter in letters)
    return [initials.index(letter) for letter in letters] if clear else []


def _through_types(schema: Schema, cycle: list[int]) -> Metapath:
    names, steps = schema.types.names, []
    for ends in pairwise(cycle):
        steps.append(tuple(k for k, link in enumerate(schema.links) if link[::2] == ends))
        if not steps[-1]:
            raise ParameterError(
                f"The metapath {_joined(names[cycle])!r} cannot be walked: no edge joins the "
                f"types {names[ends[0]]!r} and {names[ends[1]]!r}."
            )
    return Metapath(_joined(names[cycle]), tuple(steps))


class MetapathWalker:
    """Walks that follow one of some metapaths round and round, and stop where they cannot.

    They are plain walks on a graph of states. A state is a node at one place of one path.

    Attributes
    ----------
    starts
        The nodes from which some path leads on.
    """

    def __init__(self, schema: Schema, paths: Sequence[Metapath]) -> None:
        n, place = schema.n_nodes, 0
        sources, targets, weights = [], [], []
        for path in paths:
            for at, step in enumerate(path.steps):
                entries = schema.matrix(*step).tocoo()
                sources.append(entries.row + np.int64(n) * (place + at))
                targets.append(entries.col + np.int64(n) * (place + (at + 1) % len(path.steps)))
                weights.append(entries.data)
            place += len(path.steps)
        keys, ends = np.unique(np.concatenate(sources + targets), return_inverse=True)
        rows, columns = np.split(ends, 2)
        states = Graph.from_rows(
            rows, columns, np.concatenate(weights), ids=np.arange(len(keys)), directed=True
        )
        self._steps, self._walker = states.adjacency, Walker(states.adjacency)
        self._node_of, self.n_nodes = np.append(keys % n, -1).astype(np.int32), n
        live = np.flatnonzero(np.diff(self._steps.indptr))
        self._live = live[np.argsort(self._node_of[live], kind="stable")]
        self._count = np.bincount(self._node_of[live], minlength=n)
        self._first = self._count.cumsum() - self._count
        self.starts = np.flatnonzero(self._count)
        self._states = self._live, self._first, self._count, np.roll(self._node_of, 1)

    def walks(self, starts: Array, length: int, seed: int, first: int = 0) -> Array:
        """As ``Walker.walks``, from some of ``self.starts``, which take their states by turns."""
        walks, starts = np.empty((len(starts), length), np.int32), starts.astype(np.int64)
        assert self._count[starts].all()
        fill = partial(state_walks, self._walker.arrays, self._states, len(self.starts))
        pool.for_ranges(
            lambda a, b: fill(starts[a:b], int(seed), int(first + a), walks[a:b]),
            len(walks),
            _WALKS_AT_ONCE,
        )
        return walks

    def neighbours(self, length: int, most: int, seed: int) -> sparse.csr_array:
        """A square array with a 1 from each node to each other node that is ``length`` steps on.

        A node with more than ``most`` such walks has only the ends of ``most`` random ones.
        """
        states, pattern = self._live[self._first[self.starts]], (self._steps > 0) * 1.0
        count = np.ones(pattern.shape[0])
        for _ in range(length):
            count = pattern @ count
        few = (count[states] <= most) | (length == 1)
        reached = pattern[states[few]]
        for _ in range(length - 1):
            reached = reached @ pattern
        exact = reached.tocoo()
        drawn = self._walker.walks(np.repeat(states[~few], most), length + 1, seed)
        sources = self._node_of[np.r_[states[few][exact.row], drawn[:, 0]]]
        targets = self._node_of[np.r_[exact.col, drawn[:, -1]]]
        keep = (targets >= 0) & (targets != sources)
        ids = np.arange(self.n_nodes)
        return Graph.from_rows(sources[keep], targets[keep], ids=ids, directed=True).adjacency
