"""Adam, by PyTorch's functional form.

``torch.optim.Adam`` imports PyTorch's compiler, which takes a second and is never used here.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

_FIXED: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "fused": True}
_FIXED |= {"amsgrad": False, "maximize": False}


class Adam:
    """Adam with an L2 penalty, over parameters or groups of them, as in ``torch.optim``."""

    def __init__(self, parameters: Iterable[Any], learning_rate: float, weight_decay: float = 0):
        self.defaults = {"lr": learning_rate, "weight_decay": weight_decay}
        self.param_groups: list[dict[str, Any]] = []
        self._state: dict[Tensor, tuple[Tensor, Tensor, Tensor]] = {}
        given = list(parameters)
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def add_param_group(self, group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | group | {"params": list(group["params"])})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            if moved := [p for p in group["params"] if p.grad is not None]:
                means, squares, steps = map(list, zip(*map(self._moments, moved), strict=True))
                rates = {name: group[name] for name in self.defaults}
                adam(moved, [p.grad for p in moved], means, squares, [], steps, **rates, **_FIXED)

    def zero_grad(self) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def _moments(self, parameter: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if parameter not in self._state:
            steps = torch.zeros((), dtype=torch.float32, device=parameter.device)
            self._state[parameter] = torch.zeros_like(parameter), torch.zeros_like(parameter), steps
        return self._state[parameter]
