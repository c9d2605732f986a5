"""Whether an edge between two nodes would be positive or negative."""

import numpy as np

from gravec.arrays import Array
from gravec.embedding import Embedding
from gravec.errors import InputError
from gravec.estimator import Estimator
from gravec.graph import Graph
from gravec.tasks.predict.prediction import Prediction
from gravec.tasks.protocols.edge import MOST_EXAMPLES, PAST_SIGNS, Sign, joined
from gravec.tasks.scoring.baselines import past_signs
from gravec.tasks.scoring.logistic import fit_logistic
from gravec.tasks.scoring.supervised import scaler
from gravec.tasks.study import Study
from gravec.tasks.subjects import embed, name_of


def predict_signs(
    graph: Graph,
    subject: Estimator | Embedding,
    pairs: tuple[Array, Array],
    seed: int,
    choose: bool,
) -> Prediction:
    """The model of the task 'sign', fitted to every edge and applied to these pairs of rows.

    With ``choose``, the ends' past signs answer if they have the higher AUC on hidden edges.
    """
    from scipy.special import expit

    task, rng, name = Sign(), np.random.default_rng(seed), name_of(subject)
    edges = graph.edge_list()
    known = task.examples(graph, edges[rng.permutation(len(edges))[:MOST_EXAMPLES]], rng)
    if not known.truth.any(axis=0).all():
        raise InputError("Every edge is negative, so there is nothing to tell apart.")
    trust, validation = "NOT validated: the given vectors have seen every edge.", {}
    if not isinstance(subject, Embedding):
        try:
            result = Study(graph, task, 1, seed).run(subject)
        except InputError:
            trust = "NOT validated: too few edges of each sign can be hidden."
        else:
            validation, rule = result.metrics, result.baselines[PAST_SIGNS]
            fifth = "a fifth" if graph.times is None else "the latest fifth"
            trust = f"With {fifth} of the edges hidden: {result.verdict}"
            if choose and rule["auc"] > validation["auc"]:
                name, validation = PAST_SIGNS, rule
    if name == PAST_SIGNS:
        chance = expit(past_signs(graph, *pairs))
    else:
        vectors, operators = embed(subject, graph).vectors, task.operators_for(graph)
        train, asked = (joined(vectors, u, v, operators) for u, v in (known[:2], pairs))
        scale = scaler(train, "columns")
        chance = expit(fit_logistic(scale(train), known.truth[:, 1:]).scores(scale(asked))[:, 0])
    columns = {"source": graph.ids[pairs[0]], "target": graph.ids[pairs[1]]}
    columns |= {"sign": np.where(chance < 0.5, -1, 1), "score": chance}
    summary = f"Signs from {name}; the score is the model's chance of positive. {trust}"
    return Prediction(columns, name, summary, validation)
