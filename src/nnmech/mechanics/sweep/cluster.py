"""Running a sweep's cases on a Dask cluster."""

from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from itertools import islice

import cloudpickle
from distributed import Client, KilledWorker, as_completed

from nnmech.mechanics.design import Value
from nnmech.mechanics.sweep.workers import Function, Outcome, Tasks, attempt

#: The most rows that the scheduler holds at once: enough for workers that join later.
MOST_SUBMITTED = 10_000


def on_cluster(function: Function, tasks: Tasks, address: str) -> Iterator[Outcome]:
    """The outcomes as they arrive. Dask gives a lost worker's cases to the others."""
    # Scattered, the function would be kept on one worker, and lost with it.
    packed = cloudpickle.dumps(function)
    with Client(address, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        futures = (
            client.submit(_attempt, packed, *task, pure=False) for task in tasks.items()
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


def _attempt(packed: bytes, row: int, inputs: Mapping[str, Value]) -> Outcome:
    return attempt(cloudpickle.loads(packed), row, inputs)
