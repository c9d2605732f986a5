"""The report as a reader uses it, in headless Chromium."""

import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

import gravec
from tests.pictures.conftest import AWKWARD

_WHERE = """id => {
    const data = JSON.parse(document.getElementById("data").textContent);
    const map = document.getElementById("map"), box = map.getBoundingClientRect();
    const node = data.ids.indexOf(id), {xaxis, yaxis} = map.layout;
    const share = (value, [low, high]) => (value - low) / (high - low);
    return [box.left + box.width * share(data.x[node], xaxis.range),
            box.bottom - box.height * share(data.y[node], yaxis.range)];
}"""


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")
    page.wait_for_selector("#nearest")


def hover(page, node):
    # Plotly drops a move that arrives while it redraws, so keep moving, as a hand would.
    for attempt in range(200):
        x, y = page.evaluate(_WHERE, node)
        page.mouse.move(x + attempt % 2, y)
        page.wait_for_timeout(150)
        if texts(page, "#tip:visible b") == [node]:
            break
    expect(page.locator("#tip:visible b")).to_have_text(node)


def view(page):
    return np.array(page.evaluate("[...document.getElementById('map').layout.xaxis.range]"))


def coloured_share(page):
    pixels = imread(io.BytesIO(page.locator("#map").screenshot()))[..., :3]
    return (np.ptp(pixels, axis=2) > 0.15).mean()


@pytest.fixture(scope="module")
def file(blocks, tmp_path_factory):
    return gravec.report(*blocks, tmp_path_factory.mktemp("report") / "blocks.html")


def test_a_click_shows_nearest_vectors_beside_real_neighbours(visit, file, blocks):
    (embedding, graph), page = blocks, visit(file)
    hover(page, "n45")
    assert "label: 1" in texts(page, "#tip div")
    page.mouse.down()
    page.mouse.up()
    page.wait_for_selector("#nearest")
    nearest, scores = zip(*embedding.similar("n45"), strict=True)
    linked = graph.ids[graph.adjacency[[45]].indices].tolist()
    assert texts(page, "#nearest .name") == list(nearest)
    shown = np.array(texts(page, "#nearest small:last-child"), float)
    np.testing.assert_allclose(shown, scores, atol=1e-3)
    assert sorted(texts(page, "#neighbours .name")) == sorted(linked)
    assert set(texts(page, "#nearest .row:has(.both) .name")) == set(nearest) & set(linked)
    page.click("#nearest .row")
    assert texts(page, "#node h2") == [nearest[0]]


def test_search_pan_zoom_and_colours(visit, file):
    page = visit(file)
    page.fill("#search", "N8")
    assert texts(page, "#matches .name") == ["n8", *(f"n8{digit}" for digit in range(10))]
    page.fill("#search", "absent")
    assert "No node" in page.inner_text("#matches")
    find(page, "n8")
    assert texts(page, "#node h2") == ["n8"]

    whole, (x, y) = view(page), page.evaluate(_WHERE, "n8")
    page.mouse.move(x, y)
    page.mouse.wheel(0, -600)
    page.wait_for_function("map.layout.xaxis.autorange === false")
    zoomed = view(page)
    assert np.ptp(zoomed) < np.ptp(whole)
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(300, 300, steps=3)
    page.mouse.up()
    page.wait_for_function("low => map.layout.xaxis.range[0] > low", arg=zoomed[0])
    panned = view(page)

    assert texts(page, "#colour option") == ["label", "community", "degree"]
    assert texts(page, "#legend small") == ["40", "30", "20"]
    everything = coloured_share(page)
    page.click("#legend .row:last-child")
    assert coloured_share(page) < everything
    page.select_option("#colour", "degree")
    assert page.locator("#legend .ramp").is_visible()
    np.testing.assert_allclose(view(page), panned)
    page.click("#reset")
    np.testing.assert_allclose(view(page), whole, atol=3)


def test_text_that_looks_like_markup_stays_text(visit, awkward, tmp_path):
    page = visit(gravec.report(*awkward, tmp_path / "page.html", title=AWKWARD[0]))
    assert page.title() == page.inner_text("h1") == AWKWARD[0]
    assert texts(page, "#legend .name") == AWKWARD
    assert AWKWARD[1] in texts(page, "#colour option")
    for text in AWKWARD:
        hover(page, text)
        assert f"label: {text}" in texts(page, "#tip div")
        find(page, text)
        assert texts(page, "#node h2") == texts(page, ".annotation-text") == [text]
        assert sorted(texts(page, "#nearest .name")) == sorted(set(AWKWARD) - {text})
        assert page.locator("#made").count() == 0
    assert AWKWARD[0] in texts(page, ".facts td")


def test_direction_weights_and_nodes_that_are_not_on_the_map(visit, tmp_path):
    rows = [0, 1, 2, 0, 0], [1, 0, 0, 3, 0], [1, 1, 7, 3, 9]
    graph = gravec.Graph.from_rows(*rows, ids="abcd", directed=True)
    graph = replace(graph, attributes={"name": np.array(["Ann", "Bob", None, "Di"], object)})
    untrained = {"untrained": np.array([True, False, False, False])}
    embedding = gravec.Embedding(list("cbaz"), [[0], [1], [3], [9]], scorer="euclidean")
    page = visit(gravec.report(replace(embedding, flags=untrained), graph, tmp_path / "page.html"))
    find(page, "ann")
    assert texts(page, "#neighbours .row") == ["c← 7", "Di→ 3", "Bob✓↔ 1"]
    assert texts(page, "#nearest .row") == ["Bob✓2", "z6"]
    assert texts(page, "#neighbours .row:disabled .name") == ["Di"]
    page.click("#neighbours .row")
    assert "Nothing was learned" in page.inner_text("#nearest")


@pytest.mark.parametrize("webgl", [True, False])
def test_a_large_map_draws_and_says_that_it_samples(visit, tmp_path, webgl):
    vectors = np.random.default_rng(0).normal(size=(12_000, 2))
    embedding = gravec.Embedding(np.arange(len(vectors)), vectors, scorer="euclidean")
    path = tmp_path / "page.html"
    gravec.report(embedding, path=path, color=vectors[:, 0], max_points=11_000)
    page = visit(path, "" if webgl else "HTMLCanvasElement.prototype.getContext = () => null")
    assert "sample of 11,000 of 12,000 nodes" in page.inner_text("#notes")
    assert ("no WebGL" in page.inner_text("#notes")) != webgl
    assert coloured_share(page) > 0.03
    find(page, "7")
    node = int(page.inner_text("#node h2"))
    assert texts(page, "#nearest .name") == [str(other) for other, _ in embedding.similar(node)]
