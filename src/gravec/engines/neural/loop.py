"""The one training loop, and the conditions under which it runs."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from gravec.errors import NumericalError, TooLargeError
from gravec.kernels import pool
from gravec.messages import progress

# PyTorch has one random state for the process, so concurrent fits take turns.
_TURN = threading.RLock()


@contextmanager
def session(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch and give it the job's threads, then put back what the caller had."""
    card = torch.device(device)
    cards = [] if card.type == "cpu" else [card]
    with _TURN, torch.random.fork_rng(cards), torch.enable_grad():
        threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
        torch.default_generator.manual_seed(seed)
        for each in cards:
            with torch.cuda.device(each):
                torch.cuda.manual_seed(seed)
        torch.set_num_threads(min(pool.count(), pool.cpus()))
        torch.set_default_dtype(torch.float32)
        try:
            yield
        except torch.cuda.OutOfMemoryError:
            raise TooLargeError(f"{device} ran out of memory. Lower dim or batch_size.") from None
        finally:
            torch.set_num_threads(threads)
            torch.set_default_dtype(dtype)


def train(
    model: nn.Module,
    losses: Callable[[int], Iterable[Tensor]],
    optimizers: Sequence[Any],
    *,
    name: str,
    epochs: int,
    validate: Callable[[], float] | None = None,
    patience: int = 10,
    every: int = 1,
) -> dict[str, Any]:
    """Take a step for each loss that ``losses(epoch)`` yields. Return facts for ``Embedding.info``.

    A generator resumes after its step, which is the place for a projection or a moving average.
    An optimizer is anything with ``step`` and ``zero_grad``. PyTorch's skip parameters that have
    no gradient, so adversaries need only take turns to yield.

    ``validate`` runs after each ``every`` epochs, and higher is better. Training stops when
    ``patience`` checks in a row have not improved it, and the best weights come back.
    The model is left in evaluation mode.
    """
    means: list[float] = []
    best, best_epoch, kept = -math.inf, 0, None
    with progress(f"Training {name}", epochs) as advance:
        for epoch in range(1, epochs + 1):
            model.train()
            means.append(_steps(losses(epoch - 1), optimizers))
            if not math.isfinite(means[-1]):
                raise NumericalError(f"{name} diverged in epoch {epoch}. Lower learning_rate.")
            advance(1)
            if validate is None or (epoch % every and epoch < epochs):
                continue
            model.eval()
            with torch.no_grad():
                score = validate()
            if score > best:
                best, best_epoch = score, epoch
                kept = {key: value.clone() for key, value in model.state_dict().items()}
            elif epoch - best_epoch >= patience * every:
                break
    model.eval()
    if kept is None:
        return {"loss": means}
    model.load_state_dict(kept)
    return {"loss": means, "best_epoch": best_epoch, "validation": best}


def _steps(losses: Iterable[Tensor], optimizers: Sequence[Any]) -> float:
    total, count = 0.0, 0
    for loss in losses:
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        # Summed as a tensor: reading the number would make a GPU wait at every step.
        total, count = total + loss.detach(), count + 1
    return float(total) / max(count, 1)
