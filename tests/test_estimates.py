"""What `gravec info` lists, against what a fit checks and what it takes."""

import tracemalloc
from functools import cache

import pytest

import gravec
from benchmarks.wide import jobs
from benchmarks.wide.inputs import Input
from gravec import traits
from gravec.registry.record import Cost, Work

pytestmark = pytest.mark.filterwarnings("ignore::gravec.GravecWarning")
JOBS = [job for job in jobs.methods() if job.method and job.method.rows != "graphs"]


@cache
def generated(shape, size, has):
    return Input(shape, size, tuple(has), 0, None).graph


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_the_listed_memory_is_about_what_a_fit_asks_for(job):
    method = job.method
    if not method.installed:
        pytest.skip(f"needs the extra {method.extra}")
    for shape in ("hubs", "dense"):
        graph = generated(shape, 6000, frozenset(job.traits))
        listed = method.cost.usual_memory(graph.n_nodes, graph.adjacency.nnz, method.dim)
        assert 0.55 < listed / method.load()().memory(traits.suited(method, graph)) < 2


def test_info_counts_the_samples_of_netsmf_and_the_weights_of_isomap():
    graph = generated("weighted", 6000, frozenset())
    costs, plain = (
        {cost["name"]: cost for cost in gravec.info(each)["methods"]}
        for each in (graph, graph.unweighted())
    )
    assert costs["netsmf"]["bytes"] == pytest.approx(gravec.NetSMF().memory(graph), rel=0.1)
    assert costs["isomap"]["seconds"] > 2 * plain["isomap"]["seconds"]


def test_costs_that_stop_growing():
    work = Work(node_bytes=10, most=1000, beyond=0.2)
    assert [work.memory(n, 0) for n in (50, 200, 1000)] == [500, 1000, 2000]
    cost = Cost(pair_seconds=1, paired=10)
    assert [cost.seconds(n, 0, 128) for n in (5, 50)] == [25, 100]


def test_tadw_counts_the_exact_svd_of_thin_features():
    graph, model = generated("hubs", 6000, frozenset(["features"])), gravec.TADW(iterations=1)
    model.fit(generated("hubs", 300, frozenset(["features"])))  # Compiles.
    tracemalloc.start()
    try:
        model.fit(graph)
        assert tracemalloc.get_traced_memory()[1] < 1.25 * model.memory(graph)
    finally:
        tracemalloc.stop()
