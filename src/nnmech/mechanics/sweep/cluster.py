"""Running a sweep's cases on a Dask cluster, through joblib's backend for it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any

import cloudpickle
from distributed import Client
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from nnmech.mechanics.design import Value
from nnmech.mechanics.sweep.workers import Function, Outcome, Tasks, attempt


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    def effective_n_jobs(self, n_jobs: int) -> int:
        # Told of a single worker, joblib would run everything in this process.
        return max(2, int(super().effective_n_jobs(n_jobs)))

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        # joblib is not called back when Dask gives a task up, and would wait for ever.
        def report_loss(future: Future[Any]) -> None:
            if error := future.exception():
                callback(error)

        future = super().submit(func, callback)
        future.add_done_callback(report_loss)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            raise OSError(f"the cluster gave up a case: {out}") from out
        return super().retrieve_result_callback(out)


def on_cluster(function: Function, tasks: Tasks, address: str) -> Iterator[Outcome]:
    """The outcomes as they arrive. Dask gives a lost worker's cases to the others."""
    # Sent as an object, a large function would be kept on one worker, and lost with it.
    packed = cloudpickle.dumps(function)
    calls = (delayed(_attempt)(packed, *task) for task in tasks.items())
    with Client(address, set_as_default=False) as client:  # type: ignore[no-untyped-call]
        yield from Parallel(
            -1,
            backend=_Backend(client=client, wait_for_workers_timeout=0),
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch=10_000,  # Work for the workers that join later, too.
        )(calls)


def _attempt(packed: bytes, row: int, inputs: Mapping[str, Value]) -> Outcome:
    return attempt(cloudpickle.loads(packed), row, inputs)
