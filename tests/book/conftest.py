"""The built book, and a browser to read it in."""

from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from nnmech.locations import project_folder
from tests import programs


@pytest.fixture(scope="session")
def book():
    folder = project_folder() / "_build/html"
    if not (folder / "index.html").exists():
        pytest.fail("These tests read the built book. Run `make html` first.")
    return folder


@pytest.fixture(scope="session")
def book_with_python(book):
    programs.find("npm")
    if not (book / "_static/inpage").exists():
        pytest.fail("The book was built without its Python. `make html` says why.")
    return book


@pytest.fixture(scope="module")
def browser():
    # The shell is the same engine, without the second that it takes to draw a window.
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    chromium = programs.find(*names)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def watched_tab(browser):
    """A new tab, and a list of its errors and of its requests beyond the disk."""
    tab, faults = browser.new_context(offline=True).new_page(), []
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    tab.on("pageerror", faults.append)
    tab.on("requestfailed", lambda request: faults.append(request.url))
    local = ("file:", "data:", "blob:")
    tab.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    return tab, faults


shared_tab = cache(watched_tab)  # A new one would compile the pages' scripts again.


@pytest.fixture
def tab(browser):
    """A blank tab that fails its test on any error, or any request beyond the disk."""
    tab, faults = shared_tab(browser)
    faults.clear()
    tab.emulate_media(media="screen", color_scheme="light")
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    found = list(faults)  # Leaving the page cancels whatever it is still loading.
    tab.goto("about:blank")
    assert found == []
