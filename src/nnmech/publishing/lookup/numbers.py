"""A Sphinx extension that numbers figures from outlines of the pages.

Sphinx loads every parsed page to number the figures, however few have changed, and a
whole page again for each ``{numref}``. Both need only the parts that can be linked to.
"""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata


def _outline(parent: nodes.Element) -> Iterator[nodes.Element]:
    for node in parent.children:
        # What is numbered depends on its caption, and on whether it holds code.
        if isinstance(node, nodes.title | nodes.caption | addnodes.toctree):
            yield node.deepcopy()
        elif isinstance(node, nodes.Element):
            parts = list(_outline(node))
            if parts or node["ids"] or isinstance(node, nodes.literal_block):
                kept = node.copy()
                kept[:] = parts
                yield kept


def _kept(env: BuildEnvironment, page: str) -> Path:
    return Path(env.doctreedir, "outlines", f"{page}.pickle")


def _keep(app: Sphinx, doctree: nodes.document) -> None:
    path = _kept(app.env, app.env.docname)
    path.parent.mkdir(parents=True, exist_ok=True)
    outline = nodes.container("", *_outline(doctree))
    for node in outline.findall():
        vars(node).pop("_document", None)  # A copy still points to its whole page.
    path.write_bytes(pickle.dumps(outline))


@cache
def _load(path: Path) -> nodes.container:
    outline: nodes.container = pickle.loads(path.read_bytes())
    ids = {id_: node for node in outline.findall(nodes.Element) for id_ in node["ids"]}
    vars(outline)["ids"] = ids  # As a document has them.
    return outline


@contextmanager
def _outlines_for_pages(env: BuildEnvironment) -> Iterator[None]:
    vars(env)["get_doctree"] = lambda page: _load(_kept(env, page))
    try:
        yield
    finally:
        del vars(env)["get_doctree"]


class _Labels(StandardDomain):
    def _resolve_numref_xref(self, env: BuildEnvironment, *arguments: Any) -> Any:
        with _outlines_for_pages(env):
            return super()._resolve_numref_xref(env, *arguments)


def _begin_numbering(stack: ExitStack, app: Sphinx, env: BuildEnvironment) -> list[str]:
    _load.cache_clear()
    stack.enter_context(_outlines_for_pages(env))
    return []


def _end_numbering(stack: ExitStack, *_: object) -> list[str]:
    stack.close()
    return []


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_domain(_Labels, override=True)
    app.connect("doctree-read", _keep, priority=999)
    # Sphinx numbers sections and figures at the usual priority, 500.
    stack = ExitStack()
    app.connect("env-get-updated", partial(_begin_numbering, stack), priority=499)
    app.connect("env-get-updated", partial(_end_numbering, stack), priority=501)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
