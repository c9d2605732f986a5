"""What a user passes for a method and a graph, resolved once for every entry point."""

import inspect
from dataclasses import replace
from typing import Any

from gravec import registry
from gravec.errors import ParameterError
from gravec.estimator import Estimator
from gravec.io import read

DEFAULT_METHOD = "auto"


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that belong to ``read``, and the others."""
    names = list(inspect.signature(read).parameters)[1:]
    reading = {key: value for key, value in options.items() if key in names}
    return reading, {key: value for key, value in options.items() if key not in names}


def estimator_for(method: str | Estimator, preset: str | None = None, **params: Any) -> Estimator:
    """A new, checked estimator from a name or from a copy of a configured estimator."""
    if isinstance(method, str):
        estimator = registry.find(method).load()()
    elif isinstance(method, Estimator):
        estimator = replace(method)
    else:
        raise ParameterError(
            f"method must be a name such as 'node2vec' or an estimator such as "
            f"gravec.Node2Vec(), not {method!r}."
        )
    if preset is not None:
        params = {**estimator.preset(preset), **params}
    estimator.set_params(**params).check_params()
    return estimator
