"""A Sphinx extension that offers files made during the build.

The role ``{made}`NAME``` links to a file that the page's cells have written. The
directive ``{script} NAME PAGE`` joins the cells of PAGE that are tagged ``script``
into a program, whose docstring and ending are the directive's content.
"""

from base64 import b64decode
from html import escape
from pathlib import Path
from shutil import copytree

from docutils import nodes
from myst_nb.core.variables import RetrievalError
from myst_nb.ext.eval import retrieve_eval_data
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata

from nnmech.publishing.execution import page_cells

FOLDER = "downloads"


def link(page: str, name: str, label: nodes.Node) -> list[nodes.Node]:
    """`label`, which in HTML links from `page` to the download called `name`."""
    address = escape(relative_uri(page, f"{FOLDER}/{name}"))
    opening = nodes.raw("", f'<a href="{address}" download>', format="html")
    return [opening, label, nodes.raw("", "</a>", format="html")]


def _offer(env: BuildEnvironment, name: str, content: bytes) -> list[nodes.Node]:
    # Kept with the parsed pages, since the page may not be read for the next build.
    path = Path(env.doctreedir, FOLDER, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return link(env.docname, name, nodes.literal(name, name))


class Made(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        read = f"__import__('pathlib').Path({self.text!r}).read_bytes()"
        encoded = f"__import__('base64').b64encode({read}).decode()"
        try:
            (result,) = retrieve_eval_data(self.inliner.document, encoded)
        except RetrievalError as error:
            return [], [self.inliner.reporter.error(str(error), line=self.lineno)]
        return _offer(self.env, self.text, b64decode(result.data["text/plain"])), []


class Script(SphinxDirective):
    required_arguments = 2
    has_content = True

    def run(self) -> list[nodes.Node]:
        name, page = self.arguments
        source = self.env.doc2path(page)
        self.env.note_dependency(source)
        cells = [
            f"{cell.source}\n"
            for cell in page_cells(self.env, page, source.read_text("utf-8")).values()
            if "script" in cell.metadata.get("tags", [])
        ]
        docstring, _, ending = "\n".join(self.content).partition("\n...\n")
        program = "\n".join([docstring, *cells, f"{ending}\n"])
        offer = _offer(self.env, name, program.encode())
        return [nodes.paragraph("", "Download ", *offer, nodes.Text("."))]


def _publish(app: Sphinx, error: Exception | None) -> None:
    kept = Path(app.doctreedir, FOLDER)
    if app.builder.format == "html" and kept.exists():
        copytree(kept, Path(app.outdir, FOLDER), dirs_exist_ok=True)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_role("made", Made())
    app.add_directive("script", Script)
    app.connect("build-finished", _publish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
