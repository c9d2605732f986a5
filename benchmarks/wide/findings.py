"""The table of cells, and those that grow too fast, miss their estimate or trail a peer."""

from collections import Counter

from benchmarks.harness import table

# The registry's estimates are for two cores, and cells are timed on one.
CORES = 2
TOO_FAST, TOO_FAR = 2, 3
# Below this many seconds a ratio says little, and matters little.
NOTICED = 0.25
LEAD = 2
SLOW_START = 8


def estimate(cell, job):
    """The CPU seconds that ``gravec info`` leads one to expect."""
    large = cell["large"]
    return CORES * job.method.cost.seconds(large["nodes"], large["entries"], job.method.dim)


def best_peer(cell):
    """The name and run of the quickest peer."""
    return min(cell["peers"].items(), key=lambda pair: pair[1]["seconds"])


def faults(cell, job):
    if "error" in cell:
        yield cell["error"]
    elif cell["via"] == "peer":
        yield from _beside_peers(cell)
    else:
        yield from _of_command(cell) if cell["via"] == "command" else ()
        yield from _of_growth(cell, job) if "large" in cell else ()


def _beside_peers(cell):
    lead = best_peer(cell)[1]["seconds"] / cell["large"]["seconds"]
    if cell["large"]["capped"]:
        yield "capped"
    elif lead < LEAD:
        yield "slower" if lead < 1 else "less than twice as fast"


def _of_command(cell):
    cold, warm = cell["cold"], cell["small"]
    if cold["capped"] or warm["capped"]:
        yield "capped"
    elif (compiling := cold["seconds"] - warm["seconds"]) > SLOW_START:
        yield f"compiles for {compiling:.0f} s"


def _of_growth(cell, job):
    small, large = cell["small"], cell["large"]
    if large["capped"]:
        yield "capped"
    if large["seconds"] < NOTICED:
        return
    needed = max(10, (large["nodes"] / small["nodes"]) ** 2 * job.quadratic)
    if (growth := large["seconds"] / small["seconds"]) > TOO_FAST * needed:
        yield f"grows {growth:.0f} times for {needed:.0f}"
    if job.method and cell["via"] == "python":
        ratio = large["seconds"] / estimate(cell, job)
        if ratio > TOO_FAR or (ratio < 1 / TOO_FAR and not large["capped"]):
            yield f"{ratio:.2g} times its estimate"


def _seconds(run):
    return f"{'>' * run['capped']}{'~' * run['scaled']}{run['seconds']:.3f}" if run else ""


def _alone(cell):
    return [_seconds(cell.get(run)) for run in ("cold", "small", "large")]


def _beside(cell):
    if "error" in cell:
        return [""] * 4
    ours, (name, theirs) = cell["large"], best_peer(cell)
    lead = f"{'>' * theirs['capped']}{theirs['seconds'] / ours['seconds']:.1f}x"
    return [_seconds(ours), name, _seconds(theirs), lead]


def show(cells, everything):
    """``cells`` are pairs of a record and its job."""
    alone = _alone, "Cold, s", "Small, s", "Large, s"
    beside = _beside, "gravec, s", "Best peer", "Peer, s", "Speed-up"
    for via, (figures, *titles) in {"python": alone, "command": alone, "peer": beside}.items():
        if not (chosen := [(cell, job) for cell, job in cells if cell["via"] == via]):
            continue
        counts = Counter(job.group for _, job in chosen)
        print(f"\nVia {via}:", ", ".join(f"{count} {group}" for group, count in counts.items()))
        row = table("Job", "Shape", "Nodes", *titles, "Finding")
        for cell, job in chosen:
            if (found := "; ".join(faults(cell, job))) or everything:
                nodes = (cell.get("large") or cell.get("small") or {}).get("nodes", 0)
                row(job.name, cell["shape"], f"{nodes:,}", *figures(cell), found)
