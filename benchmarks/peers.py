"""The peers that more than one suite runs."""

from benchmarks.harness import Tool

# Its pins are years old and do not install on current Pythons; it runs well without them.
KARATECLUB = Tool(
    "karateclub",
    (
        "numpy scipy networkx pandas scikit-learn gensim tqdm six decorator python-louvain "
        "Levenshtein pygsp==0.5.1",
        "--no-deps karateclub==1.3.3",
    ),
)

PECANPY = Tool("pecanpy", ("pecanpy==2.0.9 numpy<2 setuptools<80",))
GRAPE = Tool("grape", ("grape==0.2.5",))
NODEVECTORS = Tool("nodevectors", ("nodevectors==0.1.23 setuptools<80",))
SKNETWORK = Tool("sknetwork", ("scikit-network==0.33.5",))
PYCLEORA = Tool("pycleora", ("pycleora==3.2.1 scipy",))
