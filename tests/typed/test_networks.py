"""Each network against its formula in dense NumPy or against PyG."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax, softmax
from torch.nn import functional
from torch_geometric.nn import LightGCN, SignedConv

import gravec
import gravec.engines.neural.pyg_layers  # It mends PyG's reading of annotations.
from gravec.engines import factor
from gravec.engines.neural.autoencoder import RowAutoencoder
from gravec.engines.neural.pairs import Rivals, inner_products
from gravec.engines.neural.sparse import Csr
from gravec.engines.walk.path_pairs import PathPairs
from gravec.errors import InputError
from gravec.graph.schema import Schema
from gravec.recipes.typed.common import filled
from gravec.recipes.typed.dmgi import Consensus
from gravec.recipes.typed.lightgcn import smoothed
from gravec.recipes.typed.pinsage import Convolve
from gravec.recipes.typed.signed_gcn import Balance, signed_losses
from tests import graphs
from tests.typed.helpers import camps, library, shop, table

pytestmark = pytest.mark.filterwarnings("ignore::gravec.GravecWarning")


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng([]), torch.no_grad():
        torch.manual_seed(0)
        yield


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-4, atol=2e-4)


def scrambled(model, graph):
    """The model's encoder with random weights, its batch, and its kinds of message."""
    reader, features = model._reader(graph)
    encoder = model._encoder(reader).eval()
    for weights in encoder.parameters():
        weights.normal_(0, 0.5)
    return encoder, model._inputs(graph, reader, features).whole


def test_han_attends_within_each_metapath_and_then_among_them():
    graph, model = library(30), gravec.HAN(hidden=6, heads=2, dim=3, metapaths=["PAP", "PVP"])
    graph = replace(graph, features=np.random.default_rng(0).random((graph.n_nodes, 5), "f4"))
    encoder, batch = scrambled(model, graph)
    layer, types, a = encoder.layers[0], graph.types.codes, graph.adjacency.toarray()
    h, papers, results = layer.project(batch.x)[types == 1].view(-1, 2, 3), types == 1, []
    # The kinds: PAP at authors, PAP at papers, PVP at papers.
    for kind, middle in ((1, 0), (2, 2)):
        steps = a[papers][:, types == middle]
        sent, received = ((h * w[kind]).sum(2) for w in (layer.sending, layer.receiving))
        scores = functional.leaky_relu(received[:, None] + sent, 0.2)
        scores[steps @ steps.T == 0] = -np.inf
        mixed = torch.einsum("ijh,jhw->ihw", scores.softmax(1), h)
        results.append(functional.elu(mixed.flatten(1)))
    beta = softmax([layer.importance(z).mean().item() for z in results])
    close(batch.encode(encoder)[papers], encoder.last(beta[0] * results[0] + beta[1] * results[1]))


def test_hgt_matches_a_loop_over_its_edges():
    graph = library(30)
    graph = replace(graph, directed=True).with_edges(graph.edge_list())
    encoder, batch = scrambled(gravec.HGT(hidden=6, heads=2, dim=3, layers=1), graph)
    layer, types, schema = encoder.layers[0], graph.types.codes, Schema(graph)
    x, found = (encoder.first(batch.x) + encoder.biases[types]).tanh(), batch.encode(encoder)
    kinds = np.repeat(np.arange(len(schema.links)), np.diff(schema.bounds))
    assert len(schema.links) == 6
    for node in range(0, graph.n_nodes, 4):
        own, scores, messages = types[node], [], []
        query = layer.queries[own](x[node]).view(2, 3)
        for edge in np.flatnonzero(schema.edges.targets == node):
            sender, kind = schema.edges.sources[edge], kinds[edge]
            sent = layer.keys_and_values[types[sender]](x[sender]).view(4, 3)
            key, message = torch.einsum("hw,hwv->hv", sent, layer.relations[kind]).chunk(2)
            scores.append((key * query).sum(1) * layer.priors[kind] / 3**0.5)
            messages.append(message)
        heard = (torch.stack(scores).softmax(0)[..., None] * torch.stack(messages)).sum(0)
        gate, new = layer.gates[own].sigmoid(), layer.outputs[own](functional.gelu(heard.flatten()))
        close(found[node], encoder.last(layer.norms[own](gate * new + (1 - gate) * x[node])))


@pytest.mark.parametrize("batches", ["full", "neighbours", "cluster-gcn", "graphsaint"])
@pytest.mark.parametrize("name", ["HAN", "HGT"])
def test_typed_networks_classify_and_take_another_graph(name, batches):
    graph = graphs.with_features(library())
    settings = {"dim": 8, "hidden": 16, "epochs": 12, "learning_rate": 0.02, "batch_size": 70}
    model = getattr(gravec, name)(objective="labels", batches=batches, **settings).fit(graph)
    other = graphs.with_features(library(seed=1), seed=1)
    other = other.keep_nodes(other.types.codes < 2)
    assert np.mean(model.predict(other) == graphs.classes_of(other)) > 0.85
    with pytest.raises(InputError, match="trained on a graph that has no"):
        model.transform(graphs.with_types(other))


def test_a_type_without_features_takes_its_neighbours_mean():
    graph = library(30)
    types, a = graph.types.codes, graph.adjacency.toarray()
    x = np.random.default_rng(0).random((graph.n_nodes, 3), "f4") * (types == 0)[:, None]
    found = filled(replace(graph, features=x), x)
    close(found[types == 0], x[types == 0])
    for kind in (1, 2):
        steps = a[types == kind] * (types == kind - 1)
        close(found[types == kind], steps @ found / steps.sum(axis=1, keepdims=True))


def test_dmgi_matches_its_formula():
    rng, model = np.random.default_rng(0), Consensus(4, 3, 2, 10)
    model.vectors.normal_()
    x, order = rng.normal(size=(10, 4)).astype("f4"), rng.permutation(10)
    layers = [graphs.random_graph(10, seed=seed).adjacency / 4 for seed in range(2)]
    real, fake = (
        np.array(
            [a @ f @ m.weight.numpy().T for a, m in zip(layers, model.maps, strict=True)]
        ).clip(0)
        for f in (x, x[order])
    )
    probes = expit(real.mean(axis=1)) @ model.discriminator.weight.numpy().T
    true, false = (expit(np.einsum("lnd,ld->ln", h, probes)) for h in (real, fake))
    near, far = (((model.vectors.numpy() - h.mean(axis=0)) ** 2).sum() for h in (real, fake))
    links, every = [Csr.of(a, "cpu") for a in layers], [torch.arange(10)] * 2
    found = model(torch.tensor(x), links, every, torch.tensor(order))
    close(found, [-np.log(true * (1 - false)).mean(axis=1).sum(), near - far])


def test_lightgcn_smooths_as_pyg_does():
    ties = shop().adjacency
    theirs = LightGCN(ties.shape[0], 4, 3)
    ours = smoothed(
        theirs.embedding.weight, Csr.of(factor.normalized_adjacency(ties).matrix, "cpu"), 3
    )
    close(ours, theirs.get_embedding(torch.tensor(np.array(ties.nonzero())).long()))


@pytest.mark.parametrize("method", ["lightgcn", "pinsage"])
def test_recommenders_find_a_users_taste(method):
    result = gravec.evaluate(shop(), method, "recommend", dim=8, epochs=40, repeats=1, top=14)
    assert result.metrics["recall@14"] > 0.85 > 2 * result.baselines["popularity"]["recall@14"]


@pytest.mark.parametrize("count", [40, 200], ids=["sparse", "dense"])
def test_rivals_keep_the_type_and_products_have_the_right_gradient(count):
    rng, types = np.random.default_rng(0), np.arange(9) % 3
    rows = np.sort(rng.integers(9, size=count))
    others = Rivals(types, rng).like(np.column_stack([rows, rows[::-1]]))
    assert np.array_equal(types[others[:, 0]], types[rows])
    assert set(others.ravel()) == set(range(9))
    with torch.enable_grad():
        z = torch.randn(9, 4, requires_grad=True)
        ways = inner_products(z, rows, others, z.cos()), (z[rows, None] * z.cos()[others]).sum(2)
        close(*(torch.autograd.grad(way.sin().sum(), z)[0] for way in ways))


def test_pinsage_pools_the_most_visited_nodes_by_their_visits():
    ties = graphs.random_graph(12, 0.3, weighted=True).adjacency
    step = factor.transition(ties).matrix.toarray()
    visits = (step + step @ step) * (1 - np.eye(12))
    shares = gravec.PinSage(neighbours=3, num_walks=20_000)._operator(ties)
    kept = shares.toarray() > 0
    assert (kept.sum(axis=1) == 3).all()
    assert (np.where(kept, visits, 9).min(axis=1) > (visits * ~kept).max(axis=1) - 0.02).all()
    expected = visits * kept / (visits * kept).sum(axis=1, keepdims=True)
    assert shares.toarray() == pytest.approx(expected, abs=0.02)
    layer, x = Convolve(5, 4), torch.randn(12, 5)
    joined = torch.cat([x, torch.tensor(shares.toarray()) @ layer.send(x).relu()], 1)
    new = (joined @ torch.cat([layer.own.weight, layer.pooled.weight], 1).T + layer.own.bias).relu()
    close(layer(x, Csr.of(shares, "cpu")), functional.normalize(new))


def test_signed_gcn_passes_messages_as_pyg_does():
    signs, ours, x = camps().adjacency, Balance(5, 3, 2), torch.randn(60, 5)
    first, second = SignedConv(5, 3, True, bias=False), SignedConv(3, 3, False, bias=False)
    maps = first.lin_pos_l, first.lin_neg_l, first.lin_pos_r, first.lin_neg_r
    for theirs, weight in zip(maps, ours.first.weight.chunk(4), strict=True):
        theirs.weight.copy_(weight)
    for state, linear in zip(("pos", "neg"), ours.later[0], strict=True):
        getattr(second, f"lin_{state}_l").weight.copy_(linear.weight[:, :6])
        getattr(second, f"lin_{state}_r").weight.copy_(linear.weight[:, 6:])
    parts = [(signs > 0) * 1.0, (signs < 0) * 1.0]
    edges = [torch.tensor(np.array(part.nonzero())).long() for part in parts]
    found = ours(x, *(Csr.of(factor.transition(part).matrix, "cpu") for part in parts))
    close(found, second(first(x, *edges).tanh(), *edges).tanh())


def test_signed_gcn_loss_matches_its_formula():
    edges, rng = camps().adjacency.tocoo(), np.random.default_rng(0)
    z, odds = rng.normal(size=(60, 4)).astype("f4"), rng.normal(size=(60, 6)).astype("f4")
    i, j, k, foe = edges.row, edges.col, rng.integers(60, size=edges.nnz), edges.data < 0
    linked, absent = (-log_softmax(odds[i, :3] + odds[end, 3:], axis=1) for end in (j, k))
    gap = ((z[i] - z[j]) ** 2).sum(axis=1) - ((z[i] - z[k]) ** 2).sum(axis=1)
    sorting = (linked[~foe, 0].mean() + linked[foe, 1].mean() + absent[:, 2].mean()) / 3
    found = signed_losses(torch.tensor(z), torch.tensor(odds), i, np.column_stack([j, k]), foe)
    close(found, [sorting, gap[~foe].clip(0).mean() + (-gap[foe]).clip(0).mean()])


def test_dne_sbp_loss_matches_its_formula():
    signs, model = camps().adjacency, RowAutoencoder([60, 8, 3])
    model.encoder[0].weight.normal_(0, 0.2)
    rows, a = Csr.of(signs, "cpu"), signs.toarray()
    codes = model.encoder(rows)
    rebuilt, h = model.output(model.decoder(codes)).tanh().numpy(), codes.numpy()
    error = (((rebuilt - a) * np.select([a > 0, a < 0], [2, 2 * 3], 1)) ** 2).sum()
    pull, push = (np.trace(h.T @ (np.diag(w.sum(axis=1)) - w) @ h) for w in (a > 0, a < 0))
    found = gravec.DNESBP(alpha=0.5, beta=2)._loss(model, rows, rows, gamma=3)
    close(found, (error + 0.5 * 2 * (pull - 3 * push)) / 60)


@pytest.mark.parametrize("method", ["signed-gcn", "dne-sbp"])
def test_signed_methods_keep_friends_nearer_than_foes(method):
    embedding = gravec.embed(camps(), method, dim=8, epochs=20)
    scores = embedding.score(0, np.arange(1, 60))
    assert scores[1::2].min() > scores[::2].max()


def test_hin2vec_names_each_pair_by_the_links_that_join_it():
    schema = Schema(library(30))
    pairs = PathPairs(schema, 3, np.random.default_rng(0))
    steps = [schema.matrix(number).toarray() for number in range(len(schema.links))]
    lengths = set()
    for x, place, y in zip(*pairs.draw(300), strict=True):
        digits = np.base_repr(pairs.paths[place], len(steps) + 1)[::-1]
        assert reduce(np.dot, [steps[int(digit) - 1] for digit in digits])[x, y] > 0
        lengths.add(len(digits))
    assert lengths == {1, 2, 3}


def test_hin2vec_loss_is_the_cross_entropy_of_true_and_false_pairs(monkeypatch):
    graph, rng, drawn, rivals, found = library(30), np.random.default_rng(1), [], [], {}
    draw, like = PathPairs.draw, Rivals.like
    monkeypatch.setattr(PathPairs, "draw", lambda *a: drawn.append(draw(*a)) or drawn[-1])
    # One rival for each type, so that the formula need not know how pairs fall into blocks.
    first = np.unique(graph.types.codes, return_index=True)[1][graph.types.codes]
    monkeypatch.setattr(Rivals, "like", lambda *a: rivals.append(like(*a)) or first[rivals[-1]])

    def one_loss(model, tables, losses, *more, **options):
        for name, each in zip(("nodes", "paths"), tables, strict=True):
            found[name] = rng.normal(0, 0.7, each.values.shape)
            each.values[:] = torch.from_numpy(found[name])
        found["loss"] = next(losses(0)).item()
        return {}

    monkeypatch.setattr(gravec.HIN2Vec, "_train", one_loss)
    gravec.HIN2Vec(dim=6, negatives=3).fit(graph)
    ((x, r, y),), nodes = drawn, found["nodes"]
    true, false = (
        expit((nodes[x] * nodes[end] * expit(found["paths"][r])).sum(1)) for end in (y, first[y])
    )
    close(found["loss"], -np.mean(np.log(true) + 3 * np.log(1 - false)))


def test_hin2vec_scores_a_pair_under_each_relation():
    pairs = np.argwhere(np.triu(np.ones((36, 36)), 1))
    groups = {"row": pairs // 6, "column": pairs % 6}
    linked = {name: ends[:, 0] == ends[:, 1] for name, ends in groups.items()}
    rows = [(u, v, name) for name, mask in linked.items() for u, v in pairs[mask].tolist()]
    found = gravec.embed(
        table(rows, "source target relation"),
        "hin2vec",
        dim=32,
        epochs=100,
        window=1,
        negatives=1,
        learning_rate=0.5,
    )
    assert 0 < found.arrays["relations"].min() <= found.arrays["relations"].max() <= 1
    edges = pairs[linked["row"] | linked["column"]]
    in_a_row = edges[:, 0] // 6 == edges[:, 1] // 6
    lead = found.score(*edges.T, "row") - found.score(*edges.T, "column")
    assert np.mean((lead > 0) == in_a_row) > 0.95


@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("wanted", [[31, 4, 17], [-1], [0, -1, 40]])
@pytest.mark.parametrize("name", ["HAN", "HGT"])
def test_a_few_rows_have_the_values_and_gradients_that_they_have_among_all(name, wanted, layers):
    graph = graphs.with_features(library(30)).with_nodes(["alone"])
    encoder, batch = scrambled(getattr(gravec, name)(hidden=6, heads=2, layers=layers), graph)
    wanted, found = np.arange(graph.n_nodes)[wanted], []
    with torch.enable_grad():
        for rows in (batch.encode_at(encoder, wanted), batch.encode(encoder)[wanted]):
            slopes = torch.autograd.grad(rows.sin().sum(), [*encoder.parameters()])
            found.append(torch.cat([each.detach().flatten() for each in (rows, *slopes)]))
    close(*found)


def scored_pairs(monkeypatch, recipe):
    """A list that gets the vectors, rows and others of each call of ``inner_products``."""
    calls = []

    def spy(vectors, rows, others):
        calls.append((vectors.detach().numpy().copy(), rows, others))
        return inner_products(vectors, rows, others)

    monkeypatch.setattr(f"gravec.recipes.typed.{recipe}.inner_products", spy)
    return calls


def test_lightgcn_loss_is_bpr_with_a_penalty_on_each_triple(monkeypatch):
    graph, calls = shop(), scored_pairs(monkeypatch, "lightgcn")
    (loss,) = gravec.embed(graph, "lightgcn", layers=0, epochs=1, penalty=0.3).info["loss"]
    ((z, rows, others),) = calls
    assert graph.adjacency[rows, others[:, 0]].all()
    user, item, rival = z[rows], z[others[:, 0]], z[others[:, 1]]
    each = -np.log(expit((user * (item - rival)).sum(1)))
    close(loss, np.mean(each + 0.3 / 2 * (user**2 + item**2 + rival**2).sum(1)))


def test_pinsage_ranks_each_edge_above_the_best_of_a_growing_pool(monkeypatch):
    graph, calls = shop(), scored_pairs(monkeypatch, "pinsage")
    monkeypatch.setattr("gravec.recipes.typed.pinsage.MaxMargin.steps", 2)
    losses = gravec.embed(graph, "pinsage", dim=8, epochs=3, pool=9, margin=0.01).info["loss"]
    assert [pool.shape[1] for _, _, pool in calls[::2]] == [1, 3, 9]
    (z, rows, pool), (_, _, others) = calls[-2:]
    true, rival = ((z[rows] * z[ends]).sum(1) for ends in others.T)
    np.testing.assert_allclose(rival, (z[rows, None] * z[pool]).sum(2).max(1), atol=1e-6)
    apart = graph.adjacency[rows, others[:, 1]] == 0
    assert losses[-1] == pytest.approx(np.mean((rival - true + 0.01).clip(0) * apart), rel=1e-3)
