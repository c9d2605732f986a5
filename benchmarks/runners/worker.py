"""Time one job in a fresh process. Runs in a peer's environment, so it needs only NumPy.

A runner is a module of this folder. Its job functions take the path of a headerless
tab-separated edge list and settings, and return ``(ids, vectors)`` or a count of work done.
A job that times only part of itself is a generator: what precedes its ``yield`` is set-up.
"""

import importlib
import inspect
import json
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np


def timed(job, path, settings, cap=0):
    """Seconds by the clock, CPU seconds and the result. At ``cap`` the system ends the process."""
    steps = job(path, **settings) if inspect.isgeneratorfunction(job) else None
    if steps:
        next(steps)
    signal.setitimer(signal.ITIMER_PROF, cap)
    start, cpu_start = time.perf_counter(), time.process_time()
    result = next(steps) if steps else job(path, **settings)
    seconds = time.perf_counter() - start, time.process_time() - cpu_start
    signal.setitimer(signal.ITIMER_PROF, 0)
    return seconds, result


def main(spec):
    job = getattr(importlib.import_module(spec["runner"]), spec["job"])
    if spec["warm_up"]:
        timed(job, spec["warm_up"], spec["settings"])
    times = []
    for _ in range(spec["repeats"]):
        result = None  # Frees the last output, which would count towards the peak.
        seconds, result = timed(job, spec["path"], spec["settings"], spec["cap"])
        times.append(seconds)
    seconds, cpu_seconds = np.median(times, axis=0)
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    if isinstance(result, tuple):
        output = {"ids": np.array(result[0], dtype=str), "vectors": result[1]}
    else:
        output = {"count": result}
    np.savez(spec["output"], seconds=seconds, cpu_seconds=cpu_seconds, peak=peak, **output)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
