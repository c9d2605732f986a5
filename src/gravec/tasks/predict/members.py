"""The nodes that are likeliest to belong in a hyperedge."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.groups import joining_scores, mean_against_all
from gravec.embedding.search import top_k
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.kernels import pool
from gravec.messages import muted, progress
from gravec.tasks.predict.prediction import Prediction
from gravec.tasks.scoring.baselines import link_baselines
from gravec.tasks.scoring.splits import hyperedges_of, split_hyperedges
from gravec.tasks.subjects import embed, name_of

_FEWEST_SETS, _MOST_SETS = 10, 500
# From the rows of some members, a score for every row.
type _Joining = Callable[[Array], Array]


def predict_members(
    graph: Graph,
    subject: Estimator | Embedding,
    rows: Array | None,
    among: Array,
    k: int | None,
    seed: int,
    choose: bool,
) -> Prediction:
    """``k`` nodes of the mask ``among`` to join the set ``rows``, or else each hyperedge.

    With ``choose``, a baseline ranks them if it finds more hidden members than ``subject`` does.
    """
    groups, name, k = hyperedges_of(graph), name_of(subject), k or (1 if rows is None else 10)
    tested, hits = 0, dict[str, float]()
    if not isinstance(subject, Embedding):
        tested, hits = _validate(graph, subject, among, k, np.random.default_rng([seed, 0x4E]))
    ranker = max(hits, key=hits.__getitem__) if choose and hits else name
    score: _Joining
    if ranker == name:
        embedding = embed(subject, graph)
        score, blank = partial(joining_scores, embedding), embedding.untrained
    else:
        score, blank = _baselines(graph)[ranker], graph.isolated
    sets = np.split(groups.incidence.indices, groups.incidence.indptr[1:-1])
    sets = [each[~blank[each]] for each in (sets if rows is None else [rows])]
    asked = np.flatnonzero([*map(len, sets)])
    if not len(asked):
        raise InputError(
            "Nothing was learned about these nodes, so none can be found to join them."
        )
    found, scores = _best(score, [sets[each] for each in asked], among & ~blank, k)
    group, place = np.nonzero(np.isfinite(scores))
    columns = {"hyperedge": groups.ids[asked[group]]} if rows is None else {}
    columns |= {"node": graph.ids[found[group, place]], "score": scores[group, place]}
    summary = f"Nodes are ranked by how well {ranker} says that they fit the members. "
    if isinstance(subject, Embedding):
        summary += "NOT validated: finished vectors may have seen any hyperedge that is held out."
        return Prediction(columns, name, summary)
    if not hits:
        return Prediction(columns, name, summary + "NOT validated: too few hyperedges to hold out.")
    baseline = max((each for each in hits if each != name), key=hits.__getitem__)
    rival = baseline if ranker == name else name
    summary += (
        f"For {tested:,} hyperedges that were hidden whole, it was given all members but one. "
        f"That one was among its first {k} for {hits[ranker]:.0%} of them; {rival} has it there "
        f"for {hits[rival]:.0%}."
    )
    checked = {"sets": tested, "hits": hits[ranker], "baseline_hits": hits[baseline]}
    return Prediction(columns, ranker, summary, checked | {"rankers": hits})


def _baselines(graph: Graph) -> dict[str, _Joining]:
    """A node with no path to the members is not proposed: its place would be its row number."""

    def joining(score: Callable[[Array], Array], members: Array) -> Array:
        scores = mean_against_all(score, members)
        return np.where(scores > 0, scores, -np.inf)

    paths = link_baselines(graph)
    rules = {name: paths[name].against_all for name in ("resource allocation", "degree")}
    rules["known pairs"] = lambda sources: graph.adjacency[sources].toarray()
    return {name: partial(joining, rule) for name, rule in rules.items()}


def _best(score: _Joining, sets: list[Array], allowed: Array, k: int) -> tuple[Array, Array]:
    """The best rows outside each set, and their scores; minus infinity marks a gap."""
    shape = len(sets), min(k, len(allowed))
    found, best = np.empty(shape, np.int64), np.empty(shape, np.float32)

    def run(start: int, stop: int) -> None:
        for row in range(start, stop):
            scores = np.where(allowed, score(sets[row]), -np.inf)
            scores[sets[row]] = -np.inf
            found[row] = top_k(scores[None], k)[0]
            best[row] = scores[found[row]]
        advance(stop - start)

    with pool.serial_blas(), progress("Ranking", len(sets)) as advance:
        pool.for_ranges(run, len(sets), 64)
    return found, best


def _validate(
    graph: Graph, estimator: Estimator, among: Array, k: int, rng: np.random.Generator
) -> tuple[int, dict[str, float]]:
    """The number of hidden sets, and for each ranker the share whose missing member it finds."""
    try:
        split = split_hyperedges(graph, 0.9, rng)
    except InputError:
        return 0, {}
    test = split.test[rng.permutation(split.test.shape[0])[:_MOST_SETS]]
    sets = [each for each in np.split(test.indices, test.indptr[1:-1]) if among[each].any()]
    if len(sets) < _FEWEST_SETS:
        return 0, {}
    answers = np.array([rng.choice(each[among[each]]) for each in sets])
    sets = [each[each != answer] for each, answer in zip(sets, answers, strict=True)]
    with muted():
        embedding = embed(estimator, split.train)

    def hits(score: _Joining) -> float:
        found, scores = _best(score, sets, among & ~embedding.untrained, k)
        return float(((found == answers[:, None]) & np.isfinite(scores)).any(axis=1).mean())

    rankers: dict[str, _Joining] = {name_of(estimator): partial(joining_scores, embedding)}
    rankers |= _baselines(split.train)
    return len(sets), {name: hits(score) for name, score in rankers.items()}
