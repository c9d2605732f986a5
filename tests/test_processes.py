"""Threads, forks, signals and caches, mostly in processes of their own."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

import gravec
from gravec.kernels import pool

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

FIT = """
import gravec, hashlib
def fit(n_jobs=2, dim=24):
    graph = gravec.datasets.power_law(3000)
    vectors = gravec.embed(graph, "node2vec", q=2, dim=dim, num_walks=1, n_jobs=n_jobs).vectors
    return hashlib.sha256(vectors).hexdigest()
"""


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def fit(n_jobs=2):
    graph = gravec.datasets.power_law(3000)
    vectors = gravec.embed(graph, "node2vec", q=2, dim=24, num_walks=1, n_jobs=n_jobs).vectors
    return hashlib.sha256(vectors).hexdigest()


def test_same_bytes_on_any_number_of_threads_and_in_a_new_process():
    assert {fit(1), fit(8), *python(FIT + "print(fit())", PYTHONHASHSEED="7")} == {fit(2)}


def test_two_fits_in_threads_agree_and_restore_the_blas_limit():
    expected, before = fit(), threadpool_info()
    with ThreadPoolExecutor(2) as executor:
        assert set(executor.map(fit, [1, 2, 2, 1])) == {expected}
    assert threadpool_info() == before


@posix
def test_fit_fork_and_fit_again():
    code = """
import os, signal
print(fit(), flush=True)
if os.fork() == 0:
    signal.alarm(300)
    print(fit(), flush=True)
    os._exit(0)
os.wait()
print(fit())
"""
    assert python(FIT + code) == [fit()] * 3


def test_a_second_process_compiles_nothing_whatever_its_dim():
    fit()
    code = """
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    for dim in (1, 24, 100, 128, 300):
        fit(dim=dim)
print(len(recorder.buffer))
"""
    assert python(FIT + code) == ["0"]


def test_install_where_nothing_can_be_cached(tmp_path):
    """A file stands where each cache folder would go, which stops even the superuser."""
    package = tmp_path / "gravec"
    shutil.copytree(Path(gravec.__file__).parent, package, ignore=shutil.ignore_patterns("__pyc*"))
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    code = FIT + "print(fit(), gravec.__file__)"
    assert python(code, PYTHONPATH=str(tmp_path), **homes) == [fit(), str(package / "__init__.py")]
    assert not list(tmp_path.rglob("*.nbi"))


@posix
def test_ctrl_c_stops_training_and_leaves_the_old_file(tmp_path):
    output = tmp_path / "vectors.parquet"
    output.write_text("old")
    command = [
        "-m",
        "gravec",
        "embed",
        "power-law",
        "-m",
        "deepwalk",
        "--set",
        "num_walks=1000000",
        "-o",
    ]
    with subprocess.Popen(
        [sys.executable, *command, output],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            shown = next(line for line in process.stderr if "Training" in line)
            process.send_signal(signal.SIGINT)
            began = time.monotonic()
            rest = process.stderr.read()
            waited = time.monotonic() - began
        finally:
            process.kill()
    assert "left" in shown
    assert waited < 2
    assert "Traceback" not in rest
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "old")


def test_an_error_in_one_thread_stops_the_others():
    started = []

    def work(start, stop):
        started.append(start)
        if start == 3:
            raise KeyboardInterrupt
        time.sleep(0.001)

    with pool.threads(4), pytest.raises(KeyboardInterrupt):
        pool.for_ranges(work, 10_000, 1)
    assert len(started) < 5000


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_default_threads_follow_affinity():
    code = """
import os, threadpoolctl
from gravec.kernels import pool
import numpy
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
with pool.threads(None):
    print(pool.count(), max(each["num_threads"] for each in threadpoolctl.threadpool_info()))
"""
    assert python(code) == ["1", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs control groups")
def test_default_threads_follow_a_containers_quota_and_a_stated_share():
    code = """
import builtins, io, os
exists, real_open, limit = os.path.exists, open, "/sys/fs/cgroup/cpu.max"
os.cpu_count, os.sched_getaffinity = lambda: 64, lambda pid: set(range(64))
os.path.exists = lambda path: path == limit or exists(path)
builtins.open = lambda path, *a, **k: (
    io.StringIO("300000 100000") if path == limit else real_open(path, *a, **k)
)
from gravec.kernels import pool
for share in ("", "8", "2"):
    os.environ["OMP_NUM_THREADS"] = share
    print(pool.count())
"""
    assert python(code) == ["3", "3", "2"]


def test_listing_methods_imports_nothing_heavy():
    code = """
import sys, gravec, gravec.cli
gravec.methods()
print(*{"numpy", "numba", "scipy", "pyarrow", "sklearn", "torch"} & set(sys.modules))
"""
    assert python(code) == []


def test_common_networks_import_neither_pyg_nor_pytorchs_compiler():
    code = """
import sys, gravec
for method in ("gcn", "gae", "dgi"):
    gravec.embed(gravec.datasets.karate(), method, epochs=2)
print(*{"torch", "torch_geometric", "torch._dynamo"} & set(sys.modules))
"""
    assert python(code) == ["torch"]
