"""Time everything on a small and a ten times larger input, and list what stands out.

Times are CPU seconds on one thread. Each cell goes to the results file as it ends, and a later
run skips it, so the work can be split up or interrupted.
"""

import argparse
import json
import os
import sys
import warnings
import zlib
from fnmatch import fnmatch
from pathlib import Path

# Libraries read these as they load, and commands inherit them.
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

import gravec  # noqa: E402
from benchmarks import data  # noqa: E402
from benchmarks.wide import cells, findings  # noqa: E402
from benchmarks.wide.inputs import SHAPES  # noqa: E402
from benchmarks.wide.jobs import GROUPS  # noqa: E402


def arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.wide", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], help="groups, families or jobs; wildcards work")
    add("--skip", nargs="+", default=[], help="patterns to leave out")
    add("--shapes", nargs="+", choices=SHAPES, help="default: dealt out by the seed")
    add("--via", nargs="+", choices=cells.VIAS, default=list(cells.VIAS))
    add("--small-only", action="store_true", help="spare commands their large input")
    add("--scale", type=float, default=1, help="multiplies every size")
    add("--seed", type=int, default=4711)
    add("--cap", type=float, default=60, help="CPU seconds for one run")
    add("--results", type=Path, default=data.CACHE / "wide.jsonl")
    add("--again", action="store_true", help="time cells that the results already hold")
    add("--report", action="store_true", help="time nothing, and only read the results")
    add("--all", action="store_true", help="list every cell, and not only those that stand out")
    return parser.parse_args()


def matches(job, patterns):
    names = [job.group, job.name, f"{job.group}/{job.name}", job.method and job.method.family]
    return any(fnmatch(name, pattern) for name in names if name for pattern in patterns)


def shapes(job, via, options):
    """In Python every job meets hubs, which expose the most. The seed deals out other shapes."""
    hubs, *others = every = cells.shapes(job, via)
    turn = zlib.crc32(job.name.encode()) + options.seed
    if options.shapes:
        return [shape for shape in options.shapes if shape in every]
    if via != "python":
        return [every[turn % len(every)]]
    return every if job.central else [hubs, others[turn % len(others)]]


def key(cell):
    return tuple(cell[name] for name in ("group", "job", "via", "shape", "size", "seed"))


def main():
    options = arguments()
    gravec.set_quiet()
    warnings.simplefilter("ignore")
    options.results.parent.mkdir(exist_ok=True)
    options.results.touch()
    done = {key(cell): cell for cell in map(json.loads, options.results.read_text().splitlines())}
    jobs = [job for group in GROUPS.values() for job in group()]
    jobs = [j for j in jobs if matches(j, options.patterns) and not matches(j, options.skip)]
    for job, via in [] if options.report else ((j, via) for via in options.via for j in jobs):
        for shape in shapes(job, via, options):
            cell = {"group": job.group, "job": job.name, "via": via, "shape": shape}
            cell |= {"size": int(job.size * options.scale), "seed": options.seed}
            wanted = options.again or key(cell) not in done
            if wanted and (cell := cells.measure(job, cell, options)):
                done[key(cell)] = cell
                with options.results.open("a") as file:
                    print(json.dumps(cell), file=file)
                print(job.name, via, shape, *findings.faults(cell, job), file=sys.stderr)
    chosen = [
        c
        for c in done.values()
        if c["via"] in options.via and c["shape"] in (options.shapes or SHAPES)
    ]
    found = [(c, j) for j in jobs for c in chosen if (c["group"], c["job"]) == (j.group, j.name)]
    findings.show(found, options.all)


if __name__ == "__main__":
    main()
