from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import gravec
from gravec.embedding.comparisons import Columnwise, Comparison, Distance
from gravec.engines.triple import losses, products, tables
from gravec.engines.triple.feature_maps import feature_maps
from gravec.engines.triple.sampling import Negatives, batches
from gravec.engines.triple.training import train_on
from gravec.engines.triple.triples import Triples
from gravec.errors import NumericalError, ParameterError

COMPARISONS = [Comparison(), Distance(), *map(Columnwise, ("ABSOLUTE", "MODULUS", "LOGARITHM"))]


def random_triples(count, n, kinds, rng):
    heads, relations, tails = rng.integers(0, [[n], [kinds], [n]], (3, count))
    return Triples(heads, relations, tails, np.ones(count), kinds)


@pytest.mark.parametrize("comparison", COMPARISONS, ids=str)
@pytest.mark.parametrize("width", [6, 300])
def test_a_table_and_its_gradient_are_those_of_the_pairs(comparison, width):
    rng = np.random.default_rng(0)
    sides = [
        torch.tensor(rng.uniform(0.05, 5, (2, n, width)), dtype=torch.float32) for n in (5, 70)
    ]
    (queries, keys), weights = (
        (s.requires_grad_() for s in sides),
        torch.tensor(rng.random((2, 5, 70))),
    )
    tables_ = (
        products.score_table(comparison, *sides),
        comparison.pairs(queries[:, :, None], keys[:, None]),
    )
    fast, slow = ([t, *torch.autograd.grad((t * weights).sum(), sides)] for t in tables_)
    for ours, theirs in zip(fast, slow, strict=True):
        torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_softmax_loss_is_cross_entropy(dtype):
    scores = torch.tensor(3 * np.random.default_rng(0).normal(size=(2, 9, 71))).to(dtype)
    scores.requires_grad_()
    ours = losses.softmax(scores[..., 0].float(), scores[..., 1:].clone(), 0)
    theirs = -scores.float().log_softmax(-1)[..., 0]
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-5 if dtype == torch.float32 else 0.02)
    gradients = (torch.autograd.grad(loss.sum(), scores)[0] for loss in (ours, theirs))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(("shape", "rate"), [((16, 16), 0), ((2, 1), 0), ((6, 7), 0.3)])
def test_the_fused_feature_maps_are_those_of_torchs_layers(shape, rate):
    torch.manual_seed(0)
    pictures, filters = torch.randn(150, *shape) + 0.5, torch.randn(3, 9)
    norm = torch.nn.BatchNorm2d(3)
    for part in norm.parameters():
        torch.nn.init.uniform_(part, -1, 1)
    inputs, twin = (pictures.requires_grad_(), filters.requires_grad_()), deepcopy(norm)
    ours = feature_maps(pictures, filters, norm, rate)
    maps = torch.conv2d(pictures[:, None], filters.view(3, 1, 3, 3), padding=1)
    whole = twin(maps).relu().flatten(2)
    assert (ours[whole > 0] == 0).float().mean() == pytest.approx(rate, abs=0.02)
    theirs, slopes = whole * (ours > 0) / (1 - rate), torch.randn_like(ours)

    def outcome(out, layer):
        gradients = torch.autograd.grad(out, (*inputs, *layer.parameters()), slopes)
        return out, layer.running_mean, layer.running_var, *gradients

    for found, expected in zip(outcome(ours, norm), outcome(theirs, twin), strict=True):
        assert (found - expected).norm() < 1e-4 * expected.norm()


@pytest.mark.parametrize("name", ["complex", "rotate", "hake"])
@pytest.mark.parametrize(("narrow", "within"), [(False, 1e-3), (True, 0.03)])
def test_the_fused_loss_has_the_gradients_of_autograd(name, narrow, within, monkeypatch):
    rng, method = np.random.default_rng(0), gravec.registry.find(name).load()
    method, triples = method(dim=22, regularization=0.02), random_triples(300, 90, 3, rng)
    triples = replace(triples, weights=rng.uniform(0.5, 2, 300))
    parts = (
        tables.Table(0.5 * rng.normal(size=shape).astype("f4")) for shape in ((90, 22), (6, 22))
    )
    model = method.model(*parts, triples)
    model.relations.values = model.relations.values[
        :, : method.relations(6).values.shape[1]
    ].clone()
    _, batch = next(batches(triples, 256, 8, Negatives(triples.degrees(90), 37, rng), rng))
    assert len(batch.hits) > 0 < len(batch.negatives) - 1

    def loss_and_gradients():
        loss = 3 * model(batch)
        rows = [copy for table in model.children() for _, copy in table._taken]
        for table in model.children():
            table._taken.clear()
        return loss, *torch.autograd.grad(loss, rows)

    with monkeypatch.context() as patch:
        patch.setattr(products, "has_bfloat16", lambda: narrow)
        patch.setattr(products, "_PRODUCTS_FOR_BFLOAT16", 0)
        fused = loss_and_gradients()
    monkeypatch.setattr("gravec.engines.triple.model.on_cpu", lambda tensor: False)
    for ours, theirs in zip(fused, loss_and_gradients(), strict=True):
        assert (ours - theirs).norm() < within * theirs.norm()


def test_both_row_updates_are_adagrad_and_leave_other_rows_alone():
    rng = np.random.default_rng(0)
    start, gradients = rng.normal(size=(6, 37)).astype("f4"), rng.normal(size=(4, 37)).astype("f4")
    rows, squares, expected = np.array([4, 1, 4, 0]), np.ones(6), start.copy()
    np.add.at(squares, rows, (gradients**2).mean(axis=1))
    np.subtract.at(expected, rows, 0.3 * gradients / np.sqrt(squares[rows, None]))
    for update in (tables._update, tables._update_on_cpu):
        values, state = torch.tensor(start), torch.ones(6)
        update(values, state, torch.tensor(rows), torch.tensor(gradients), 0.3)
        np.testing.assert_allclose(values, expected, atol=1e-6)
        np.testing.assert_allclose(state, squares, rtol=1e-6)


@settings(max_examples=40, deadline=None)
@given(st.integers(1, 700), st.integers(1, 300), st.integers(1, 200), st.integers(1, 40))
def test_a_pass_has_each_triple_once_and_marks_each_drawn_answer(count, size, wanted, kinds):
    rng = np.random.default_rng(count)
    triples = random_triples(count, 150, kinds, rng)
    negatives, seen = Negatives(triples.degrees(150, loops=True), wanted, rng), []
    for _, batch in batches(triples, size, 8, negatives, rng):
        real = batch.weights > 0
        seen += batch.triples[real].tolist()
        assert (triples.relations[batch.triples] == batch.relations[0])[real].all()
        assert all(len(set(row)) == len(row) for row in batch.negatives.tolist())
        answers = batch.ends[::-1].reshape(len(batch.negatives), -1, 1)
        assert batch.hits.tolist() == np.flatnonzero(answers == batch.negatives[:, None]).tolist()
    assert sorted(seen) == list(range(count))


def test_corrected_negatives_estimate_a_sum_over_all_entities():
    rng = np.random.default_rng(0)
    sizes, values = np.r_[0, 500, rng.integers(1, 9, 98)], rng.random(100)
    drawn, corrections, _ = Negatives(sizes, 10, rng).draw(np.ones((2, 2**17), int), rng)
    estimate = (values[drawn] * np.exp(corrections)).sum(axis=1).mean()
    assert estimate == pytest.approx(values[1:].sum(), rel=0.02)


def test_a_part_of_the_tables_trains_in_place():
    rng, method = np.random.default_rng(0), gravec.ComplEx(dim=8, epochs=5)
    triples = random_triples(200, 30, 2, rng)
    values, squares = rng.normal(0, 0.1, (40, 8)).astype("f4"), np.zeros(40, "f4")
    before = values.copy()
    model = method.model(tables.Table(values, squares), method.relations(4), triples)
    loss = train_on(model, triples, method.plan(200), rng, "part")["loss"]
    assert loss[-1] < loss[0]
    assert (
        (values != before).any(axis=1).tolist()
        == (squares > 0).tolist()
        == [True] * 30 + [False] * 10
    )


@pytest.mark.parametrize("named", [("train", "valid", "test"), ("valid", "test")])
def test_a_split_is_respected_and_the_best_validated_state_is_kept(family, named):
    part = np.arange(family.n_edges) % 10
    split = {"train": part > 1, "valid": part == 1, "test": part == 0}
    edges = replace(family.edges, split={name: split[name] for name in named})
    other = replace(edges, targets=np.where(part == 0, 0, edges.targets))
    first, second = (
        gravec.embed(family.with_edges(e), "complex", dim=16, epochs=10, batch_size=128)
        for e in (edges, other)
    )
    assert np.array_equal(first.vectors, second.vectors)
    with pytest.warns(gravec.GravecWarning, match="elsewhere"):
        again = gravec.evaluate(family.with_edges(replace(edges, split=split)[part > 0]), first)
    assert again.metrics["mrr"] == pytest.approx(first.info["validation"], abs=1e-6)


def test_a_hub_many_relations_and_loops_train_in_bfloat16_sized_steps():
    rng, n = np.random.default_rng(0), 6000
    triples = {"head": np.r_[np.zeros(n, int), 5], "tail": np.r_[1 : n + 1, 5]}
    graph = gravec.read({**triples, "relation": rng.integers(0, 2000, n + 1)})
    loss = gravec.embed(graph, "rotate", dim=32, epochs=3, batch_size=512).info["loss"]
    assert loss[-1] < loss[0]


def test_bad_settings_are_named(family):
    with pytest.raises(ParameterError, match="need a margin"):
        gravec.embed(family, "transe", loss="margin")
    with pytest.raises(NumericalError, match="Lower learning_rate"):
        gravec.embed(family, "complex", dim=8, epochs=2, learning_rate=1e20)


def test_a_batch_of_weightless_triples_is_harmless(family):
    edges = replace(family.edges, weights=1.0 * (family.edges.relations.codes == 0))
    loss = gravec.embed(family.with_edges(edges), "complex", dim=8, epochs=2).info["loss"]
    assert loss[-1] < loss[0]


def test_the_adversarial_and_margin_losses_follow_their_papers():
    scores = 3 * np.random.default_rng(0).normal(size=(4, 9))
    true, wrong, odds = scores[:, 0], scores[:, 1:], 1 / (1 + np.exp(-2 - scores))
    given = torch.tensor(true), torch.tensor(wrong, requires_grad=True), 2
    shares = np.exp(wrong) / np.exp(wrong).sum(1, keepdims=True)
    found = losses.adversarial(*given)
    expected = -np.log(odds[:, 0]) - (shares * np.log(1 - odds[:, 1:])).sum(1)
    np.testing.assert_allclose(found.detach(), expected)
    # The shares are constants to the gradient.
    np.testing.assert_allclose(torch.autograd.grad(found.sum(), given[1])[0], shares * odds[:, 1:])
    expected = np.maximum(2 - true[:, None] + wrong, 0).mean(1)
    np.testing.assert_allclose(losses.hinge(*given).detach(), expected)


def test_conve_trains_alike_with_and_without_the_fused_maps(monkeypatch):
    method, triples = (
        gravec.ConvE(dim=12, dropout=0),
        random_triples(9, 9, 1, np.random.default_rng(0)),
    )
    model = method.model(method.entities(9), method.relations(2), triples)
    sides = torch.randn(2, 20, 1, 13), torch.randn(2, 20, 1, 12)
    monkeypatch.setattr("gravec.engines.triple.networks.has_bfloat16", lambda: False)
    fused = model.queries(*sides)
    monkeypatch.setattr("gravec.engines.triple.networks.on_cpu", lambda tensor: False)
    torch.testing.assert_close(fused, model.queries(*sides), atol=1e-4, rtol=0)


def test_only_a_short_run_lowers_the_default_penalty():
    penalties = [gravec.ComplEx(epochs=epochs).penalty(50_000) for epochs in (5, 10, None)]
    assert penalties == [0.0707, 0.1, 0.1]
    assert gravec.ComplEx(epochs=5, regularization=0.1).penalty(50_000) == 0.1
