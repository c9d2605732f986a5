"""The peak memory of methods on generated graphs, beside their estimates. It needs glibc."""

import argparse
import ctypes
import warnings
from fnmatch import fnmatch
from functools import partial

import gravec
from benchmarks.harness import table
from benchmarks.wide import clock, jobs
from benchmarks.wide.inputs import SHAPES, Input
from gravec import memory, traits


def measure(method, given, cap):
    """Megabytes by `gravec info`, by the check before a fit, and in fact; and the run."""
    model, graph = method.load()(dim=method.dim), given.graph
    listed = method.cost.usual_memory(graph.n_nodes, graph.adjacency.nnz, method.dim)
    checked = listed if method.rows == "graphs" else model.memory(traits.suited(method, graph))
    ctypes.CDLL(None).malloc_trim(0)  # Pages that earlier fits have freed would be used unseen.
    with memory.measured() as cost:
        run = clock.call(partial(model.fit, given.data), cap)
    return listed / 1e6, checked / 1e6, cost[1] / 1e6, run


def main(options):
    gravec.set_quiet()
    warnings.simplefilter("ignore")
    columns = "Method", "Shape", "Nodes", "Entries", "Info, MB", "Check, MB", "Peak, MB", "Seconds"
    row = table(*columns)
    for job in jobs.methods():
        names = (job.name, job.method.family) if job.method else ()
        if not any(fnmatch(name, pattern) for name in names for pattern in options.patterns):
            continue
        make = partial(Input, traits=job.traits, seed=options.seed, folder=None)
        measure(job.method, make("hubs", 400), 15)  # Imports and compiles.
        for given in (make(shape, size) for shape in options.shapes for size in options.sizes):
            listed, checked, peak, run = measure(job.method, given, options.cap)
            size = given.graph.n_nodes, given.graph.adjacency.nnz
            found = (f"{'>' * run['capped']}{x}" for x in (round(peak), round(run["seconds"], 1)))
            row(job.name, given.shape, *size, round(listed), round(checked), *found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="methods or families")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["hubs", "dense"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 40_000])
    parser.add_argument("--seed", type=int, default=4711)
    parser.add_argument("--cap", type=float, default=60, help="CPU seconds for one fit")
    main(parser.parse_args())
