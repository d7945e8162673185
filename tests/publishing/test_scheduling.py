"""The pages are read from one queue."""

import os
import time

import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace


@pytest.mark.skipif(os.name != "posix", reason="Sphinx reads in one process there")
def test_a_slow_page_holds_up_no_other(tmp_path):
    pages = {"index", *(f"page{number}" for number in range(8))}
    for page in pages:
        (tmp_path / f"{page}.rst").write_text(f":orphan:\n\n{page}\n=====\n")
    begun = tmp_path / "begun"
    begun.mkdir()

    def wait_for_the_others(app, page, source):
        (begun / page).touch(exist_ok=False)
        deadline = time.monotonic() + 60
        while page == "index" and {path.name for path in begun.iterdir()} != pages:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with docutils_namespace():
        folders = tmp_path, None, tmp_path / "out", tmp_path / "cache"
        settings = {"extensions": ["nnmech.publishing.scheduling"]}
        app = Sphinx(*folders, "dummy", settings, status=None, parallel=2)
        app.connect("source-read", wait_for_the_others)
        app.build()
    assert {title.astext() for title in app.env.titles.values()} == pages
