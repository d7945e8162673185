"""Every page, opened from the disk in Chromium."""

from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from nnmech.locations import project_folder

SOURCES = project_folder() / "book"
PAGES = sorted(
    path.relative_to(SOURCES).with_suffix("").as_posix()
    for path in SOURCES.rglob("*.md")
)
UNFOLD = "document.querySelectorAll('article details').forEach(d => d.open = true)"
STILL = "* { transition: none !important; animation: none !important }"
read = cache(Path.read_bytes)


def serious_findings(tab, part=None, **options):
    # Preloading would have axe fetch the style sheets, which file:// forbids.
    options |= {"resultTypes": ["violations"], "preload": False}
    results = Axe().run(tab, part, options=options)
    return [
        (finding["id"], node["html"][:200], node["failureSummary"])
        for finding in results.response["violations"]
        if finding["impact"] in ("serious", "critical")
        for node in finding["nodes"][:3]
    ]


def is_broken(address):
    url = urlsplit(address)
    path = Path(unquote(url.path))
    anchor = f'id="{unquote(url.fragment)}"'.encode()
    return not path.is_file() or (bool(url.fragment) and anchor not in read(path))


@pytest.mark.parametrize("page", [*PAGES, "search"])
def test_page(tab, book, page):
    tab.goto((book / f"{page}.html").as_uri())
    tab.add_style_tag(content=STILL)
    tab.evaluate(UNFOLD)

    tab.evaluate("window.MathJax?.startup?.promise.then(() => true)")
    assert tab.locator(".math:not(:has(mjx-container))").all_inner_texts() == []
    # An unknown command is set in red, and is not marked as an error.
    assert tab.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert "$" not in "".join(
        tab.locator("article p, article summary").all_inner_texts()
    )

    links = tab.evaluate("[...document.querySelectorAll('a[href]')].map(a => a.href)")
    assert [a for a in set(links) if a.startswith("file:") and is_broken(a)] == []
    unloaded = "[...document.images].filter(i => !i.naturalWidth).map(i => i.src)"
    assert tab.evaluate(unloaded) == []
    assert tab.locator("article img[alt$='.png']").count() == 0

    assert serious_findings(tab) == []
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    # Only the colours differ between the themes.
    colour_rules = ["color-contrast", "link-in-text-block"]
    assert serious_findings(tab, runOnly=colour_rules) == []

    tab.set_viewport_size({"width": 375, "height": 700})
    tab.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=5000)


def test_search_finds_softmax(tab, book):
    tab.goto((book / "search.html").as_uri() + "?q=softmax")
    found = tab.locator("#search-results a[href*='04-activations']")
    expect(found.first).to_be_visible(timeout=20_000)


@pytest.mark.parametrize(
    "chapter", ["02-one-neuron", "04-activations", "07-training", "11-extrapolation"]
)
def test_each_slider_moves_its_figure_by_keyboard(tab, book, chapter):
    tab.goto((book / f"chapters/{chapter}.html").as_uri())
    figure = tab.locator(".nnmech-sliders")
    picture, sentence = figure.locator("> svg"), figure.locator("output")
    expect(figure.get_by_role("slider").first).to_be_enabled()
    for slider in figure.get_by_role("slider").all():
        before = picture.inner_html(), sentence.inner_text()
        slider.press("ArrowRight")
        assert picture.inner_html() != before[0]
        assert sentence.inner_text() != before[1]


def test_a_slider_shows_the_value_that_python_computed(tab, book):
    tab.goto((book / "chapters/11-extrapolation.html").as_uri())
    tab.get_by_role("slider", name="height").press("Home")
    expect(tab.locator("output")).to_contain_text("83.9 MPa and the formula 147.3 MPa")


def test_without_scripts_a_slider_figure_stands_still(browser, book):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((book / "chapters/02-one-neuron.html").as_uri())
        assert tab.locator(".nnmech-sliders path").first.bounding_box()["width"] > 300
        expect(tab.get_by_role("slider").first).to_be_disabled()
