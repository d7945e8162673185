"""The table of an exercise's marking schemes."""

import io

import pytest
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace

from nnmech.grading.exercise import Exercise
from nnmech.publishing import exercises

QUESTION = """\
## why ({} points)

Why?

<!-- Marking: one point each.
- gives |x|
  and its unit
- a reason
-->
"""


@pytest.mark.parametrize("points", [2, 3])
def test_the_table_has_one_item_for_each_point(tmp_path, monkeypatch, points):
    (tmp_path / "questions.md").write_text(QUESTION.format(points))
    (tmp_path / "index.md").write_text("# Book\n\n```{marking} any\n```\n")
    monkeypatch.setattr(exercises, "_named", lambda name: Exercise(tmp_path))
    settings = {
        "extensions": ["myst_parser", "nnmech.publishing.exercises"],
        "myst_enable_extensions": ["colon_fence"],
        "include_patterns": ["index.md"],
    }
    out, warned = tmp_path / "out", io.StringIO()
    with docutils_namespace():
        Sphinx(
            tmp_path, None, out, out / "cache", "xml", settings, None, warned
        ).build()
    shown = "Gives |x| and its unit; a reason" in (out / "index.xml").read_text()
    refused = "lists 2 items for 3 points" in warned.getvalue()
    assert (shown, refused) == (points == 2, points == 3)
