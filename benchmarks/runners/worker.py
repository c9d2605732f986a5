"""Time one job in a fresh process. Runs in a peer's environment, so it needs only NumPy.

A runner is a module of this folder. Its job functions take the path of a headerless
tab-separated edge list and settings, and return ``(ids, vectors)`` or a count of work done.
A job that times only part of itself is a generator: what precedes its ``yield`` is set-up.
"""

import importlib
import inspect
import json
import re
import sys
import time
from pathlib import Path

import numpy as np


def timed(job, path, settings):
    if inspect.isgeneratorfunction(job):
        steps = job(path, **settings)
        next(steps)
        start = time.perf_counter()
        result = next(steps)
    else:
        start = time.perf_counter()
        result = job(path, **settings)
    return time.perf_counter() - start, result


def main(spec):
    job = getattr(importlib.import_module(spec["runner"]), spec["job"])
    if spec["warm_up"]:
        timed(job, spec["warm_up"], spec["settings"])
    times = []
    for _ in range(spec["repeats"]):
        result = None  # Frees the last output, which would count towards the peak.
        seconds, result = timed(job, spec["path"], spec["settings"])
        times.append(seconds)
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    if isinstance(result, tuple):
        output = {"ids": np.array(result[0], dtype=str), "vectors": result[1]}
    else:
        output = {"count": result}
    np.savez(spec["output"], seconds=np.median(times), peak=peak, **output)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
