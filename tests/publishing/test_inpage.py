"""Builds of a book of one exercise, where the runtime can be had and where not."""

import io
import shutil

import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from nnmech.publishing.inpage import runtime

CONF = """
extensions = ["myst_parser", "sphinx_design"]
extensions += ["nnmech.publishing.exercises", "nnmech.publishing.inpage.pages"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
exercise_solutions = False
suppress_warnings = ["ref.doc"]
"""


@pytest.fixture
def build(tmp_path):
    """Gives the page, and what the build said."""
    (tmp_path / "book").mkdir()
    (tmp_path / "book/conf.py").write_text(CONF)
    (tmp_path / "book/index.md").write_text("# Book\n\n```{exercise} neuron\n```\n")

    def build():
        book, out, cache = (tmp_path / name for name in ("book", "out", "cache"))
        said, warned = io.StringIO(), io.StringIO()
        with docutils_namespace():
            Sphinx(book, book, out, cache, "html", status=said, warning=warned).build()
        assert warned.getvalue() == ""
        return (out / "index.html").read_text("utf-8"), said.getvalue()

    return build


def test_without_npm_the_book_says_so_and_a_later_build_mends_it(
    build, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "which", lambda program: None)
        page, said = build()
    assert "Left out: checking exercises in the page" in said
    assert "npm is not installed" in said
    assert "built without the means to check" in page
    assert "inpage" not in page

    fetched = []

    def assemble(scratch):
        fetched.append(scratch)
        (scratch / "site").mkdir()
        return scratch / "site"

    monkeypatch.setattr(runtime, "_assemble", assemble)
    for _ in range(2):
        page, said = build()
        assert "Your answer" in page
        assert "Left out" not in said
    assert len(fetched) == 1
    assert "np.tanh" not in page


def test_a_failed_download_is_quoted_and_leaves_nothing(tmp_path, monkeypatch):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "empty"))
    with pytest.raises(
        runtime.Unavailable, match=r"(?s)npm pack .* failed.*ENOTCACHED"
    ):
        runtime.obtain(tmp_path / "cache")
    assert list((tmp_path / "cache").iterdir()) == []
