"""The bases of the methods that PyTorch trains."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn

from gravec.engines.neural.adam import Adam
from gravec.engines.neural.loop import session, train
from gravec.errors import ParameterError
from gravec.estimator import Estimator
from gravec.parameters import Count, NonNegative, Positive


class OnTorch(Estimator):
    """``_embed`` runs with PyTorch seeded and held to the job's threads."""

    @contextmanager
    def _running(self) -> Iterator[None]:
        with super()._running(), session(self.seed, self.device):
            yield


class Neural(OnTorch):
    """A method that Adam trains: ``_embed`` calls ``_train``.

    Parameters
    ----------
    epochs
        The most passes over the data. None leaves it to the method and the size of the graph.
    learning_rate, weight_decay
        Those of Adam.
    patience
        Where there is validation data, training stops after this many checks without a gain.
    """

    epochs: Count | None = None
    learning_rate: Positive = 0.01
    weight_decay: NonNegative = 0
    patience: Count = 50

    def _train(
        self,
        model: nn.Module,
        losses: Callable[[int], Iterable[Tensor]],
        epochs: int,
        *,
        validate: Callable[[], float] | None = None,
        optimizers: Sequence[Any] | None = None,
        patience: int | None = None,
        every: int = 1,
    ) -> dict[str, Any]:
        """Run the loop on a model on ``device``, for ``epochs`` unless the user set them."""
        if optimizers is None:
            optimizers = [Adam(model.parameters(), self.learning_rate, self.weight_decay)]
        return train(
            model,
            losses,
            optimizers,
            name=self.method.name,
            epochs=self.epochs or epochs,
            validate=validate,
            patience=patience or self.patience,
            every=every,
        )


def check_heads(method: Any) -> None:
    """Raise unless a method's ``hidden`` columns can be shared equally among its ``heads``."""
    if method.hidden % method.heads:
        raise ParameterError(
            f"{method.method.name}: hidden ({method.hidden}) must be a multiple of heads "
            f"({method.heads})."
        )
