"""PyKEEN, with the loss that gravec uses and no regulariser, which would only slow it."""

import time

import numpy as np
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import KG2E, RESCAL, RGCN, ComplEx, ConvE, DistMult, HolE, RotatE, TransE
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory

RANKED_AT_ONCE = 1
MODELS = {"transe": (TransE, 1), "complex": (ComplEx, 2), "rotate": (RotatE, 2)}
MODELS |= {"distmult": (DistMult, 1), "hole": (HolE, 1), "rescal": (RESCAL, 1)}
MODELS |= {"kg2e": (KG2E, 2), "conve": (ConvE, 1), "r-gcn": (RGCN, 1)}
_LAYERS = {
    ConvE: {"output_channels": 8},
    RGCN: {"num_layers": 1, "decomposition": "bases", "decomposition_kwargs": {"num_bases": 2}},
}
_UNREGULARISED = {"regularizer": "no", "regularizer_kwargs": {"weight": 0}}


def _trainer(triples, method, dim, epochs, negatives, batch_size, learning_rate=0.01):
    """The model, and the call that trains it."""
    factory, (kind, floats) = CoreTriplesFactory.create(triples), MODELS[method]
    model = kind(
        triples_factory=factory,
        embedding_dim=dim // floats,
        loss="crossentropy",
        random_seed=0,
        **_LAYERS.get(kind, {}),
        **(_UNREGULARISED if kind in (ComplEx, DistMult, RESCAL) else {}),
        # The usual start of ComplEx, with unit variance, takes many epochs to forget.
        **({"entity_initializer": "xavier_uniform"} if kind is ComplEx else {}),
    )
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=torch.optim.Adam(model.get_grad_params(), learning_rate, fused=True),
        negative_sampler_kwargs={"num_negs_per_pos": negatives},
        automatic_memory_optimization=False,
    )
    options = {"batch_size": batch_size, "use_tqdm": False, "pin_memory": False}
    return model, lambda: loop.train(factory, num_epochs=epochs, **options)


def train(path, *, threads, **settings):
    torch.set_num_threads(threads)
    _, fit = _trainer(torch.tensor(np.load(path)), **settings)
    yield
    yield len(fit())


def triples(path, *, threads, epochs, output, **settings):
    """Seconds per epoch, seconds to rank the timed triples, and their MRR. It saves the tables."""
    torch.set_num_threads(threads)
    known, test, every = (torch.tensor(np.load(path)[part]) for part in ("train", "timed", "every"))
    model, fit = _trainer(known, epochs=epochs, **settings)
    start = time.perf_counter()
    fit()
    trained = time.perf_counter()
    found = RankBasedEvaluator().evaluate(
        model, test, batch_size=RANKED_AT_ONCE, additional_filter_triples=[every], use_tqdm=False
    )
    times = (trained - start) / epochs, time.perf_counter() - trained
    tables = model.entity_representations[0], model.relation_representations[0]
    np.savez(output, *(table().detach().numpy() for table in tables))
    return np.array([*times, found.get_metric("both.realistic.inverse_harmonic_mean_rank")])
