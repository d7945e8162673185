"""A Sphinx extension that settles how MyST-NB treats cells and their results."""

import logging
from pathlib import Path

from docutils import nodes
from myst_nb.core.read import (
    MystMetadataParsingError,
    is_myst_markdown_notebook,
    read_myst_markdown_notebook,
)
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

from nnmech.numerals import with_true_signs


def code_cells(text: str) -> list[str]:
    """The code of each cell in a piece of MyST, such as a worked solution."""
    cells = read_myst_markdown_notebook(text).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def page_cells(env: BuildEnvironment, page: str, text: str) -> dict[int, NotebookNode]:
    """The code cells that MyST-NB will find in a page's `text`, by line number."""
    if not is_myst_markdown_notebook(text):
        return {}
    path, config = env.doc2path(page), vars(env)["myst_config"]
    try:
        notebook = read_myst_markdown_notebook(
            text, config, add_source_map=True, path=path
        )
    except MystMetadataParsingError as error:
        raise SphinxError(f"{path}: {error}") from error
    cells = zip(notebook.metadata.source_map, notebook.cells, strict=True)
    return {line: cell for line, cell in cells if cell.cell_type == "code"}


def count_cells(env: BuildEnvironment, page: str) -> int:
    """Roughly how many code cells a page has, without the cost of parsing it."""
    return env.doc2path(page).read_bytes().count(b"```{code-cell}")


def _refuse_removed_cells(app: Sphinx, page: str, source: list[str]) -> None:
    # MyST-NB runs such a cell only on its way to a later one, so an assertion at the
    # end of a page would pass without ever being tried.
    for line, cell in page_cells(app.env, page, source[0]).items():
        if {"remove-cell", "remove_cell"} & set(cell.metadata.get("tags", [])):
            getLogger(__name__).warning(
                "a remove-cell may never be run; tag it remove-input instead",
                location=(page, line),
            )


def _set_minus_signs(app: Sphinx, doctree: nodes.document) -> None:
    """Give numbers from ``{eval}`` a minus sign, where Python prints a hyphen."""
    for result in doctree.findall(nodes.inline):
        if "text_plain" in result["classes"]:
            result[:] = [nodes.Text(with_true_signs(result.astext()))]


def _prepare(app: Sphinx) -> None:
    # Left alone, MyST-NB writes its working files next to the output folder.
    working = str(Path(app.doctreedir, "executed").resolve())
    env = vars(app.env)
    env["mystnb_config"] = env["mystnb_config"].copy(output_folder=working)
    for report in Path(app.outdir, "reports").rglob("*.err.log"):
        report.unlink()


def setup(app: Sphinx) -> ExtensionMetadata:
    # These loggers only recite MyST's settings, at a screenful per build.
    for name in ("myst_nb.sphinx_ext", "myst_parser.sphinx_ext.main"):
        logging.getLogger(f"sphinx.{name}").setLevel(logging.WARNING)
    app.connect("builder-inited", _prepare, priority=900)
    app.connect("source-read", _refuse_removed_cells, priority=900)
    app.connect("doctree-read", _set_minus_signs)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
