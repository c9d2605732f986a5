import shutil
from dataclasses import replace

import numpy as np
import pytest

import gravec
from gravec.graph import Categories, Labels
from gravec.ids import id_array

AWKWARD = [
    "</script><b id=made>",
    '<img id=made src="x">',
    "<!--<script>",
    "a &amp; b",
    "$x^2$ ${title} %{x}",
    "__proto__",
    "\"quoted\" 'too' \\",
    "Zürich",
]


@pytest.fixture(scope="session")
def blocks():
    graph = gravec.datasets.block_model((40, 30, 20), 0.3, 0.02)
    graph = replace(graph, ids=id_array(f"n{row}" for row in range(90)))
    return gravec.embed(graph, "prone", dim=8), graph


@pytest.fixture(scope="session")
def awkward():
    """A ring in which every id, label, type and attribute looks like markup."""
    rows, texts = np.arange(len(AWKWARD)), id_array(AWKWARD)
    graph = gravec.Graph.from_rows(rows, np.roll(rows, 1), ids=texts)
    labels = Labels(texts, gravec.Graph.from_rows(rows, rows, ids=rows).adjacency.astype(bool))
    graph = replace(
        graph,
        labels=labels,
        types=Categories(texts[:2], rows % 2),
        attributes={AWKWARD[1]: texts[rows // 4]},
        notes=(AWKWARD[0],),
    )
    angles = 2 * np.pi * rows / len(rows)
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    return gravec.Embedding(texts, vectors, method=AWKWARD[0], params={"p": AWKWARD[1]}), graph


@pytest.fixture(scope="session")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a file offline. The test fails if the page has an error or asks for anything else."""
    context, problems = browser.new_context(offline=True), []

    def visit(path, before=""):
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.add_init_script(before)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(path.as_uri())
        page.on("request", lambda request: problems.append(request.url))
        page.wait_for_selector("body[data-ready]")
        return page

    yield visit
    context.close()
    assert problems == []
