"""A Sphinx extension that puts the wheel and the starters on the site.

The directive ``{install} [PACKAGE ...]`` prints the command that installs the wheel,
and these packages with it. The role ``{starters}`TEXT``` links to the starters' zip.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.typing import ExtensionMetadata

from nnmech.grading.exercise import find_exercises
from nnmech.grading.starters import write_starters
from nnmech.locations import project_folder
from nnmech.publishing.downloads import FOLDER, link, publish
from nnmech.publishing.installing.wheel import WHEEL, wheel_files
from nnmech.publishing.packing.archives import files_below, zipped
from nnmech.publishing.packing.handouts import as_folders, handouts_for

_STARTERS = "starters.zip"
_EXERCISES = project_folder() / "exercises"


class Install(SphinxDirective):
    """Only the browser knows where the site is, so `book.js` fills in the address."""

    optional_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        command = " ".join(["$ python -m pip install", WHEEL, *self.arguments])
        wheel = link(self.env.docname, WHEEL, nodes.Text("download the package"))
        by_hand = nodes.paragraph("", "First ", *wheel, classes=["by-hand"])
        by_hand += nodes.Text(
            " from the book's site. Then, in the folder that holds it:"
        )
        otherwise = nodes.paragraph(
            "",
            "If pip cannot reach that address, as behind a course's login, ",
            *(node.deepcopy() for node in wheel),
            nodes.Text(" and give pip the file instead."),
            classes=["by-address"],
        )
        block = nodes.literal_block(command, command, language="console")
        parts = [by_hand, block]
        only_html = addnodes.only("", otherwise, expr="html")
        return [nodes.container("", *parts, only_html, classes=["install-command"])]


class Starters(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        return link(self.env.docname, _STARTERS, nodes.Text(self.text)), []


def _publish(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    handouts = None
    if _EXERCISES.exists():
        with TemporaryDirectory() as folder:
            write_starters(find_exercises(), Path(folder))
            publish(app, _STARTERS, zipped(files_below(Path(folder))))
        if not app.config.exercise_solutions:
            handouts = as_folders(handouts_for(app, find_exercises()))
    for earlier in Path(app.outdir, FOLDER).glob("nnmech-*.whl*"):
        earlier.unlink()
    publish(app, WHEEL, zipped(wheel_files(handouts)))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("install", Install)
    app.add_role("starters", Starters())
    app.connect("build-finished", _publish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
