"""``gravec.predict``."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from gravec.api.pairs import pairs_on
from gravec.api.resolve import (
    DEFAULT_METHOD,
    aimed_at,
    is_vectors_file,
    read_for,
    refuse_events,
    split_options,
)
from gravec.embedding import Embedding
from gravec.embedding.naming import Names, one_or_many
from gravec.errors import InputError, ParameterError
from gravec.estimator import Estimator
from gravec.graph import Categories, Collection, Graph
from gravec.ids import id_array
from gravec.io import load, read
from gravec.kernels import pool
from gravec.messages import note
from gravec.parameters import Count, Jobs, Seed, check
from gravec.tasks import TASKS, task_among
from gravec.tasks.predict import KEYWORDS
from gravec.tasks.predict.future import FuturePredictor
from gravec.tasks.predict.groups import communities, outliers
from gravec.tasks.predict.labels import predict_labels
from gravec.tasks.predict.links import LinkPredictor
from gravec.tasks.predict.members import predict_members
from gravec.tasks.predict.prediction import Prediction
from gravec.tasks.predict.signs import predict_signs
from gravec.tasks.predict.triples import predict_triples
from gravec.tasks.protocols.recommend import item_mask
from gravec.tasks.protocols.triple import scores_relations
from gravec.tasks.subjects import embed, name_of
from gravec.tasks.updating.extension import on_graph
from gravec.tasks.whole.prediction import predict_graphs

_LINKS = {"link": LinkPredictor, "future": FuturePredictor}
_BASELINES = {b.lower().replace(" ", "-"): b for each in _LINKS.values() for b in each.baselines}


def predict(
    graph: Any = None,
    method: str | Estimator | Embedding | PathLike[str] | None = None,
    task: str | None = None,
    *,
    k: Count | None = None,
    for_nodes: Any = None,
    per_node: bool = False,
    type: Hashable = None,
    by: str | None = None,
    show: str | Sequence[str] = (),
    exclude: Any = None,
    mark: Any = None,
    pairs: Any = None,
    query: Any = None,
    n_clusters: Count | None = None,
    exact: bool = False,
    seed: Seed | None = None,
    n_jobs: Jobs = None,
    **options: Any,
) -> Prediction:
    """Missing links, labels, communities or outliers, with a word on how far to trust them.

    Parameters
    ----------
    graph
        A ``Graph``, or anything that ``gravec.read`` takes. Finished vectors need one only for
        links; for the other tasks an ``Embedding`` may stand here.
    method
        A name, an estimator, or finished vectors as an ``Embedding`` or a file. For links it may
        be a baseline such as ``"resource-allocation"``, and the default is whatever finds the
        most hidden edges: an embedding, a baseline or their blend. Otherwise it is ``"auto"``,
        which for signs, triples and hyperedges gives way to a baseline that validates better.
    task
        ``"link"``, ``"label"``, ``"community"``, ``"outlier"``, ``"sign"`` or ``"triple"``. The
        default is ``"link"``, or for a collection ``"label"``: classes or numbers for graphs.
        ``"future"`` is as ``"link"``, for the next events of a timed graph, repeats included.
        ``"hyperedge"`` gives the nodes likeliest to join ``for_nodes``, or else each hyperedge.
        ``"recommend"`` is links for each user of a bipartite graph, to the items of ``type``.
    k
        How many: links overall (20) or per node (10), labels per node (1, or 3 where nodes have
        several), or outliers (20).
    for_nodes, per_node
        A list of links for each of these nodes, or for every node; or labels for these nodes.
    type
        Only nodes of this type: for links, only such targets.
    by, show
        The attribute that ``for_nodes`` holds values of, and attributes to add as columns.
    exclude, mark
        Pairs to leave out, or to flag in a column ``"marked"``: anything that ``gravec.read``
        takes, or ``"filtered"`` for the rows that ``where`` left out.
    pairs
        For signs: the pairs to judge, as anything that ``gravec.read`` takes.
    query
        For a knowledge graph: ``(head, relation, "?")``, ``("?", relation, tail)`` or a list of
        such. It implies the task ``"triple"``, which gives ``k`` (10) answers to each.
    n_clusters
        The number of communities. By default it is chosen.
    exact
        Search every pair, however large the graph.
    **options
        The method's parameters, and the keywords of ``gravec.read``.

    Examples
    --------
    >>> import gravec
    >>> links = gravec.predict(gravec.datasets.karate(), "resource-allocation", k=3)
    >>> links[0]["source"], links[0]["target"]
    (2, 33)
    """
    given: dict[str, Any] = {"k": k, "per_node": per_node, "n_clusters": n_clusters, "exact": exact}
    check(predict, {**given, "task": task, "seed": seed, "n_jobs": n_jobs}, "predict")
    task = None if task is None else task_among(KEYWORDS, task)
    given |= {"for_nodes": for_nodes, "type": type, "by": by, "query": query}
    given |= {"exclude": exclude, "mark": mark, "pairs": pairs}
    if isinstance(graph, Embedding):
        if method is not None:
            raise ParameterError("Give the graph first, and then the method or the vectors.")
        graph, method = None, graph
    (reading, params), shown = split_options(options), [show] if isinstance(show, str) else show
    data = None if graph is None else read_for(graph, reading, method)
    if task is None and query is None and "labels" in reading and not isinstance(data, Collection):
        note("The task is 'link'. To predict the labels, pass task='label' (--task label).")
    task = _checked_task(task, isinstance(data, Collection), given)
    job = "link" if task == "recommend" else task
    if isinstance(data, Collection):
        subject, names = _subject(method, "graph", seed, params)[0], _names(data, shown)
        with pool.threads(n_jobs):
            return predict_graphs(data, subject, job, given, seed or 0).showing(names, shown)

    subject, ranker = _subject(method, job, seed, params)
    if query is None and (job == "triple" or (job in _LINKS and scores_relations(subject))):
        raise ParameterError(
            "To predict triples, ask query=(head, relation, '?') or ('?', relation, tail): "
            "--query HEAD RELATION '?'."
        )
    loaded = _graph(data, subject, job, reading if data is None else {})
    if isinstance(subject, Embedding):
        loaded, subject = _matched(loaded, subject)
    names = _names(loaded, shown)
    among, rows = item_mask(loaded, type) if task == "recommend" else names.of_type(type), None
    if for_nodes is not None:
        rows = np.array([*dict.fromkeys(names.find(one_or_many(for_nodes)[0], by))], np.int64)

    with pool.threads(n_jobs):
        if job in _LINKS:
            barred = pairs_on(loaded, exclude, "exclude", graph, reading)
            marked = pairs_on(loaded, mark, "mark", graph, reading)
            each = per_node or rows is not None or task == "recommend"
            length = k or (10 if each else 20)
            request = loaded, subject, ranker, length, rows, each, among, exact, seed or 0
            return _LINKS[job](*request).run(barred, marked).showing(names, shown)
        assert subject is not None
        if job == "label":
            found = predict_labels(loaded, subject, rows, among, k, seed or 0)
        elif job == "triple":
            found = predict_triples(loaded, subject, query, by, among, k or 10, seed or 0)
        elif job == "sign":
            asked = pairs_on(replace(loaded, directed=True), pairs, "pairs", graph, reading)
            found = predict_signs(loaded, subject, asked.nonzero(), seed or 0, ranker is None)
        elif job == "hyperedge":
            found = predict_members(loaded, subject, rows, among, k, seed or 0, ranker is None)
        elif job == "community":
            embedding = embed(subject, replace(loaded, labels=None))
            found = communities(loaded, embedding, among, n_clusters, seed or 0)
        else:
            found = outliers(embed(subject, loaded), among, k or 20, exact or None)
    return found.showing(names, shown)


def _checked_task(task: str | None, of_graphs: bool, given: dict[str, Any]) -> str:
    """The task's own name. Raises if a keyword that was given would have no effect on it."""
    task = task or ("label" if of_graphs else "link")
    task = "triple" if task == "link" and given["query"] is not None else task
    for name, value in given.items():
        if value is not None and value is not False and name not in KEYWORDS[task]:
            raise ParameterError(f"{name} does not apply to the task {task!r}.")
    if task == "sign" and given["pairs"] is None:
        raise ParameterError("The task 'sign' takes `pairs` (--pairs) to judge.")
    if given["by"] is not None and given["for_nodes"] is None and given["query"] is None:
        raise ParameterError("by names the attribute that for_nodes (--for) holds; give both.")
    if of_graphs and given["type"] is not None:
        raise ParameterError("type does not apply to a collection.")
    return task


def _names(graph: Graph | Collection, shown: Sequence[str]) -> Names:
    """Raises now, and not after the work, if an attribute to show is unknown."""
    names = Names.of(graph)
    for attribute in shown:
        names.column(attribute)
    return names


def _subject(
    method: Any, job: str, seed: int | None, params: dict[str, Any]
) -> tuple[Estimator | Embedding | None, str | None]:
    """What embeds, and the name of the ranker of links if the user chose one."""
    if is_vectors_file(method):
        method = load(method)
    baseline = _BASELINES.get(method.lower().replace(" ", "-")) if isinstance(method, str) else None
    if baseline and not (job in _LINKS and baseline in _LINKS[job].baselines):
        task = "link" if baseline in LinkPredictor.baselines else "future"
        raise ParameterError(f"{method} only ranks links, in the task {task!r}.")
    if baseline or isinstance(method, Embedding):
        if params:
            raise ParameterError(f"{next(iter(params))} applies only to a method that embeds.")
        return (None, baseline) if baseline else (method, name_of(method))
    default = "link-blend" if job == "link" else DEFAULT_METHOD
    task = job if job in TASKS else "node"
    estimator = aimed_at(task, default if method is None else method, seed, params)
    return estimator, None if method is None else name_of(estimator)


def _graph(data: Any, subject: Any, job: str, reading: dict[str, Any]) -> Graph:
    if data is None and isinstance(subject, Embedding):
        if job in _LINKS:
            raise InputError(
                "To leave out the links that are known, predict needs the graph as well as the "
                "vectors: predict(graph, vectors), or gravec predict GRAPH --vectors FILE."
            )
        data = Graph.of_nodes(subject.ids, attributes=subject.attributes)
    elif isinstance(subject, Embedding):
        refuse_events(subject)
    graph = read(data, **reading)
    if job in _LINKS and graph.isolated.all():
        raise InputError(
            "The graph has no edge between two nodes to learn links from. If the file holds "
            "vectors, give the graph too: gravec predict GRAPH --vectors FILE."
        )
    return graph


def _matched(graph: Graph, vectors: Embedding) -> tuple[Graph, Embedding]:
    """The graph with what the vectors know of its nodes, and the vectors in the graph's order."""
    vectors.require_finite()
    rows = vectors.match_rows(graph.ids)
    kept = {name: np.where(rows < 0, None, a[rows]) for name, a in vectors.attributes.items()}  # type: ignore[call-overload]
    graph = replace(graph, attributes=kept | graph.attributes)
    if graph.types is None and vectors.types is not None:
        kinds = np.where(rows < 0, "other", vectors.types[rows]).tolist()
        code = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        graph = replace(graph, types=Categories(id_array(code), np.array([*map(code.get, kinds)])))
    if np.array_equal(rows, np.arange(len(vectors))):
        return graph, replace(vectors, ids=graph.ids, **graph.node_facts())
    placed = on_graph(vectors, graph, rows)
    if missing := np.count_nonzero(rows < 0):
        note(f"{missing:,} nodes of the graph have no vector; theirs come from their neighbours.")
    return graph, placed
