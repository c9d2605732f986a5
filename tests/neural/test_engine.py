"""Sparse products, batchers, objectives and the loop."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import logsumexp

from gravec.engines.neural import batchers, operators, pyg_layers
from gravec.engines.neural.adam import Adam
from gravec.engines.neural.batches import Inputs
from gravec.engines.neural.features import dropout, feature_rows
from gravec.engines.neural.loop import train
from gravec.engines.neural.nearness import Neighbourhood, Walks
from gravec.engines.neural.sparse import Csr
from gravec.errors import NumericalError
from tests import graphs


def same_with_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs)
    weights = torch.randn_like(ours)
    found = (torch.autograd.grad((out * weights).sum(), inputs) for out in (ours, theirs))
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


@given(*[st.integers(1, 7)] * 4, st.floats(0, 1), st.integers(0, 99))
def test_attention_products_and_their_gradients(rows, columns, heads, width, density, seed):
    torch.manual_seed(seed)
    matrix = sparse.random_array((rows, columns), density=density, rng=seed, format="csr")
    links, allowed = Csr.of(matrix, "cpu"), torch.tensor(matrix.toarray() > 0)[..., None]
    sizes = rows, columns, columns
    query, key, value = tables = [torch.randn(n, heads, width, requires_grad=True) for n in sizes]
    powers = torch.einsum("ihc,jhc->ijh", query, key).double().exp() * allowed
    weights = (powers / powers.sum(1, keepdim=True).clamp(min=1e-30)).float()
    ours = links.mix(links.softmax(links.dots(query, key)), value)
    same_with_gradients(ours, torch.einsum("ijh,jhc->ihc", weights, value), tables)


def test_sparse_features_act_as_dense_ones():
    matrix = sparse.random_array((9, 7), density=0.3, rng=0, format="csr")
    x, dense, layer = (
        feature_rows(matrix, "cpu"),
        feature_rows(matrix.toarray(), "cpu"),
        torch.nn.Linear(7, 3),
    )
    same_with_gradients(layer(x), layer(dense), [*layer.parameters()])
    for use in (lambda t: t.T, lambda t: torch.cat([t, t], 1), lambda t: t[2:] + 1, torch.sum):
        torch.testing.assert_close(use(x), use(dense))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(333, 999), rate)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def inputs_of(graph):
    ties = graph.adjacency
    features = np.random.default_rng(0).normal(size=(graph.n_nodes, 3)).astype("f4")
    return Inputs(features, operators.convolution(ties), ties, "cpu")


def twice(x, links):
    first, second = links if isinstance(links, list) else (links, links)
    return second @ (first @ x)


@given(st.integers(1, 6), st.integers(1, 6), st.booleans(), st.integers(0, 99))
def test_neighbours_are_real_distinct_and_within_the_fan_out(first, second, layered, seed):
    inputs = inputs_of(graphs.random_graph(40, 0.08, seed=seed))
    rng = np.random.default_rng(seed)
    batch = batchers.Neighbours(inputs, 5, rng, (first, second), layered).around(np.arange(3, 8))
    links, dense = batch.links[0] if layered else batch.links, inputs.operator.toarray()
    senders, receivers = batch.nodes[links.edge_index.numpy()]
    assert len(set(batch.nodes)) == len(batch.nodes)
    assert len({*zip(senders, receivers, strict=True)}) == len(senders)
    assert dense[receivers, senders].all()
    for node in np.unique(receivers):
        most = first if node in batch.rows else second
        assert (receivers == node).sum() == 1 + min(most, np.count_nonzero(dense[node]) - 1)
    assert (inputs.scratch == -1).all()


@pytest.mark.parametrize("layered", [True, False])
def test_a_fan_out_past_every_degree_is_exact(layered):
    inputs, rows = inputs_of(graphs.random_graph(60, 0.03, weighted=True)), np.array([7, 2, 40])
    batch = batchers.Neighbours(inputs, 3, np.random.default_rng(0), (60, 60), layered).around(rows)
    torch.testing.assert_close(batch.encode(twice), inputs.whole.encode(twice)[rows])


@pytest.mark.parametrize("kind", ["neighbours", "fastgcn"])
def test_sampled_products_are_unbiased(kind):
    inputs, rng = inputs_of(graphs.random_graph(12, 0.3, weighted=True)), np.random.default_rng(0)
    if kind == "fastgcn":
        batcher, product = batchers.Layers(inputs, 3, rng, 2), twice
    else:
        batcher, product = batchers.Neighbours(inputs, 3, rng, (2,), False), lambda x, a: a @ x
    draws = torch.stack([batcher.around(np.arange(3)).encode(product) for _ in range(600)])
    error = (draws.mean(0) - inputs.whole.encode(product)[:3]).abs()
    assert (draws.std(0) > 0.01).all()
    assert (error < 4 * draws.std(0) / 600**0.5).all()


@pytest.mark.parametrize("sampler", ["walk", "edge", "node"])
def test_graphsaint_weights_undo_its_rates_of_inclusion(sampler):
    inputs = inputs_of(graphs.random_graph(12, 0.15))
    batcher = batchers.Saint(inputs, 8, np.random.default_rng(0), sampler)
    count, shares, products = len(batcher._seeds), np.zeros(12), np.zeros((12, 3))
    for batch in [batch for _ in range(count) for batch in batcher.epoch(None)][:count]:
        share = batch.weights / len(batch.rows) / count
        shares[batch.rows] += share
        products[batch.rows] += 12 * share[:, None] * (batch.links @ batch.x).numpy()
    np.testing.assert_allclose(shares, 1 / 12)
    np.testing.assert_allclose(products, inputs.operator @ inputs.features, atol=1e-5)


def test_clusters_cover_each_node_once_and_keep_most_edges():
    inputs = inputs_of(graphs.graph_of([(i, (i + k) % 2000) for i in range(2000) for k in (1, 2)]))
    batches = list(batchers.Clusters(inputs, 500, np.random.default_rng(0)).epoch(None))
    assert sorted(np.concatenate([batch.rows for batch in batches])) == list(range(2000))
    assert len(batches) == 4
    assert sum(len(batch.links.values) for batch in batches) > 0.95 * inputs.operator.nnz
    torch.testing.assert_close(
        batches[0].links @ torch.ones(len(batches[0].rows), 1), torch.ones(len(batches[0].rows), 1)
    )


@pytest.mark.parametrize("objective", [Walks, Neighbourhood])
def test_pair_losses(objective, monkeypatch):
    inputs = inputs_of(graphs.disjoint_pairs(5))
    monkeypatch.setattr(objective, "reach", 1)
    monkeypatch.setattr(objective, "_noise", lambda self, batch: np.array([0, 3, 3]))
    unit = inputs.features / np.linalg.norm(inputs.features, axis=1, keepdims=True)
    near, far = (unit * unit[np.arange(10) ^ 1]).sum(1), unit @ unit[[0, 3, 3]].T
    expected = {
        Walks: np.logaddexp(0, -near) + np.logaddexp(0, far).sum(1),
        Neighbourhood: logsumexp(np.c_[near, far] / 0.5, axis=1) - near / 0.5,
    }[objective]
    loss = objective(3, np.random.default_rng(0)).loss(lambda x, links: x, inputs.whole)
    assert float(loss) == pytest.approx(expected.mean(), rel=1e-5)


def test_supergat_penalty_teaches_attention_to_tell_edges():
    torch.manual_seed(0)
    graph = graphs.communities()
    batch = replace(inputs_of(graph), features=np.eye(120, dtype="f4")).whole
    layer = pyg_layers.EdgeAttention(120, 4, heads=2, share=1)

    def losses(epoch):
        batch.encode(layer)
        yield layer.penalty

    train(layer, losses, [Adam(layer.parameters(), 0.05)], name="test", epochs=30)
    z, linked = layer.lin(batch.x).detach().numpy(), graph.adjacency.toarray() > 0
    assert (z @ z.T)[linked].mean() > (z @ z.T)[~linked].mean() + 1


def counting(scores, **options):
    """A weight that rises by 1 an epoch, validated by these scores."""
    model, scores = torch.nn.Linear(1, 1), iter(scores)
    torch.nn.init.zeros_(model.weight)
    optimizers = [torch.optim.SGD(model.parameters(), 1)]
    options = {"name": "test", "epochs": 9, "validate": lambda: next(scores), **options}
    info = train(model, lambda epoch: [-model.weight.sum()], optimizers, **options)
    return model.weight.item(), len(info["loss"])


def test_training_stops_after_its_patience_and_restores_the_best():
    assert counting([1, 3, 2, 3, 9], patience=2) == (2, 4)
    assert counting([1, 3, 2, 9], patience=1, every=2) == (4, 6)
    assert counting([], validate=None) == (9, 9)


def test_divergence_is_an_error():
    model = torch.nn.Linear(1, 1)
    with pytest.raises(NumericalError, match="learning_rate"):
        train(model, lambda epoch: [model.weight.sum() / 0], [], name="test", epochs=1)


@given(*[st.integers(1, 7)] * 2, st.floats(0, 1), st.sampled_from([(), (3,), (2, 2)]))
def test_rows_at_the_entries_and_their_gradients(rows, columns, density, shape):
    matrix = sparse.random_array((rows, columns), density=density, rng=0, format="csr")
    links, (i, j) = Csr.of(matrix, "cpu"), map(torch.tensor, matrix.tocoo().coords)
    left, right = tables = [torch.randn(n, *shape, requires_grad=True) for n in (rows, columns)]
    ours = links.at_receivers(left) * links.at_senders(right)
    same_with_gradients(ours, left[i] * right[j], tables)


def test_adam_takes_the_steps_of_pytorchs():
    def trained(kind):
        a, b, c = (torch.linspace(-1, 2, 5).requires_grad_() for _ in range(3))
        optimizer = kind([{"params": [a], "weight_decay": 0.3}, {"params": iter([b])}], 0.1)
        optimizer.add_param_group({"params": [c], "lr": 0.5})
        for step in range(6):
            optimizer.param_groups[0]["lr"] *= 0.9
            ((a * c).sin().sum() + (b.exp().sum() if step % 2 else 0)).backward()
            optimizer.step()
            optimizer.zero_grad()
        return a, b, c

    torch.testing.assert_close(trained(Adam), trained(torch.optim.Adam))
