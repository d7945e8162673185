"""A Sphinx extension that links the library's names in a chapter to their entries.

A name means what the chapter's own imports make it mean, in its cells and in its prose.
One that the chapter also gives to something else is left alone.
"""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

_IMPORTS = "nnmech_imports"
_CELL = re.compile(r'<div class="cell_input .*?</pre>', re.DOTALL)
_DOT = '<span class="o">.</span>'
_NAME = r'<span class="n">\w+</span>'
#: A dotted name as Pygments marks it, unless it is an attribute or a keyword argument.
_HIGHLIGHTED = re.compile(
    rf'(?<!{re.escape(_DOT)})(?:{_NAME}{re.escape(_DOT)})*{_NAME}(?!<span class="o">=<)'
)


def imported_by(cells: Iterable[str]) -> dict[str, str]:
    """The full name of each thing that the cells import, by what they call it."""
    meanings: dict[str, set[str]] = {"nnmech": {"nnmech"}}
    for cell in cells:
        with suppress(SyntaxError):  # IPython's magics are not Python.
            for node in ast.walk(ast.parse(cell)):
                for name, meaning in _bindings(node):
                    meanings.setdefault(name, set()).add(meaning)
    single = {name: min(found) for name, found in meanings.items() if len(found) == 1}
    return {name: meaning for name, meaning in single.items() if meaning}


def _bindings(node: ast.AST) -> list[tuple[str, str]]:
    match node:
        case ast.ImportFrom(module=module, names=names):
            return [(a.asname or a.name, f"{module}.{a.name}") for a in names]
        case ast.Import(names=names):
            return [(a.asname or a.name, a.name) for a in names]
        case (
            ast.Name(id=name, ctx=ast.Store())
            | ast.arg(arg=name)
            | ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
        ):
            return [(name, "")]
    return []


def _note_imports(app: Sphinx, doctree: nodes.document) -> None:
    if app.env.docname.startswith("chapters/"):
        parts = doctree.findall(nodes.container)
        cells = (p.astext() for p in parts if p.get("nb_element") == "cell_code_source")
        doctree[_IMPORTS] = imported_by(cells)


def _address(app: Sphinx, doctree: nodes.document, page: str, name: str) -> str:
    """Empty unless the page's `name` has an entry."""
    first, dot, rest = name.partition(".")
    full = doctree[_IMPORTS].get(first, "") + dot + rest
    if entry := app.env.domains.python_domain.objects.get(full):
        return f"{app.builder.get_relative_uri(page, entry.docname)}#{entry.node_id}"
    return ""


def _link_prose(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format != "html" or _IMPORTS not in doctree:
        return
    for literal in list(doctree.findall(nodes.literal)):
        address = _address(app, doctree, page, literal.astext().partition("(")[0])
        if address and isinstance(literal.parent, nodes.paragraph):
            link = nodes.reference("", "", internal=True, refuri=address)
            literal.replace_self(link)
            link["classes"] = []  # It has taken over those of the literal.
            link.append(literal)


def _link_cells(
    app: Sphinx, page: str, _: str, context: dict[str, Any], doctree: nodes.document
) -> None:
    """In the HTML, since code is split into names only as it is written."""
    if doctree is None or _IMPORTS not in doctree:
        return

    def link_cell(cell: re.Match[str]) -> str:
        linked = set()  # Once in a cell, to keep the stops of the Tab key few.

        def link_name(name: re.Match[str]) -> str:
            address = _address(app, doctree, page, re.sub("<.*?>", "", name[0]))
            if not address or address in linked:
                return name[0]
            linked.add(address)
            return f'<a class="library-link" href="{escape(address)}">{name[0]}</a>'

        return _HIGHLIGHTED.sub(link_name, cell[0])

    context["body"] = _CELL.sub(link_cell, context["body"])


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", _note_imports)
    app.connect("doctree-resolved", _link_prose)
    app.connect("html-page-context", _link_cells)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
