"""The classic comparison beside its published figures: ``python -m benchmarks.published``."""

import argparse

import gravec
from benchmarks import data
from benchmarks.harness import table
from benchmarks.quality import micro_f1

SETTINGS = (
    ("cora", 0.1),
    ("citeseer", 0.1),
    ("wiki", 0.5),
    ("ppi", 0.9),
    ("blogcatalog", 0.5),
    ("blogcatalog", 0.9),
)
WITH_FEATURES = ("cora", "citeseer")
# Micro-F1 in each setting: OpenNE's at 10% and 50% (the lower of its two branches), CogDL's at 90%.
PUBLISHED = {
    "deepwalk": (0.713, None, 0.658, 0.2259, 0.398, 0.4269),
    "node2vec": (None, None, 0.655, 0.2297, 0.396, 0.4229),
    "line": (None, None, 0.631, 0.2320, 0.384, 0.3921),
    "grarep": (None, None, 0.608, 0.2203, 0.399, 0.3399),
    "hope": (None, None, 0.601, 0.2294, 0.336, 0.3482),
    "graph-factorization": (None, None, 0.618, None, 0.235, None),
    "laplacian-eigenmaps": (None, None, 0.277, 0.2333, None, 0.4240),
    "netmf": (None, None, None, 0.2486, None, 0.4349),
    "netsmf": (None, None, None, 0.2439, None, 0.4321),
    "prone": (None, None, None, 0.2632, None, 0.4363),
    "tadw": (0.780, None, None, None, None, None),
}
OTHERS = ("fastrp", "cleora", "auto", "auto+features")
# With p = q = 1, node2vec would be DeepWalk.
PARAMETERS = {"deepwalk": {"preset": "paper"}, "node2vec": {"p": 0.25, "q": 0.25}}


def embed(entry, name):
    method, _, extra = entry.partition("+")
    options = dict(PARAMETERS.get(method, {}))
    if extra or "features" in gravec.registry.find(method).needs:
        if name not in WITH_FEATURES:
            return None
        options["features"] = data.folder(name) / "features.tsv.gz"
    return gravec.embed(data.edge_file(name), method, **options)


def main(methods):
    row = table("micro-F1 (published)", *(f"{name}, {share:.0%}" for name, share in SETTINGS))
    for method in methods:
        made = {name: embed(method, name) for name in dict(SETTINGS)}
        cells, figures = [], PUBLISHED.get(method, [None] * len(SETTINGS))
        for (name, share), figure in zip(SETTINGS, figures, strict=True):
            if (embedding := made[name]) is None:
                cells.append("")
                continue
            score = micro_f1(name, embedding.ids, embedding.vectors, share=share, splits=10)
            cells.append(f"{score:.3f}" + (f" ({figure:.3f})" if figure else ""))
        row(method, *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=[*PUBLISHED, *OTHERS])
    gravec.set_quiet()
    main(parser.parse_args().methods)
