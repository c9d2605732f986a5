"""How long a report takes to make and to use: ``python -m benchmarks.report [NODES ...]``.

The graphs are block models of 20 blocks and a mean degree of 10, embedded by ``prone``. The page
is opened in the ``chromium`` on PATH.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import gravec
from benchmarks.harness import THREADS, table

_NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def seconds(action):
    start = time.perf_counter()
    action()
    return f"{time.perf_counter() - start:.1f} s"


def measure(nodes, path, page):
    graph = gravec.datasets.block_model([nodes // 20] * 20, 160 / nodes, 2 / nodes)
    vectors = gravec.embed(graph, "prone")

    def load():
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")

    def choose():
        page.click("#node .row")
        page.evaluate(_NEXT_FRAME)

    making = seconds(lambda: gravec.report(vectors, graph, path, n_jobs=THREADS))
    return making, f"{path.stat().st_size / 1e6:.1f} MB", seconds(load), seconds(choose)


def main(sizes):
    gravec.set_quiet()
    row = table("Nodes", "Making", "File", "Opening", "A click")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for nodes in sizes:
            row(f"{nodes:,}", *measure(nodes, Path(folder, f"{nodes}.html"), browser.new_page()))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 100_000])
