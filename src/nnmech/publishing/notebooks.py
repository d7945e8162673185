"""A Sphinx extension that offers each chapter as a plain Jupyter notebook.

It works from the finished page, where every ``{eval}`` has its value and every
reference its number, so no MyST is left. The cells come without outputs, and the
hidden assertions are left out. An exercise gets cells for the answer, and its worked
solution becomes text, which can be neither run nor scored.
"""

from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

import nbformat
from docutils import nodes
from nbformat import NotebookNode, v4
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

from nnmech.grading.starters import answer_cells, notebook_of
from nnmech.publishing.downloads import FOLDER, link
from nnmech.publishing.exercises import answered_at, is_worked_solution

_MARKS: dict[type, str] = {nodes.strong: "**", nodes.emphasis: "*"}


class Exporter:
    """Turns one page into blocks of Markdown (strings) and code cells."""

    def __init__(self, app: Sphinx, page: str) -> None:
        self.figures = app.env.toc_fignumbers.get(page, {}).get("figure", {})

    def notebook(self, doctree: nodes.document) -> NotebookNode:
        cells: list[NotebookNode] = []
        for block in self.blocks(doctree):
            if not isinstance(block, str):
                cells.append(block)
            elif cells and cells[-1].cell_type == "markdown" and block[0] != "#":
                cells[-1].source += f"\n\n{block}"
            else:
                cells.append(v4.new_markdown_cell(block))
        return nbformat.from_dict(notebook_of(cells))

    def blocks(self, parent: nodes.Element) -> Iterator[str | NotebookNode]:
        for node in parent.children:
            match node:
                case nodes.Invisible() | nodes.raw() | nodes.system_message():
                    pass
                case nodes.container() if node.get("nb_element") == "cell_code":
                    yield from self.cell(node)
                case nodes.container() if exercise := answered_at(node):
                    yield from map(nbformat.from_dict, answer_cells(exercise))
                case nodes.Element() if "sd-dropdown" in node["classes"]:
                    yield from self.dropdown(node)
                case nodes.title() if isinstance(parent, nodes.section):
                    yield f"{'#' * _depth(parent)} {_inline(node)}"
                case nodes.paragraph():
                    yield from filter(None, [_inline(node)])
                case nodes.math_block():
                    yield f"$$\n{node.astext().strip()}\n$$"
                case nodes.literal_block():
                    code = node.astext().rstrip()
                    yield f"```{node.get('language', '')}\n{code}\n```"
                case nodes.bullet_list() | nodes.enumerated_list():
                    mark = "-  " if isinstance(node, nodes.bullet_list) else "1. "
                    items = (indent(self.text(item), "   ") for item in node.children)
                    yield "\n".join(mark + item.lstrip() for item in items)
                case nodes.table():
                    yield self.table(node)
                case nodes.Admonition() | nodes.block_quote():
                    yield indent(self.text(node), "> ", lambda line: True)
                case nodes.section() | nodes.container():
                    yield from self.blocks(node)
                case _:
                    message = f"a notebook cannot show a {type(node).__name__} yet"
                    getLogger(__name__).warning(message, location=node)

    def text(self, node: object) -> str:
        assert isinstance(node, nodes.Element)
        return "\n\n".join(map(str, self.blocks(node)))

    def cell(self, cell: nodes.container) -> Iterator[str | NotebookNode]:
        for part in cell.findall(nodes.container):
            if part.get("nb_element") == "cell_code_source":
                yield v4.new_code_cell(part.astext().strip())
        for figure in cell.findall(nodes.figure):
            number = ".".join(map(str, self.figures[figure["ids"][0]]))
            for caption in figure.findall(nodes.caption):
                yield f"**Figure {number}.** {_inline(caption)}"

    def dropdown(self, node: nodes.Element) -> Iterator[str | NotebookNode]:
        title, body = node.children
        assert isinstance(body, nodes.Element)
        blocks = list(self.blocks(body))
        if is_worked_solution(node):
            blocks = [
                block if isinstance(block, str) else f"```python\n{block.source}\n```"
                for block in blocks
            ]
        if all(isinstance(block, str) for block in blocks):
            yield f"**{_inline(title)}**"
            yield from ["<details><summary>Show</summary>", *blocks, "</details>"]
        else:  # Code cells cannot be folded into Markdown.
            yield from [f"### {_inline(title)}", *blocks]

    def table(self, table: nodes.table) -> str:
        rows = [
            [self.text(entry).replace("|", r"\|") for entry in row.children]
            for row in table.findall(nodes.row)
        ]
        rows.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _inline(node: nodes.Node) -> str:
    match node:
        case nodes.Text():
            return node.astext().replace("\n", " ")
        case nodes.raw():
            return ""
        case nodes.math():
            return f"${node.astext()}$"
        case nodes.literal():
            return f"`{node.astext()}`"
    text = "".join(map(_inline, node.children))
    if isinstance(node, nodes.reference) and node.get("refuri", "").startswith("http"):
        return f"[{text}]({node['refuri']})"
    mark = _MARKS.get(type(node), "")
    return f"{mark}{text}{mark}"


def _depth(node: nodes.Element) -> int:
    return 1 + _depth(node.parent) if isinstance(node, nodes.section) else 0


def _export(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format != "html" or not page.startswith("chapters/"):
        return
    path = Path(app.outdir, FOLDER, f"{Path(page).name}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(Exporter(app, page).notebook(doctree), path)
    offer = link(page, path.name, nodes.Text("Download this chapter as a notebook"))
    chapter = next(doctree.findall(nodes.section))
    chapter.insert(1, nodes.paragraph("", "", *offer, classes=["notebook-download"]))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-resolved", _export, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
