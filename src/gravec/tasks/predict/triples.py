"""Answers to questions such as (head, relation, ?)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gravec import registry
from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.embedding.naming import Names
from gravec.embedding.relational import relation_numbers
from gravec.engines.triple.ranking import Answers, Known, filtered_ranks, in_blocks
from gravec.engines.triple.triples import Triples
from gravec.errors import InputError, ParameterError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.graph.schema import require_relations
from gravec.messages import muted
from gravec.tasks.predict.prediction import Prediction
from gravec.tasks.protocols.triple import (
    answers_of,
    rank_metrics,
    scores_relations,
    with_validation,
)
from gravec.tasks.scoring.triple_rules import triple_baselines
from gravec.tasks.subjects import embed, name_of


@dataclass(frozen=True)
class Questions:
    """Rows of entities, and numbers among ``names``. Those past its end ask for heads."""

    entities: Array
    relations: Array
    names: Array

    @classmethod
    def parse(cls, query: Any, entities: Names, by: str | None, names: Array) -> Self:
        """From (head, relation, "?") or ("?", relation, tail), or a list of such. None is "?"."""
        many = isinstance(query, list) and query and all(isinstance(q, tuple | list) for q in query)
        asked = []
        for each in query if many else [query]:
            parts = each if isinstance(each, tuple | list) else ()
            blanks = [part is None or (isinstance(part, str) and part == "?") for part in parts]
            if blanks not in ([False, False, True], [True, False, False]):
                raise ParameterError(
                    f"A query is (head, relation, '?') or ('?', relation, tail), not {each!r}."
                )
            asked.append((each[2] if blanks[0] else each[0], each[1], blanks[0]))
        given, relations, back = zip(*asked, strict=True)
        numbers = relation_numbers(names, relations) + len(names) * np.array(back)
        return cls(entities.find(given, by), numbers, names)


def predict_triples(
    graph: Graph,
    subject: Estimator | Embedding,
    query: Any,
    by: str | None,
    among: Array,
    k: int,
    seed: int,
) -> Prediction:
    """The ``k`` best answers to each query that the graph lacks."""
    finished, n = isinstance(subject, Embedding), graph.n_nodes
    if not (finished and graph.isolated.all()):
        require_relations(graph)
    auto = isinstance(subject, Estimator) and subject.method.name == "auto"
    answering = isinstance(subject, Estimator) and "queries" in subject.method.promises
    if not (auto or answering or scores_relations(subject)):
        raise ParameterError(
            f"{name_of(subject)} cannot score relations. Try the method 'complex'."
        )
    names = subject.relations if graph.relations is None else graph.relations.names  # type: ignore[union-attr]
    questions = Questions.parse(query, Names.of(graph), by, names)  # type: ignore[arg-type]
    known = (
        None
        if graph.relations is None
        else Known([Triples.of(graph.edge_list(), graph.directed)], n)
    )

    if isinstance(subject, Embedding):
        answers, blank = answers_of(subject, questions.names), subject.untrained
        _require_learned(graph, questions.entities, blank)
        method, validation = name_of(subject), dict[str, float]()
        trust = "The vectors were made beforehand, so nothing could be held out to test them."
    else:
        assert known is not None
        _require_learned(graph, questions.entities, blank := graph.isolated)
        model = None if auto and not registry.find("complex").installed else subject
        method, answers, validation, trust = _validated(graph, model, known, questions, seed)
    left_out = (
        "Known triples are left out." if known else "Give the graph to leave out known triples."
    )
    barred, own = np.flatnonzero(blank | ~among), _reflexive(graph, questions)
    columns = _best(answers, questions, known, barred, own, k, graph.ids)
    return Prediction(columns, method, f"Ranked by {method}. {left_out} {trust}", validation)


def _reflexive(graph: Graph, questions: Questions) -> Array:
    """For each question, whether the graph joins any entity to itself by its relation."""
    if graph.relations is None:
        return np.zeros(len(questions.entities), bool)
    edges = graph.edge_list()
    looped = graph.relations.codes[edges.sources == edges.targets]
    return np.isin(questions.relations % len(questions.names), looped)


def _require_learned(graph: Graph, rows: Array, blank: Array) -> None:
    if blank[rows].any():
        entity = graph.ids[rows[blank[rows]]].tolist()[0]
        raise InputError(
            f"No training triple joins {entity!r} to another entity: it has no answers."
        )


def _validated(
    graph: Graph, estimator: Estimator | None, known: Known, questions: Questions, seed: int
) -> tuple[str, Answers, dict[str, float], str]:
    """What answers, and how it did on triples that it had not learned from.

    The better of the counts answers if there is no estimator, or if one of them beats ``auto``.
    """
    # Rules lead from one relation of a pair to another, so only single triples show their use.
    rng, singly, n = np.random.default_rng(seed), estimator is None, graph.n_nodes
    split = with_validation(graph, rng, questions.entities, singly)
    edges = split.edge_list()
    train, valid = (Triples.of(edges[mask], graph.directed) for mask in edges.split.values())
    rankers = ({} if estimator is None else _trained(split, estimator)) | triple_baselines(train, n)
    method = next(iter(rankers))
    if not len(valid):
        return method, rankers[method], {}, "The graph is too small to hold triples out for a test."
    asked, barred = valid.both_ways(), np.flatnonzero(graph.isolated)
    found = {
        name: rank_metrics(filtered_ranks(answers, asked, known, barred))
        for name, answers in rankers.items()
    }
    winner = max(found, key=lambda name: found[name]["mrr"])
    if estimator is None:  # Counting again is cheap, and the held-out triples are evidence too.
        method, rankers = winner, triple_baselines(Triples.of(edges, graph.directed), n)
    elif estimator.method.name == "auto" and winner != method:
        name, answers, best, trust = _validated(graph, None, known, questions, seed)
        return name, answers, best, f"{trust} In a test of its own, {method} lost to {winner}."
    best = found.pop(method)
    rivals = " and ".join(f"{other['mrr']:.3f} for {name}" for name, other in found.items())
    how = "singly" if singly else "with all else that joins their two entities"
    trust = (
        f"On {len(valid):,} triples held out {how}, the true answer came first "
        f"{best['hits@1']:.0%} of the time and in the top ten {best['hits@10']:.0%}: an MRR of "
        f"{best['mrr']:.3f}, against {rivals}."
    )
    return method, rankers[method], best, trust


def _trained(graph: Graph, estimator: Estimator) -> dict[str, Answers]:
    """The method's name, and its answers after learning from the train part."""
    assert graph.relations is not None
    seen, edges = graph, graph.edge_list()
    if not (estimator.method.name == "auto" or scores_relations(estimator)):
        # It knows nothing of a valid part.
        seen = graph.with_edges(replace(edges[edges.split["train"]], split={}))
    with muted():
        embedding = embed(estimator, seen)
    name = embedding.info.get("method", estimator.method.name)
    return {name: answers_of(embedding, graph.relations.names)}


def _best(
    answers: Answers,
    questions: Questions,
    known: Known | None,
    barred: Array,
    reflexive: Array,
    k: int,
    ids: Array,
) -> dict[str, Array]:
    entities, relations, k = questions.entities, questions.relations, min(k, len(ids))
    found, values = np.empty((len(entities), k), np.int64), np.empty((len(entities), k))

    def keep(some: Array, scores: Array) -> None:
        if known:
            scores[known.answers(entities[some], relations[some])] = -np.inf
        scores[:, barred] = -np.inf
        others = np.flatnonzero(~reflexive[some])
        scores[others, entities[some[others]]] = -np.inf
        for question, row in zip(some, scores, strict=True):
            near = np.flatnonzero(row >= np.partition(row, -k)[-k])
            found[question] = near[np.argsort(-row[near], kind="stable")[:k]]
            values[question] = row[found[question]]

    in_blocks(answers, entities, relations, len(ids), keep)
    question, place = np.nonzero(np.isfinite(values))
    back, relation = np.divmod(relations[question], len(questions.names))
    ends = entities[question], found[question, place]
    return {
        "head": ids[np.where(back, ends[1], ends[0])],
        "relation": questions.names[relation],
        "tail": ids[np.where(back, *ends)],
        "score": values[question, place],
        "rank": place + 1,
    }
