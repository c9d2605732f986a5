"""The peers that more than one suite or test runs."""

from benchmarks.harness import Tool

# gensim, GraKeL, scikit-network and the NumPy 1 of some peers have no build for a current Python.
OLD_PYTHON = "python3.11"

# Its pins are years old and do not install on current Pythons; it runs well without them.
KARATECLUB = Tool(
    "karateclub",
    (
        "numpy scipy networkx pandas scikit-learn gensim tqdm six decorator python-louvain "
        "Levenshtein pygsp==0.5.1",
        "--no-deps karateclub==1.3.3",
    ),
    OLD_PYTHON,
)

GENSIM = Tool("gensim", ("gensim==4.4.0",), OLD_PYTHON)
GRAKEL = Tool("grakel", ("grakel==0.1.11 networkx",), OLD_PYTHON)
PECANPY = Tool("pecanpy", ("pecanpy==2.0.9 numpy<2 setuptools<80",), OLD_PYTHON)
GRAPE = Tool("grape", ("grape==0.2.5",), OLD_PYTHON)
# It needs Python 3.12 or later, and gensim. The NetworkX that it pins fails on NumPy 2.
NODEVECTORS = Tool("nodevectors", ("nodevectors==0.2.0", "--no-deps -U networkx"), "python3.13")
SKNETWORK = Tool("sknetwork", ("scikit-network==0.33.5",), OLD_PYTHON)
PYCLEORA = Tool("pycleora", ("pycleora==3.2.1 scipy",), OLD_PYTHON)  # Its 3.14 build crashes.
