"""A Sphinx extension that spreads the pages with code over the processes.

Sphinx cuts its list of pages into consecutive batches, and reads each batch in one
process. In alphabetical order, one process would get most of the chapters.
"""

from collections.abc import Mapping

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import make_chunks
from sphinx.util.typing import ExtensionMetadata

from nnmech.publishing.execution import page_cells


def balanced_order(costs: Mapping[str, int], processes: int) -> list[str]:
    """The pages, ordered so that the batches that start together cost about the same.

    The costliest page goes first, each to the cheapest batch that has room. Batches
    that must wait for a free process get what is left.
    """
    sizes = [len(batch) for batch in make_chunks(list(costs), processes)]
    batches: list[list[str]] = [[] for _ in sizes]
    for page in sorted(costs, key=costs.__getitem__, reverse=True):
        with_room = [b for b, size in zip(batches, sizes, strict=True) if len(b) < size]
        cheapest = min(with_room[:processes], key=lambda b: sum(costs[p] for p in b))
        cheapest.append(page)
    return [page for batch in batches for page in batch]


def _code_length(env: BuildEnvironment, page: str) -> int:
    cells = page_cells(env, page, env.doc2path(page).read_text("utf-8"))
    return sum(len(cell.source) for cell in cells.values())


def _order_pages(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    if len(pages) > app.parallel > 1:
        costs = {page: _code_length(env, page) for page in pages}
        pages[:] = balanced_order(costs, app.parallel)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("env-before-read-docs", _order_pages)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
