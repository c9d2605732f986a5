"""How good vectors are: splits, metrics and baselines. Takes estimators, never their names.

Listing the tasks imports none of them.
"""

from collections.abc import Collection
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from gravec.errors import ParameterError, suggestion

if TYPE_CHECKING:
    from gravec.tasks.task import Task

TASKS = {
    "link": "protocols.link:Link",
    "node": "protocols.node:Node",
    "cluster": "protocols.cluster:Cluster",
    "reconstruct": "protocols.link:Reconstruct",
    "edge": "protocols.edge:Edge",
    "sign": "protocols.edge:Sign",
    "direction": "protocols.edge:Direction",
    "hyperedge": "protocols.hyperedge:Hyperedge",
    "future": "protocols.future:Future",
    "stability": "protocols.stability:Stability",
    "recommend": "protocols.recommend:Recommend",
    "pairs": "protocols.pairs:Pairs",
    "triple": "protocols.triple:Triple",
    "graph": "whole.task:Graphs",
}
# What ``predict`` calls two of them. Either name works everywhere.
SYNONYMS = {"node": "label", "cluster": "community"}
# The tasks that judge the method's own score of a pair.
RANKING_PAIRS = ("link", "future", "reconstruct", "recommend", "pairs")


def task_among(names: Collection[str], name: str) -> str:
    """The one of ``names`` that is this task's name or its synonym."""
    spellings = next((pair for pair in SYNONYMS.items() if name in pair), [str(name)])
    if found := next((each for each in spellings if each in names), None):
        return found
    hint = suggestion(str(name), names)
    raise ParameterError(f"There is no task {name!r}.{hint} The tasks: {', '.join(names)}.")


def find_task(name: str) -> type[Task]:
    return resolve_name(f"{__name__}.{TASKS[task_among(TASKS, name)]}")
