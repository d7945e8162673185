"""A Sphinx extension that offers files made during the build.

The role ``{made}`NAME``` links to a file that the page's cells have written. The
directive ``{script} NAME PAGE`` joins the cells of PAGE that are tagged ``script``
into a program, whose docstring and ending are the directive's content. The
directive ``{pdf}`` links to the PDF if the site has one.
"""

import json
from base64 import b64decode, b64encode
from datetime import date
from html import escape
from pathlib import Path
from shutil import rmtree

from docutils import nodes
from myst_nb.core.variables import RetrievalError
from myst_nb.ext.eval import retrieve_eval_data
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata

from nnmech.publishing.execution import page_cells
from nnmech.publishing.packing.archives import files_below

FOLDER = "downloads"
PDF = "nnmech.pdf"


def link(page: str, name: str, label: nodes.Node) -> list[nodes.Node]:
    """`label`, which in HTML links from `page` to the download called `name`."""
    address = escape(relative_uri(page, f"{FOLDER}/{name}"))
    opening = nodes.raw(
        "", f'<a class="file" href="{address}" download>', format="html"
    )
    return [opening, label, nodes.raw("", "</a>", format="html")]


def publish(app: Sphinx, name: str, content: bytes) -> None:
    """Put a download on the site, and beside it a script that holds the same bytes.

    A page that was opened from the disk can neither save a file nor read one, but it
    can load a script. `book.js` saves what that hands over.
    """
    path = Path(app.outdir, FOLDER, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    call = f'saveDownload({json.dumps(name)}, "{b64encode(content).decode()}");\n'
    path.with_name(f"{path.name}.js").write_text(call, "utf-8")


def pdf_date(app: Sphinx) -> date | None:
    """When the site's PDF was made, if `make pdf` has put one there."""
    path = Path(app.outdir, FOLDER, PDF)
    return date.fromtimestamp(path.stat().st_mtime) if path.exists() else None


def _kept(env: BuildEnvironment, page: str) -> Path:
    """A page's files stay with the parsed pages, as the next build may not read it."""
    return Path(env.doctreedir, FOLDER, f"{page}.files")


def _withdraw(app: Sphinx, env: BuildEnvironment, page: str) -> None:
    """Read again, the page may offer less, as when it has lost its solutions."""
    for name in files_below(_kept(env, page)):
        for ending in "", ".js":
            Path(app.outdir, FOLDER, name + ending).unlink(missing_ok=True)
    rmtree(_kept(env, page), ignore_errors=True)


def _offer(env: BuildEnvironment, name: str, content: bytes) -> list[nodes.Node]:
    path = _kept(env, env.docname) / name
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


class Pdf(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [nodes.paragraph(classes=["pdf-link"])]


def _link_pdf(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for place in list(doctree.findall(nodes.paragraph)):
        if "pdf-link" not in place["classes"]:
            continue
        if made := pdf_date(app):
            address = relative_uri(page, f"{FOLDER}/{PDF}")
            place += nodes.reference("", "The whole book as a PDF", refuri=address)
            place += nodes.Text(f", made on {made.day} {made:%B %Y}.")
        else:
            place.parent.remove(place)


def _publish(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format == "html":
        for page in sorted(app.env.found_docs):
            for name, content in files_below(_kept(app.env, page)).items():
                publish(app, name, content)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_role("made", Made())
    app.add_directive("script", Script)
    app.add_directive("pdf", Pdf)
    app.connect("env-purge-doc", _withdraw)
    app.connect("doctree-resolved", _link_pdf)
    app.connect("build-finished", _publish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
