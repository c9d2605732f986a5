"""A cell is one job on one shape: in Python, as a command, or beside its peers."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.wide import clock
from benchmarks.wide.contests import contest_of
from benchmarks.wide.inputs import SHAPES, Input

# A peer is stopped once it has taken this many times as long as gravec, and at least a second.
PATIENCE = 3
# A contest that no cap decides is run up to this many times, and each side keeps its best.
ROUNDS = 3


def shapes(job, via):
    """Most peers take neither weights nor direction."""
    return [shape for shape in SHAPES if via != "peer" or shape not in ("directed", "weighted")]


def _sized(run, given):
    return run | {"nodes": given.graph.n_nodes, "entries": given.graph.adjacency.nnz}


def _python(job, make, size, options):
    if job.method:
        job.method.load()
    runs = {}
    for name, given in ("small", make(size // 10)), ("large", make(size)):
        call, _ = job.prepare(given)
        # An untimed call pays for imports, and for the vectors that a job starts from.
        if name == "small" or job.group == "commands":
            clock.call(call, options.cap)
        runs[name] = _sized(clock.call(call, options.cap), given)
    return runs


def _command(job, make, size, options):
    """The first run finds no compiled kernel. If it leaves none, it is a warm run too."""
    small = make(size // 10)
    if job.prepare(small)[1] is None:
        return None
    cache = Path(mkdtemp(dir=small.folder.parent))
    short = (
        ["--set", f"epochs={clock.EPOCHS}"] if job.method and job.method.extra == "neural" else []
    )

    def run(given):
        words = [*job.prepare(given)[1](), *short]
        return _sized(clock.command(words, options.cap, cache), given)

    runs = {"cold": run(small)}
    runs["small"] = run(small) if any(cache.rglob("*.nbi")) else runs["cold"]
    return runs if options.small_only else runs | {"large": run(make(size))}


def _peer(job, make, size, options):
    if not (contest := contest_of(job)):
        return None
    size = int(size * contest.scale)
    small, large = (make(each, contest.traits) for each in (size // 10, size))
    ours, peers = contest.prepare(job, small)
    clock.call(ours, options.cap, shorten=False)
    for peer in peers.values():
        with suppress(ValueError):  # The small input may have fewer nodes than a peer's columns.
            peer.warm_up()
    ours, peers = contest.prepare(job, large)
    own, theirs = [], {name: [] for name in peers}

    def best(runs):
        return min(runs, key=lambda run: run["seconds"])

    for _ in range(ROUNDS):
        own.append(clock.call(ours, options.cap, shorten=False))
        limit = PATIENCE * best(own)["seconds"]
        close = [name for name, runs in theirs.items() if not runs or best(runs)["seconds"] < limit]
        for name in close:
            theirs[name].append(peers[name].time(max(limit, 1)))
        if own[-1]["capped"] or all(best(runs)["seconds"] >= limit for runs in theirs.values()):
            break
    found = {name: best(runs) for name, runs in theirs.items()}
    return {"large": _sized(best(own), large), "peers": found}


VIAS = {"python": _python, "command": _command, "peer": _peer}


def measure(job, cell, options):
    """The cell with its runs, or None if the job cannot be run that way."""
    with TemporaryDirectory() as folder:

        def make(size, traits=()):
            traits = *job.traits, *traits
            return Input(cell["shape"], size, traits, cell["seed"], Path(mkdtemp(dir=folder)))

        try:
            runs = VIAS[cell["via"]](job, make, cell["size"], options)
        except Exception as error:  # One failure must not end a run of hours.
            runs = {"error": " ".join(f"{type(error).__name__}: {error}".split())}
    return runs and cell | runs
