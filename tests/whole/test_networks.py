"""Each network's own step against its formula, or against PyG."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg

import gravec
import gravec.engines.neural.pyg_layers  # It mends PyG's reading of annotations.
from gravec.engines.neural import layer_sums
from gravec.engines.neural.packs import reader_for
from gravec.engines.whole.batch import Batch
from gravec.engines.whole.surroundings import positions, ranking, receptive_fields
from gravec.errors import InputError, ParameterError
from gravec.tasks.whole.task import Graphs
from tests.whole import samples

SHAPES = [nx.lollipop_graph(4, 3), nx.circular_ladder_graph(3), nx.Graph([(0, 1), (2, 3), (3, 4)])]
LABELLED = [samples.labelled(shape, k, features=2) for k, shape in enumerate(SHAPES)]
GRAPHS = gravec.read_collection(LABELLED)


def parts(model):
    """An untrained module, and its input."""
    torch.manual_seed(0)
    reader = reader_for(GRAPHS.packed)
    return model._pooler(reader, 6).eval().requires_grad_(False), model._everything(GRAPHS, reader)


def each_graph(table):
    links = (torch.tensor(nx.to_numpy_array(shape), dtype=torch.float32) for shape in SHAPES)
    return zip(links, table.split([*map(len, SHAPES)]), strict=True)


def test_gin_reads_out_the_sums_of_every_layer():
    module, pack = parts(gravec.GIN(hidden=5))
    for found, (links, x) in zip(module.pooled(pack), each_graph(pack.batch.x), strict=True):
        sums = [x.sum(0)]
        for layer in module.encoder.layers:
            x = layer.nn(layer.first(x + links @ x)).relu()
            sums.append(x.sum(0))
        torch.testing.assert_close(found, torch.cat(sums), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("training", [True, False])
def test_fused_gin_has_the_sums_gradients_and_running_moments_of_its_layers(training, monkeypatch):
    def results():
        module, pack = parts(gravec.GIN(hidden=32, layers=3))
        encoder = module.encoder.train(training).requires_grad_()
        for weights in encoder.parameters():
            weights.data += 0.1 * torch.randn_like(weights)
        sums = module.pooled(replace(pack, graphs=np.array([2, 0, 1])))
        (sums * torch.randn_like(sums)).mean().backward()
        moments = [table for name, table in encoder.named_buffers() if "running" in name]
        return module.fused, [sums, *moments, *(weights.grad for weights in encoder.parameters())]

    fused, found = results()
    monkeypatch.setattr(layer_sums.LayerSums, "suits", lambda *_: False)
    plain, expected = results()
    assert fused
    assert not plain
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_diffpool_coarsens_as_pyg_does():
    module, pack = parts(gravec.DiffPool())
    x, logits = pack.batch.x, torch.randn(len(pack.nodes), 3)
    found = zip(*module.pooled(pack, x, logits.softmax(1)), strict=True)
    for ours, (links, own), (_, scores) in zip(
        found, each_graph(x), each_graph(logits), strict=True
    ):
        for one, other in zip(
            ours, pyg.dense_diff_pool(own, links, scores, normalize=False), strict=True
        ):
            torch.testing.assert_close(one, other.squeeze(), atol=1e-4, rtol=1e-4)


def test_sagpool_convolves_the_subgraph_of_the_best_nodes():
    module, pack = parts(gravec.SAGPool(hidden=6, layers=2, ratio=0.7))
    for found, (links, x) in zip(module.pooled(pack), each_graph(pack.batch.x), strict=True):
        expected = 0
        for linear, judge in zip(module.maps, module.judges, strict=True):
            loops = links + torch.eye(len(x))
            step = loops / torch.outer(loops.sum(0), loops.sum(0)).sqrt()
            x = linear(step @ x).relu()
            scores = judge(step @ x)
            best = scores[:, 0] >= scores[:, 0].topk(int(np.ceil(0.7 * len(x)))).values[-1] - 1e-6
            x, links = (x * scores.tanh())[best], links[best][:, best]
            expected = expected + torch.cat([x.mean(0), x.amax(0)])
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)


def test_receptive_fields_go_by_distance_and_then_by_rank():
    batch = Batch.of(GRAPHS, "label")
    order, ranks = ranked = ranking(batch)
    fields = receptive_fields(batch, np.arange(3), ranked, 6, 4)
    whole = nx.from_scipy_sparse_array(batch.adjacency)
    for found, start, stop in zip(fields, batch.offsets, batch.offsets[1:], strict=False):
        assert (np.diff(batch.degrees[order[start:stop]]) <= 0).all()
        expected = np.full((6, 4), -1)
        for row, root in zip(expected, order[start:stop], strict=False):
            far = nx.single_source_shortest_path_length(whole, root)
            near = [node for *_, node in sorted((d, ranks[node], node) for node, d in far.items())]
            row[: len(near)] = near[:4]
        assert np.array_equal(found, expected)


@pytest.mark.parametrize("width", [6, 12])
def test_patchy_san_convolves_each_field_and_then_runs_of_ten_fields(width):
    module, pack = parts(gravec.PatchySAN(dim=7, width=width, field=4))
    for weights in module.parameters():
        weights.normal_()
    first, first_bias, second, second_bias, dense, dense_bias = (
        weights.numpy() for weights in module.parameters()
    )
    batch, x, span = Batch.of(GRAPHS, "label"), pack.inputs.features, min(width, 10)
    assert (len(first), second.shape) == (16, (8, 16, span))
    expected = []
    for fields in receptive_fields(batch, np.arange(3), ranking(batch), width, 4):
        patches = np.vstack([x, np.zeros(x.shape[1])])[fields]  # A missing node is zeros.
        hidden = np.einsum("wkf,ckf->wc", patches, first.reshape(16, 4, -1)) + first_bias
        runs = [hidden[start : start + span].clip(min=0) for start in range(width - span + 1)]
        maps = np.einsum("rsc,ocs->or", runs, second) + second_bias[:, None]
        expected.append((dense @ maps.clip(min=0).ravel() + dense_bias).clip(min=0))
    assert np.any(expected)
    np.testing.assert_allclose(module(pack), expected, rtol=1e-4, atol=1e-3)


def test_graphormer_biases_attention_by_distances_and_the_edges_between():
    module, pack = parts(gravec.Graphormer(heads=2))
    module.distances.normal_()
    bias, kinds = module.bias(pack), reader_for(GRAPHS.packed).relations
    for found, graph in zip(bias, LABELLED, strict=True):
        for u, v in ((u, v) for u in graph for v in graph if u != v):
            expected = module.distances[:, -1]
            if nx.has_path(graph, u, v):
                paths = [*nx.all_shortest_paths(graph, u, v)]
                along = [
                    kinds.index(graph.edges[e]["relation"])
                    for p in paths
                    for e in nx.utils.pairwise(p)
                ]
                expected = module.distances[:, len(paths[0]) - 1] + module.edges.weight[
                    :, along
                ].mean(1)
            torch.testing.assert_close(found[:, u + 1, v + 1], expected)
        torch.testing.assert_close(found[:, 0, 1], module.distances[:, -2])

    block, x = module.blocks[0], torch.randn(3, 8, 32)
    attention = torch.nn.MultiheadAttention(32, 2, batch_first=True)
    attention.in_proj_weight, attention.in_proj_bias = block.project.weight, block.project.bias
    attention.out_proj = block.out
    mixed = x + attention(*[block.norm(x)] * 3, attn_mask=bias.flatten(0, 1))[0]
    torch.testing.assert_close(block(x, bias, 8), mixed + block.feed(mixed), atol=1e-5, rtol=1e-4)


def test_positions_are_each_graphs_own_eigenvectors():
    table = positions(Batch.of(GRAPHS), 2)
    for shape, vectors in zip(SHAPES, np.split(table, GRAPHS.offsets[1:-1]), strict=True):
        laplacian = nx.normalized_laplacian_matrix(shape).toarray()
        np.testing.assert_allclose(
            laplacian @ vectors, vectors * np.linalg.eigvalsh(laplacian)[1:3], atol=1e-6
        )
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(2), atol=1e-6)


def test_the_head_predicts_numbers_and_survives_as_safetensors(tmp_path):
    graphs, _ = samples.two_kinds()
    edges = np.array([graph.number_of_edges() for graph in graphs]) + 100.5
    model = gravec.GIN(dim=8, epochs=60, dropout=0, n_jobs=1).fit(
        graphs, np.where(np.arange(40) < 32, edges, np.nan)
    )
    model.save(tmp_path / "model.safetensors")
    found = gravec.load_model(tmp_path / "model.safetensors").predict(graphs[32:])
    assert np.abs(found - edges[32:]).mean() < 0.25 * edges.std()


def test_a_network_is_fitted_anew_in_each_fold():
    graphs, classes = samples.two_kinds()
    shuffled = np.random.default_rng(0).permutation(classes)
    graphs = gravec.read_collection(graphs, labels=shuffled)
    settings = {"epochs": 40, "dropout": 0, "dim": 8, "n_jobs": 1}
    assert gravec.evaluate(graphs, "gin", folds=2, **settings).metrics["accuracy"] < 0.7
    model = gravec.GIN(**settings).fit(graphs)
    assert np.mean(model.predict(graphs) == shuffled) > 0.8
    with pytest.raises(InputError, match="would test them"):
        gravec.evaluate(graphs, model.embedding_)
    with pytest.raises(InputError, match="would test them"):
        gravec.predict(graphs, model.embedding_, for_nodes=[0])


def test_a_network_is_scored_by_its_own_head():
    graphs = samples.collection()
    fold = Graphs(folds=2).trial(graphs, np.random.default_rng(0))
    model = gravec.SAGPool(dim=8, epochs=2, n_jobs=1).fit(fold.graph)
    found = graphs.labels.classes[fold.predict(model.embedding_).argmax(axis=1)]
    assert found.tolist() == model.predict(graphs[fold.test]).tolist()


def test_says_what_a_collection_needs():
    with pytest.raises(InputError, match="labels="):
        gravec.embed(SHAPES, "gin")
    with pytest.raises(ParameterError, match="batches"):
        gravec.embed(SHAPES, "gin", labels=[0, 1, 0], batches="full")
