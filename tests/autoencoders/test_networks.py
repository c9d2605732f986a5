"""The objectives with other encoders and batches, and the networks on unseen graphs."""

from dataclasses import replace

import numpy as np
import pytest
import torch_geometric.nn as pyg
from scipy import sparse

import gravec
import gravec.engines.neural.pyg_layers  # It mends PyG's reading of annotations.
from gravec.engines.neural.features import SparseRows
from gravec.errors import ParameterError
from tests import graphs
from tests.autoencoders.helpers import attributed

NETWORKS = ["gae", "vgae", "arga", "dgi", "grace", "bgrl", "graph2gauss"]
TINY = {"dim": 8, "hidden": 8, "epochs": 2}


@pytest.mark.filterwarnings("ignore::gravec.GravecWarning")
@pytest.mark.parametrize("objective", ["infomax", "contrast", "bootstrap", "edges"])
def test_an_objective_trains_any_encoder(objective):
    graph = attributed(weighted=True, directed=True)
    for method in gravec.methods():
        if method.family == "neural":
            options = {**method.test_settings, **TINY, "objective": objective}
            assert gravec.embed(graph, method.name, **options).vectors.any(), method.name
    graph = graphs.with_features(graphs.communities())
    loss = gravec.GAT(dim=16, objective=objective, epochs=40).fit(graph).embedding_.info["loss"]
    assert np.mean(loss[-5:]) < loss[0] - 0.05


@pytest.mark.parametrize("name", NETWORKS)
def test_mini_batches_and_an_encoder_of_ones_own(name):
    graph = attributed()
    choices = [
        {"batches": kind, "batch_size": 8} for kind in ("neighbours", "cluster-gcn", "graphsaint")
    ]
    for options in [*choices, {"encoder": pyg.GraphSAGE(24, 5, 1)}]:
        embedding = gravec.embed(graph, name, **TINY, **options)
        assert embedding.vectors.shape == (30, 8)
        assert embedding.vectors.any(axis=0).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_a_saved_model_embeds_an_unseen_graph(name, tmp_path):
    model = gravec.registry.find(name).load()(**TINY).fit(attributed())
    model.save(tmp_path / "model.safetensors")
    loaded, unseen = gravec.load_model(tmp_path / "model.safetensors"), attributed(n=20, seed=1)
    assert np.array_equal(loaded.transform(attributed()), model.embedding_.vectors)
    # The same graph under other numbers must get the same vectors.
    order = np.random.default_rng(0).permutation(20)
    renumbered = graphs.graph_of(np.argwhere(np.triu(unseen.adjacency.toarray()[order][:, order])))
    found = loaded.transform(replace(renumbered, features=unseen.features[order]))
    np.testing.assert_allclose(found, model.transform(unseen)[order], atol=1e-5)
    assert found.std(axis=0).all()
    assert loaded.fine_tune(unseen).embedding_.vectors.shape == (20, 8)


@pytest.mark.parametrize("name", NETWORKS)
def test_sparse_features_are_never_made_dense(name, monkeypatch):
    monkeypatch.delattr(SparseRows, "dense")
    features = sparse.random_array((30, 500), density=0.02, rng=0, format="csr", dtype="f4")
    assert gravec.embed(replace(attributed(), features=features), name, **TINY).vectors.any()


@pytest.mark.parametrize("name", NETWORKS)
def test_labels_and_their_split_change_nothing(name):
    rows = np.arange(30)
    split = replace(attributed(), split={"train": rows < 10, "valid": rows > 20})
    bare = replace(attributed(), labels=None)
    assert np.array_equal(*(gravec.embed(graph, name, **TINY).vectors for graph in (split, bare)))


def test_labels_are_never_the_objective():
    with pytest.raises(ParameterError, match="objective"):
        gravec.DGI(objective="labels").fit(attributed())
