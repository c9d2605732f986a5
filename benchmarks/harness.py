"""Run gravec and its peers on the same file, each in a fresh process and its own environment."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import data

THREADS = 2
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")
WORKER = Path(__file__).parent / "runners" / "worker.py"


class CappedError(Exception):
    """A job was stopped at its cap."""


@dataclass(frozen=True)
class Result:
    seconds: float
    peak: int
    ids: np.ndarray | None = None
    vectors: np.ndarray | None = None
    count: int | None = None
    cpu_seconds: float | None = None

    @property
    def gigabytes(self):
        return f"{self.peak / 1e9:.2f}"


@dataclass(frozen=True)
class Tool:
    """A library under test, driven by ``runners/run_<name>.py``.

    Each of ``installs`` is the arguments of one ``pip install``. With none, the tool runs in
    the current environment. ``interpreter`` is the command of the Python that they need.
    """

    name: str
    installs: tuple[str, ...] = ()
    interpreter: str | None = None

    def python(self):
        if not self.installs:
            return sys.executable
        home = data.CACHE / "envs" / self.name
        python, stamp = home / "bin" / "python", home / "installed"
        if not stamp.exists() or stamp.read_text() != repr(self):
            base = shutil.which(self.interpreter or sys.executable)
            if not base or subprocess.run([base, "-m", "venv", "--clear", home]).returncode:
                raise SystemExit(
                    f"{self.name} needs {self.interpreter or 'Python'}, with its venv module, "
                    "on the PATH. Install it and run this again."
                )
            for line in self.installs:
                subprocess.run([python, "-m", "pip", "install", "-qq", *line.split()], check=True)
            stamp.write_text(repr(self))
        return python

    def run(
        self, job, path, *, warm=True, repeats=1, timeout=None, threads=THREADS, cap=0, **settings
    ):
        """Time ``job`` on the file, after an untimed run on a small graph if ``warm``.

        ``cap`` is the most CPU seconds that the timed part may take.
        """
        limits = {f"{name}_NUM_THREADS": str(threads) for name in THREAD_SETTINGS}
        with tempfile.TemporaryDirectory() as folder:
            spec = {
                "runner": f"run_{self.name}",
                "job": job,
                "path": str(path),
                "warm_up": str(data.warm_up_file()) if warm else None,
                "repeats": repeats,
                "settings": {**settings, "threads": threads},
                "cap": cap,
                "output": f"{folder}/result.npz",
            }
            done = subprocess.run(
                [self.python(), WORKER, json.dumps(spec)],
                env={**os.environ, **limits},
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=timeout,
            )
            if done.returncode == -signal.SIGPROF:
                raise CappedError
            if done.returncode:
                raise RuntimeError(f"{self.name} failed at {job}:\n{done.stderr[-3000:]}")
            with np.load(spec["output"]) as saved:
                return Result(**{name: saved[name][()] for name in saved})


GRAVEC = Tool("gravec")


def table(*columns):
    """Start a Markdown table and return the function that prints a row of it."""

    def row(*cells):
        text = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("| " + " | ".join(text) + " |", flush=True)

    print()
    row(*columns)
    row(*["---"] * len(columns))
    return row
