"""``gravec walks``."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from gravec.cli import common
from gravec.cli.reading import GraphFile, Reader, reads_graph


@reads_graph
def walks(
    read: Reader,
    graph: GraphFile,
    output: Annotated[Path | None, Option("-o", "--output", help="[default: stdout]")] = None,
    walk_length: Annotated[int | None, Option(help="Nodes in a walk. [default: 80]")] = None,
    num_walks: Annotated[int | None, Option(help="Walks from each node. [default: 10]")] = None,
    p: Annotated[
        float | None, Option("-p", "--p", help="Below 1, walks tend to step back.")
    ] = None,
    q: Annotated[float | None, Option("-q", "--q", help="Below 1, walks move outwards.")] = None,
    settings: common.Settings = None,
    seed: common.Seed = None,
    threads: common.Threads = None,
    as_json: Annotated[bool, Option("--json", help="Write each walk as a JSON list.")] = False,
    quiet: common.Quiet = False,
) -> None:
    """Write random walks: a line each, with tabs between the ids."""
    from gravec.api.walking import check_settings, walk_batches
    from gravec.io import atomic
    from gravec.io.walks import walk_lines

    lengths = {"walk_length": walk_length, "num_walks": num_walks}
    params = common.keywords(settings, **lengths, p=p, q=q, seed=seed, n_jobs=threads)
    check_settings(**params)
    if output:
        common.refuse_overwrite(output, graph, *read.side_files)
    with atomic(output) if output else nullcontext(sys.stdout.buffer) as file:
        loaded = read(graph)
        file.writelines(walk_lines(loaded.ids, walk_batches(loaded, **params), as_json))
        file.flush()
