"""The CPU seconds of a call or a command, up to a cap."""

import gc
import os
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from time import process_time
from unittest import mock

from numba.core import event

EPOCHS = 3


class _Capped(BaseException):
    """Passes the handlers with which ``compare`` and ``tune`` survive a method's failure."""


class _Stopwatch(event.Listener):
    """Process CPU time, less that in which Numba compiles a kernel or loads one."""

    def __init__(self):
        self.depth, self.origin, self.paused = 0, process_time(), 0.0

    def on_start(self, _):
        self.paused = self.paused if self.depth else process_time()
        self.depth += 1

    def on_end(self, _):
        self.depth -= 1
        self.origin += 0 if self.depth else process_time() - self.paused

    def __call__(self):
        return (self.paused if self.depth else process_time()) - self.origin


@contextmanager
def _few_epochs(watch, skipped):
    """Cut each training loop short, and list the seconds that its other epochs would take."""
    if not (loop := sys.modules.get("gravec.engines.neural.loop")):
        yield
        return
    train = loop.train

    def short(model, losses, optimizers, *, epochs, **options):
        starts = []

        def timed(epoch):
            starts.append(watch())
            return losses(epoch)

        facts = train(model, timed, optimizers, epochs=min(epochs, EPOCHS), **options)
        if epochs > EPOCHS:  # The first epoch also sets up the optimizer.
            skipped.append((watch() - starts[1]) / (EPOCHS - 1) * (epochs - EPOCHS))
        return facts

    with ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            if name.startswith("gravec.") and vars(module).get("train") is train:
                patches.enter_context(mock.patch.object(module, "train", short))
        yield


def call(function, cap, shorten=True):
    """The cap takes effect when Python next has control, so one long kernel can overrun it."""
    gc.freeze()  # The objects of earlier jobs must not weigh on this one.
    watch, skipped, capped = _Stopwatch(), [], False

    def check(*_):
        if not watch.depth and watch() > cap:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise _Capped

    # A timer of CPU time would make the process clock as coarse as the scheduler's tick.
    signal.signal(signal.SIGALRM, check)
    epochs = _few_epochs(watch, skipped) if shorten else nullcontext()
    with event.install_listener("numba:compiler_lock", watch), epochs:
        signal.setitimer(signal.ITIMER_REAL, cap, 0.2)
        try:
            function()
        except _Capped:
            capped = True
        finally:
            gc.unfreeze()
            signal.setitimer(signal.ITIMER_REAL, 0)
    return {"seconds": watch() + sum(skipped), "capped": capped, "scaled": bool(skipped)}


def command(words, cap, cache):
    """A fresh process, start-up included, that keeps its compiled kernels in ``cache``."""
    before = os.times()
    done = subprocess.run(
        [sys.executable, "-m", "gravec", *map(str, words)],
        env=os.environ | {"NUMBA_CACHE_DIR": str(cache)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (int(cap), int(cap))),
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    capped = done.returncode in (-signal.SIGKILL, -signal.SIGXCPU) and seconds > 0.9 * int(cap)
    if done.returncode and not capped:
        raise RuntimeError(done.stderr[-300:])
    return {"seconds": seconds, "capped": capped, "scaled": False}
