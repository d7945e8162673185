"""Every page, opened from the disk in Chromium."""

import json
import re
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from nnmech.locations import project_folder
from tests.sampling import sampled

SOURCES = project_folder() / "book"
PAGES = sorted(
    path.relative_to(SOURCES).with_suffix("").as_posix()
    for path in SOURCES.rglob("*.md")
)
WITH_SLIDERS = [
    page for page in PAGES if "Sliders(" in (SOURCES / f"{page}.md").read_text("utf-8")
]
#: One of each kind, since the pages of a kind are made of the same parts.
KINDS_OF_PAGE = (
    "api/plots",
    "chapters/02-one-neuron",
    "exercises",
    "guides/students",
    "index",
    "search",
)
UNFOLD = "document.querySelectorAll('article details').forEach(d => d.open = true)"
# The audit's time goes into thousands of coloured words of code. Their colours follow
# from their classes and their ancestors', so only three of each kind keep theirs.
# It also goes into the outlines of the letters in formulas, which no rule looks at.
THIN_OUT = """() => {
  const kind = e => e ? `${kind(e.parentElement)} ${e.tagName}.${e.className}` : '';
  const seen = {}, words = document.querySelectorAll('article pre span:not(:has(*))');
  for (const word of words) {
    const key = kind(word);
    if ((seen[key] = (seen[key] ?? 0) + 1) > 3) word.replaceWith(word.textContent);
  }
  document.querySelectorAll('article pre').forEach(pre => pre.normalize());
  const outlines = 'mjx-container > svg[aria-hidden=true] > :not(:has(text, a))';
  document.querySelectorAll(outlines).forEach(outline => outline.remove());
}"""
STILL = "* { transition: none !important; animation: none !important }"
SIGNED_ZERO = re.compile(r"(?<!\w)[-−+]0(?:\.0+)?(?!\.?\d)")
PHONE = {"width": 375, "height": 700}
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


def open_unfolded(tab, book, page):
    query = "?q=softmax" if page == "search" else ""
    tab.goto((book / f"{page}.html").as_uri() + query)
    tab.add_style_tag(content=STILL)
    tab.evaluate(UNFOLD)
    tab.evaluate("window.MathJax?.startup?.promise.then(() => true)")


@pytest.mark.parametrize("page", [*PAGES, "search"])
def test_page(tab, book, page):
    """Loading is the larger part of the cost, so one load serves all of these."""
    open_unfolded(tab, book, page)
    assert_text_is_set(tab)
    assert_links_and_pictures_are_there(tab)
    if page in WITH_SLIDERS:
        assert_each_slider_moves_its_figure_by_keyboard(tab)
    assert_it_fits_a_phone(tab)


@pytest.mark.parametrize("page", sampled([*PAGES, "search"], *KINDS_OF_PAGE))
def test_a_page_is_accessible_in_both_themes(tab, book, page):
    open_unfolded(tab, book, page)
    tab.evaluate(THIN_OUT)
    assert serious_findings(tab) == []
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    # Only the colours differ between the themes.
    colour_rules = ["color-contrast", "link-in-text-block"]
    assert serious_findings(tab, runOnly=colour_rules) == []


def assert_text_is_set(tab):
    assert tab.locator(".math:not(:has(mjx-container))").all_inner_texts() == []
    # An unknown command is set in red, and is not marked as an error.
    assert tab.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    assert "$" not in "".join(
        tab.locator("article p, article summary").all_inner_texts()
    )

    prose = " ".join(tab.locator("article p").all_inner_texts())
    assert SIGNED_ZERO.findall(prose) == []


def assert_links_and_pictures_are_there(tab):
    links = tab.evaluate("[...document.querySelectorAll('a[href]')].map(a => a.href)")
    assert [a for a in set(links) if a.startswith("file:") and is_broken(a)] == []
    unloaded = "[...document.images].filter(i => !i.naturalWidth).map(i => i.src)"
    assert tab.evaluate(unloaded) == []
    assert tab.locator("article img[alt$='.png']").count() == 0


def assert_it_fits_a_phone(tab):
    tab.set_viewport_size(PHONE)
    tab.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=5000)
    figures = tab.locator("article figure").count()
    assert tab.get_by_role("button", name="Enlarge").count() == figures
    for track in tab.locator(".nnmech-sliders input").all():
        assert track.bounding_box()["width"] > 300


def assert_each_slider_moves_its_figure_by_keyboard(tab):
    figures = tab.locator(".nnmech-sliders").all()
    assert figures
    for figure in figures:
        picture, sentence = figure.locator(".picture > svg"), figure.locator("output")
        expect(figure.get_by_role("slider").first).to_be_enabled()
        for slider in figure.get_by_role("slider").all():
            before = picture.inner_html(), sentence.inner_text()
            slider.press("ArrowRight" if slider.input_value() == "0" else "ArrowLeft")
            assert picture.inner_html() != before[0]
            assert sentence.inner_text() != before[1]


def test_a_slider_shows_the_value_that_python_computed(tab, book):
    tab.goto((book / "chapters/11-extrapolation.html").as_uri())
    tab.get_by_role("slider", name="height").press("Home")
    expect(tab.locator("output")).to_contain_text("83.9 MPa and the formula 147 MPa")


def test_without_scripts_a_slider_figure_stands_still(browser, book):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((book / "chapters/02-one-neuron.html").as_uri())
        assert tab.locator(".nnmech-sliders path").first.bounding_box()["width"] > 300
        expect(tab.get_by_role("slider").first).to_be_disabled()


@pytest.mark.parametrize("page", sampled(WITH_SLIDERS, "chapters/02-one-neuron"))
def test_after_back_the_thumbs_agree_with_the_picture(tab, book, page):
    tab.goto((book / f"{page}.html").as_uri())
    figure = tab.locator(".nnmech-sliders").first
    for slider in figure.get_by_role("slider").all():
        slider.press("Home")
    tab.goto((book / "notation.html").as_uri())
    tab.go_back()
    tab.wait_for_timeout(300)  # A browser restores a form some time after loading.
    shown = figure.inner_html()
    figure.get_by_role("slider").first.dispatch_event("input")
    assert figure.inner_html() == shown


@pytest.mark.parametrize("page", WITH_SLIDERS)
def test_no_frame_prints_a_signed_zero_or_a_huge_percentage(book, page):
    html = read(book / f"{page}.html").decode()
    figures = map(unescape, re.findall(r'data-frames="([^"]*)"', html))
    sentences = " ".join(t for data in figures for t, _ in json.loads(data)["frames"])
    assert sentences
    assert SIGNED_ZERO.findall(sentences) == []
    assert re.findall(r"\d{4}%|(?<!\w)-\d", sentences) == []


@pytest.mark.parametrize("name", ["beyond-the-data", "leave-the-range"])
def test_on_a_phone_a_figure_is_enlarged_by_a_tap_or_a_key(tab, book, name):
    tab.set_viewport_size(PHONE)
    tab.goto((book / "chapters/11-extrapolation.html").as_uri())
    figure = tab.locator(f"#{name}")
    picture = figure.locator(".picture > *")
    picture.click()
    # Its smallest type has 9 points, and it is 540 points wide.
    assert picture.bounding_box()["width"] * 9 / 540 >= 12
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    figure.get_by_role("button", name="Fit to the page").press("Enter")
    assert picture.bounding_box()["width"] < 375


def test_on_a_phone_the_contents_close_and_show_the_section(tab, book):
    tab.set_viewport_size(PHONE)
    tab.goto((book / "chapters/11-extrapolation.html").as_uri())
    tab.locator(".secondary-toggle").click()
    tab.locator("dialog[open]").get_by_role("link", name="Physics checks").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    expect(tab.locator("#physics-checks > h2")).to_be_in_viewport()


def test_the_front_page_opens_with_a_picture_and_leads_to_an_exercise(tab, book):
    tab.set_viewport_size(PHONE)
    tab.goto((book / "index.html").as_uri())
    expect(tab.locator(".nnmech-sliders .picture")).to_be_in_viewport(ratio=1)
    beam = tab.get_by_role("slider", name="your beam")
    beam.fill("10")
    # 6 × 30 N × 450 mm / (22 mm × (15 mm)²), and then with a height of 5 mm.
    expect(tab.locator("output")).to_contain_text(re.compile(r"Among.*theory 16\.4"))
    beam.fill("0")
    expect(tab.locator("output")).to_contain_text(re.compile(r"147\.3 .* too low"))
    tab.get_by_role("link", name="first exercise").click()
    expect(tab.get_by_role("heading", name="A neuron of your own")).to_be_in_viewport()


@pytest.mark.parametrize("page", [p for p in PAGES if p.startswith("chapters/")])
def test_a_chapter_links_to_the_glossary_and_the_library(book, page):
    html = read(book / f"{page}.html").decode()
    terms = re.findall(r'href="../glossary.html#(term-[^"]+)"', html)
    assert len(terms) == len(set(terms)) > 0
    assert re.search(r'href="../api/\w+.html#nnmech', html)
