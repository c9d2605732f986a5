"""Answers to questions (entity, relation, ?) from counts alone."""

import numpy as np
from scipy import sparse

from gravec.arrays import Array, distinct
from gravec.engines.triple.ranking import Answers
from gravec.engines.triple.triples import Triples

# Added to the number of cases behind a rule, so that one lucky pair earns little trust.
_DOUBT = 5


def triple_baselines(train: Triples, n: int) -> dict[str, Answers]:
    """How often an entity answers the relation, alone and with rules between relations.

    A rule says that a pair joined by one relation, in either direction, is also joined by the
    relation asked. Its confidence is the share of training pairs for which that holds. Frequency
    is a chance of the same kind: the share of the relation's questions that an entity answers.
    The two count as independent evidence, so a weak rule does not outrank a frequent answer.
    """
    both, kinds = train.both_ways(), 2 * train.n_relations
    ones = np.ones(len(both), np.float32)
    counts = sparse.csr_array((ones, (both.relations, both.tails)), (kinds, n))
    questions = np.bincount(distinct(both.relations * n + both.heads) // n, minlength=kinds)
    shares = sparse.diags_array(1 / (questions + _DOUBT)) @ counts
    pairs, pair = np.unique(both.heads * n + both.tails, return_inverse=True)
    joins = sparse.csr_array((ones, (pair, both.relations)), (len(pairs), kinds)).sign()
    confidence = sparse.csr_array((joins.T @ joins) / (joins.sum(axis=0)[:, None] + _DOUBT))
    heads, tails = np.divmod(pairs, n)
    neighbours = sparse.csr_array(
        (np.ones(len(pairs)), (heads, np.arange(len(pairs)))), (n, len(pairs))
    )

    def frequency(entities: Array, relations: Array) -> Array:
        return shares[relations].toarray()

    def rules(entities: Array, relations: Array) -> Array:
        scores = frequency(entities, relations)
        question, near = neighbours[entities].nonzero()
        which, premise = joins[near].nonzero()
        if len(which):
            trust = confidence[premise, relations[question[which]]]
            cells = question[which], tails[near[which]]
            np.maximum.at(scores, cells, scores[cells] + trust * (1 - scores[cells]))
        return scores

    return {"one-step rules": rules, "relation frequency": frequency}
