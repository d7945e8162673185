"""Running a sweep's cases on a Dask cluster."""

import pickle
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from itertools import islice

from distributed import Client, KilledWorker, as_completed

from nnmech.mechanics.design import Value
from nnmech.mechanics.sweep.outcomes import Function, Outcome, Solve, Tasks, attempt
from nnmech.mechanics.sweep.workers import Workers, pack

#: The most rows that the scheduler holds at once: enough for workers that join later.
MOST_SUBMITTED = 10_000


@contextmanager
def on_cluster(
    function: Function, address: str, time_limit: float | None
) -> Iterator[Solve]:
    """Dask gives a lost worker's cases to the others."""
    # Scattered, the function would be kept on one worker, and lost with it.
    packed = pack(function)

    def solve(tasks: Tasks) -> Iterator[Outcome]:
        futures = (
            client.submit(_attempt, packed, time_limit, *task, pure=False)
            for task in tasks.items()
        )
        first = islice(futures, MOST_SUBMITTED)
        submitted = as_completed(list(first), loop=client.loop)  # type: ignore[no-untyped-call]
        try:
            for future in submitted:
                yield future.result()
                if following := next(futures, None):
                    submitted.add(following)  # type: ignore[no-untyped-call]
        except (KilledWorker, CancelledError) as error:
            raise OSError(f"the cluster gave up a case: {error}") from error

    with Client(address, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        yield solve


def _attempt(
    packed: bytes, time_limit: float | None, row: int, inputs: dict[str, Value]
) -> Outcome:
    if time_limit is None:
        return attempt(pickle.loads(packed), row, inputs)
    # Dask runs a task in a thread, which nothing can end.
    with closing(Workers(packed, 1, 1, time_limit)) as workers:
        (outcome,) = workers.solve({row: inputs})
        return outcome
