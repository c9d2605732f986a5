"""Networks as users meet them: labels, new graphs, files, their own encoders."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy import sparse
from torch_geometric import nn as pyg

import gravec
import gravec.engines.neural.pyg_layers  # It mends PyG's reading of annotations.
from gravec import datasets
from gravec.engines.neural.features import SparseRows
from gravec.engines.neural.reader import Reader
from gravec.engines.neural.storing import stored_reader
from gravec.errors import InputError, ParameterError
from gravec.graph import Labels
from gravec.recipes.neural import base
from tests import graphs

pytestmark = pytest.mark.filterwarnings("ignore::gravec.GravecWarning")

NETWORKS = [m for m in gravec.methods() if m.target.startswith("gravec.recipes.neural.")]
QUICK = {"dim": 8, "hidden": 16, "epochs": 25}


@pytest.fixture(params=NETWORKS, ids=lambda method: method.name)
def model(request):
    return request.param.load()(dim=8, **request.param.test_settings)


def split_graph():
    graph = graphs.with_features(graphs.communities())
    part = np.arange(120) % 4
    return replace(graph, split={"train": part < 2, "valid": part == 2, "test": part == 3})


def other_graph(seed=5):
    return graphs.with_features(datasets.block_model([30] * 3, 0.3, 0.01, seed=seed), seed=seed)


def test_it_learns_labels_and_never_reads_those_of_the_test_part(model):
    graph = split_graph()
    test, classes = graph.split["test"], graphs.classes_of(graph)
    scrambled = graphs.with_labels(graph, np.where(test, np.arange(120) % 5, classes))
    first = model.set_params(epochs=20).fit(graph).embedding_
    assert (model.predict(graph) == classes)[test].mean() > 0.85
    assert np.array_equal(first.flags["supervised"], ~test)
    assert np.array_equal(model.fit(scrambled).embedding_.vectors, first.vectors)


@pytest.mark.parametrize("suffix", ["parquet", "safetensors"])
def test_a_loaded_model_embeds_an_unseen_graph(model, suffix, tmp_path):
    graph = split_graph()
    model.set_params(epochs=2).fit(graph).save(tmp_path / f"model.{suffix}")
    loaded = gravec.load_model(tmp_path / f"model.{suffix}")
    assert np.array_equal(loaded.transform(graph), model.embedding_.vectors)
    assert np.array_equal(loaded.transform(other_graph()), model.transform(other_graph()))
    assert np.array_equal(loaded.predict(other_graph()), model.predict(other_graph()))


def test_sparse_features_are_never_made_dense(model, monkeypatch):
    monkeypatch.delattr(SparseRows, "dense")
    features = sparse.random_array((120, 500), density=0.02, rng=0, format="csr", dtype="f4")
    assert model.set_params(epochs=1).fit_transform(replace(split_graph(), features=features)).any()


@pytest.mark.parametrize("batches", ["neighbours", "fastgcn", "cluster-gcn", "graphsaint"])
@pytest.mark.parametrize("objective", ["labels", "neighbours"])
def test_each_batcher_learns(batches, objective):
    model = gravec.GCN(**QUICK, batches=batches, batch_size=50, objective=objective)
    graph = replace(split_graph(), features=sparse.eye_array(120, dtype="f4", format="csr"))
    assert gravec.evaluate(graph, model, "node", repeats=1).metrics["accuracy"] > 0.85


def test_mini_batches_take_over_when_the_full_graph_is_too_large(monkeypatch, caplog):
    gravec.embed(split_graph(), "graphsage", epochs=1)
    assert "mini-batches" not in caplog.text
    monkeypatch.setattr(base, "_LARGEST_FULL_BATCH", 1000)
    gravec.embed(split_graph(), "graphsage", epochs=1)
    assert "batches='neighbours'" in caplog.text


@pytest.mark.parametrize("name", ["gat", "gatv2"])
def test_attention_learns_from_samples_with_more_senders_than_receivers(name, monkeypatch):
    monkeypatch.setattr(base, "_LARGEST_FULL_BATCH", 1000)
    result = gravec.evaluate(split_graph(), name, "node", repeats=1, **QUICK)
    assert result.metrics["accuracy"] > 0.85


def test_labels_without_a_split_are_read_only_on_request():
    graph = graphs.with_features(graphs.communities())
    unasked = gravec.embed(graph, "gcn", **QUICK)
    assert np.array_equal(unasked, gravec.embed(replace(graph, labels=None), "gcn", **QUICK))
    asked = gravec.embed(graph, "gcn", task="node", **QUICK)
    with pytest.raises(InputError, match="trained on labels that would test them"):
        gravec.evaluate(graph, asked, "node")
    with pytest.raises(InputError, match="needs node labels"):
        gravec.embed(replace(graph, labels=None), "gcn", objective="labels")


def test_random_labels_score_no_better_than_chance():
    classes = np.random.default_rng(0).integers(2, size=120)
    graph = graphs.with_labels(
        replace(graphs.communities(), features=np.eye(120, dtype="f4")), classes
    )
    result = gravec.evaluate(graph, gravec.UniMP(**QUICK, dropout=0), "node", repeats=2)
    assert result.metrics["accuracy"] < 0.65
    assert "unimp is scored by the classifier that it trained." in result.notes


def test_amounts_and_several_labels():
    graph, model = split_graph(), gravec.ChebNet(**QUICK | {"epochs": 60}, dropout=0)
    amounts = 1000 + 50 * graph.features[:, 0].astype(float) + np.arange(120) / 1e3
    numbered = replace(
        graph, labels=Labels(amounts, sparse.eye_array(120, dtype=bool, format="csr"))
    )
    assert np.abs(model.fit(numbered).predict(graph) - amounts).mean() < 8
    truth = graph.features[:, :2] > 0
    tagged = replace(graph, labels=Labels(np.array(["a", "b"]), sparse.csr_array(truth)))
    found = model.fit(tagged).predict(graph)[truth.any(axis=1)]
    expected = [[*"ab"[1 - a : 1 + b]] for a, b in truth[truth.any(axis=1)].tolist()]
    assert np.mean([one == other for one, other in zip(found, expected, strict=True)]) > 0.8


def test_fine_tuning_starts_from_the_saved_encoder(tmp_path):
    gravec.GCN(**QUICK).fit(other_graph()).save(tmp_path / "model.safetensors")
    assert "encoder.layers.0.lin.weight" in load_file(tmp_path / "model.safetensors")
    model, graph = gravec.load_model(tmp_path / "model.safetensors"), split_graph()
    barely = model.fine_tune(graph, epochs=1, learning_rate=1e-9, seed=4)
    np.testing.assert_allclose(barely.embedding_.vectors, model.transform(graph), atol=1e-5)
    assert (model.fine_tune(graph).predict(graph) == graphs.classes_of(graph)).mean() > 0.9
    with pytest.raises(ParameterError, match="do not fit"):
        model.fine_tune(graph, hidden=5)


def test_fine_tuning_keeps_the_record_of_the_labels_that_were_read():
    model = gravec.GCN(**QUICK | {"epochs": 1}).fit(split_graph())
    graph = replace(split_graph(), split={})
    tuned = model.fine_tune(graph).embedding_
    assert np.array_equal(tuned.flags["supervised"], model.embedding_.flags["supervised"])
    assert "supervised" not in model.fine_tune(other_graph()).embedding_.flags


def test_features_are_matched_by_name():
    names = np.array([f"f{k}" for k in range(24)], object)
    graph = replace(split_graph(), feature_names=names)
    model = gravec.GCN(**QUICK).fit(graph)
    turned = replace(graph, features=graph.features[:, ::-1], feature_names=names[::-1])
    np.testing.assert_allclose(model.transform(turned), model.embedding_.vectors, atol=1e-5)
    with pytest.raises(InputError, match="lacks 1 features, such as 'f0'"):
        model.transform(replace(graph, features=graph.features[:, 1:], feature_names=names[1:]))
    with pytest.raises(InputError, match="trained on 24 features"):
        model.transform(replace(graph, features=graph.features[:, 1:], feature_names=None))


def test_the_units_of_features_do_not_matter():
    graph = split_graph()
    scaled = replace(graph, features=graph.features * np.logspace(-3, 6, 24, dtype="f4"))
    first, second = (gravec.embed(each, "gcn", dim=8, epochs=3) for each in (graph, scaled))
    np.testing.assert_allclose(first, second, atol=1e-3)


class Own(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = pyg.GraphConv(-1, 12, "mean"), pyg.TAGConv(12, 5)

    def forward(self, x, edge_index):
        return self.second(self.first(x, edge_index).relu(), edge_index)


@pytest.mark.parametrize("batches", ["full", "neighbours"])
def test_an_encoder_of_ones_own(batches, tmp_path):
    graph, own = split_graph(), Own()
    before = own.second.lins[0].weight.clone()
    model = gravec.GCN(**QUICK, encoder=own, batches=batches).fit(graph)
    assert (model.predict(graph) == graphs.classes_of(graph)).mean() > 0.9
    assert torch.equal(own.second.lins[0].weight, before)
    model.save(tmp_path / "own.safetensors")
    with pytest.raises(ParameterError, match="encoder=module"):
        gravec.load_model(tmp_path / "own.safetensors").transform(graph)
    loaded = gravec.load_model(tmp_path / "own.safetensors", encoder=Own())
    assert np.array_equal(loaded.transform(graph), model.embedding_.vectors)
    with pytest.raises(ParameterError, match="failed on 24 features"):
        gravec.GCN(encoder=pyg.GCNConv(7, 3)).fit(graph)


def test_the_callers_torch_settings_survive():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        gravec.embed(split_graph(), "gcn", epochs=1, n_jobs=1 + (threads == 1))
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_torch_is_needed_by_no_other_method_and_is_asked_for_by_name():
    script = """
import sys, gravec
for method in gravec.methods():
    method.extra == "neural" or method.load()
gravec.embed(gravec.datasets.karate(), dim=4)
assert "torch" not in sys.modules
sys.modules["torch"] = None
from gravec.cli import main
main(["embed", "karate", "-m", "gcn", "-o", "never.parquet"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith('Error: gcn needs torch: pip install "gravec[neural]".\n')


def test_a_deep_network_does_not_collapse_without_labels(data):
    model = gravec.GCNII(objective="neighbours", epochs=30)
    assert gravec.evaluate(data / "cora", model, "node", repeats=1).metrics["accuracy"] > 0.72


def test_gcn_on_cora(data):
    assert gravec.evaluate(data / "cora", "gcn", "node", repeats=1).metrics["accuracy"] > 0.8


def test_stand_in_features_spread_further_on_a_sparse_graph_and_a_model_keeps_that():
    ring = gravec.read([(node, (node + 1) % 300) for node in range(300)])
    clique = gravec.read([(a, b) for a in range(20) for b in range(a)])
    (far, table), (near, _) = Reader.fit(ring, 0), Reader.fit(clique, 0)
    assert (far.steps, near.steps) == (8, 2)
    assert np.corrcoef(table[0], table[6])[0, 1] > 0.15 + np.corrcoef(table[0], table[150])[0, 1]
    model = gravec.DGI(dim=8, epochs=1).fit(ring)
    assert stored_reader(model.embedding_)[0].steps == 8
    np.testing.assert_allclose(model.transform(ring), model.embedding_.vectors, atol=1e-5)
