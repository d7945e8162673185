"""The order of reading, as Sphinx will cut it into batches."""

import pytest
from sphinx.util.parallel import make_chunks

from nnmech.publishing.scheduling import balanced_order

CHAPTERS = {f"chapters/{n:02}": 100 + 10 * n for n in range(16)}
COSTS = CHAPTERS | {f"guides/{n:02}": 0 for n in range(24)}


@pytest.mark.parametrize("processes", [2, 3, 5, 9])
def test_each_process_starts_with_its_share_of_the_code(processes):
    order = balanced_order(COSTS, processes)
    assert sorted(order) == sorted(COSTS)
    loads = [sum(map(COSTS.get, batch)) for batch in make_chunks(order, processes)]
    first, waiting = loads[:processes], loads[processes:]
    assert max(first) - min(first) <= min(CHAPTERS.values())
    assert not any(waiting)
