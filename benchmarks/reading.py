"""From a CSV file to a graph, beside pandas and SciPy: ``python -m benchmarks.reading``."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv

from benchmarks import data, harness
from gravec.io import atomic

PANDAS = harness.Tool("pandas")


def text_edges(count):
    """Uniformly random edges among a tenth as many nodes, the worst case for a cache."""
    path = data.CACHE / f"text-{count}.csv"
    if not path.exists():
        data.CACHE.mkdir(exist_ok=True)
        rng = np.random.default_rng(0)
        numbers = pa.array(rng.choice(10**8, count // 10, replace=False)).cast(pa.string())
        ids = pc.binary_join_element_wise("user", numbers, "_")
        ends = {end: ids.take(rng.integers(len(ids), size=count)) for end in ("source", "target")}
        with atomic(path) as file:
            file.write(b"source,target\n")
            pacsv.write_csv(
                pa.table(ends), file, pacsv.WriteOptions(include_header=False, quoting_style="none")
            )
    return path


def middle_run(tool, path, repeats):
    """The median of fresh processes, since the cost of fresh memory varies from run to run."""
    runs = [tool.run("read", path, repeats=repeats) for _ in range(3 if repeats == 1 else 1)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def main():
    files = {name: (data.edge_file(name), 9) for name in ("cora", "blogcatalog")}
    files |= {"1M text": (text_edges(10**6), 1), "10M text": (text_edges(10**7), 1)}
    row = harness.table(
        "file", "edges", "gravec s", "pandas s", "speed-up", "gravec GB", "pandas GB"
    )
    results = {}
    for name, (path, repeats) in files.items():
        ours, theirs = (middle_run(tool, path, repeats) for tool in (harness.GRAVEC, PANDAS))
        if ours.count != theirs.count:
            raise SystemExit(f"{name}: gravec has {ours.count} edges and pandas {theirs.count}.")
        ratio = f"{theirs.seconds / ours.seconds:.1f}"
        row(name, ours.count, ours.seconds, theirs.seconds, ratio, ours.gigabytes, theirs.gigabytes)
        results[name] = ours, theirs
    (small, _), (large, peer) = results["1M text"], results["10M text"]
    row = harness.table("target", "measured", "met")
    for target, value, limit in [
        ("share of pandas' time", large.seconds / peer.seconds, 0.5),
        ("peak GB", large.peak / 1e9, 1.2),
        ("time for ten times the edges", large.seconds / small.seconds, 12),
    ]:
        row(f"{target} under {limit}", float(value), "yes" if value < limit else "no")


if __name__ == "__main__":
    main()
