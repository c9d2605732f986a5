"""The benchmark graphs, found through the GRAVEC_DATA setting."""

import csv
import gzip
import os
from pathlib import Path

import numpy as np

CACHE = Path(__file__).resolve().parent / ".cache"


def folder(name):
    root = Path(os.environ.get("GRAVEC_DATA", "../shared/data")).resolve()
    if not (root / name).is_dir():
        raise SystemExit(f"No data set {name!r} in {root}. Set GRAVEC_DATA to the data folder.")
    return root / name


def rows(name, part):
    with gzip.open(folder(name) / f"{part}.tsv.gz", "rt", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def cached_edges(name, make_rows):
    """A headerless tab-separated file, the one form that every peer reads."""
    path = CACHE / f"{name}.tsv"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        path.write_text("".join("\t".join(map(str, row)) + "\n" for row in make_rows()))
    return path


def edge_file(name):
    return cached_edges(name, lambda: (row[:2] for row in rows(name, "edges")))


def warm_up_file():
    """A ring of 600 nodes with chords."""
    jumps = np.random.default_rng(0).choice(np.arange(2, 300), 600)
    return cached_edges(
        "warm-up", lambda: ((i, (i + step) % 600) for i in range(600) for step in (1, jumps[i]))
    )
