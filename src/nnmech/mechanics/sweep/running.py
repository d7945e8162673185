"""A sweep from start to finish: check it, open its table, solve what is missing."""

from __future__ import annotations

import inspect
import logging
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from tqdm import tqdm

from nnmech.mechanics.design import Design, Each, Ranges
from nnmech.mechanics.sweep.digest import describe
from nnmech.mechanics.sweep.outcomes import CRASHED, Function, Solve, limit_reached
from nnmech.mechanics.sweep.rechecking import TOLERANCE, listed, require_same_results
from nnmech.mechanics.sweep.sources import portable
from nnmech.mechanics.sweep.table import Table, open_table
from nnmech.mechanics.sweep.watching import Watched
from nnmech.mechanics.sweep.workers import cores, on_this_machine

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    function: Function,
    ranges: Ranges | None = None,
    cases: int | pd.DataFrame | None = None,
    *,
    each: Each | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    recheck: int | Literal["all"] | None = None,
    tolerance: float | Mapping[str, float] = TOLERANCE,
    batched: bool = False,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Call `function` on many cases, and return the table.

    The columns are ``sweep_case``, the inputs, ``sweep_status`` and the outputs. A
    case that raises an exception has the status ``failed:`` and the reason.

    Args:
        function: Takes the inputs by name, and returns named numbers: a dictionary,
            a named tuple or a dataclass.
        ranges: For each input, ``(low, high)``, or names to choose among, or a
            single value. Beside a table of cases, only single values.
        cases: How many load cases to draw as a Latin hypercube, or a data frame with
            a row for each case and a column for each input.
        each: Further inputs, with the values at all of which every case is solved,
            such as ``{"mesh_mm": [1, 2, 4]}``. A case then has several rows.
        out: A ``.csv`` file that gets each row as it is solved. If the same sweep
            began that file, it resumes.
        seed: Fixes the cases.
        jobs: How many processes to use; one for each core unless given.
        scheduler: The address of a Dask scheduler, whose workers then do the solving.
        time_limit: The seconds after which a row fails, and its process is ended with
            the programs that it started. Unless given, a row may take any time.
        recheck: How many finished rows a resumed sweep solves again, to see that
            `function` still gives their outputs; or ``"all"``. Unless given, all
            if `function` or a file, program or package that it uses has changed;
            otherwise eight, and more while that is quick. With 0, failed rows are not
            tried again.
        tolerance: The relative difference that still counts as the same output, for
            all outputs or by name; 10⁻⁶ unless given.
        batched: Has no effect: quick rows are handed out together anyway.
        progress: Whether to draw a progress bar; in a terminal, unless given.

    Raises:
        ValueError: If a setting is bad, or `out` holds anything but this sweep, or
            outputs that `function` no longer gives.

    Examples:
        >>> from nnmech.mechanics.sweep import sweep
        >>> def spring(load_N, stiffness):
        ...     return {"stretch_mm": load_N / stiffness}
        >>> table = sweep(spring, {"load_N": (10, 50), "stiffness": 2}, 4, jobs=1)
        >>> list(table)
        ['sweep_case', 'load_N', 'stiffness', 'sweep_status', 'stretch_mm']
        >>> table["sweep_status"].tolist()
        ['ok', 'ok', 'ok', 'ok']
    """
    design = Design.check({} if ranges is None else ranges, each or {}, cases, seed)
    _check_call(function, design.inputs, jobs, scheduler)
    _check_numbers(time_limit, recheck, tolerance)
    digests: dict[str, str] = {}
    if out is not None:
        digests, named = describe(function, partial(portable, table=Path(out)))
        function = Watched(function, named)
    jobs = 1 if scheduler else jobs or cores()
    with TemporaryDirectory(prefix="nnmech-sweep-") as scratch:
        path = Path(scratch, "table.csv") if out is None else Path(out)
        with (
            _workers(function, jobs, scheduler, time_limit) as solve,
            open_table(path, design) as table,
        ):
            hidden = None if progress is None else not progress
            require_same_results(table, solve, digests, recheck, tolerance, hidden)
            mixed_before = table.sources.mixed
            rows = table.pending
            if recheck != 0:
                rows += _to_retry(table, jobs, time_limit)
            table.rewrite()
            try:
                for outcome in tqdm(
                    solve(table.tasks(rows)),
                    initial=len(table.rows) - len(rows),
                    total=len(table.rows),
                    unit=" rows",
                    disable=hidden,
                ):
                    table.add(outcome)
            finally:
                table.rewrite()
            if edited := (table.sources.mixed - mixed_before) | table.sources.edited:
                logging.getLogger(__name__).warning(
                    f"{path}: {listed(sorted(edited))} changed while the sweep ran."
                )
                require_same_results(table, solve, digests, recheck, tolerance, hidden)
        return table.frame()


def _workers(
    function: Function,
    jobs: int,
    scheduler: str | None,
    time_limit: float | None,
) -> AbstractContextManager[Solve]:
    if scheduler is None:
        return on_this_machine(function, jobs, time_limit)
    from nnmech.mechanics.sweep.cluster import on_cluster

    return on_cluster(function, scheduler, time_limit)


def _to_retry(table: Table, jobs: int, time_limit: float | None) -> list[int]:
    """The failed rows, whose cause may be mended; but none that could end the sweep."""

    def safe(status: str) -> bool:
        if status == CRASHED:
            return jobs > 1 or time_limit is not None
        reached = limit_reached(status)
        return reached is None or (time_limit or 0) > reached

    return [row for row, status in table.failed.items() if safe(status)]


def _check_numbers(time_limit: object, recheck: object, tolerance: object) -> None:
    if time_limit is not None and not (
        isinstance(time_limit, Real) and float(time_limit) > 0
    ):
        raise ValueError(f"the time limit must be seconds above 0, not {time_limit!r}")
    whole = isinstance(recheck, Integral) and int(recheck) >= 0
    if not whole and recheck not in (None, "all"):
        raise ValueError(f'recheck must be a number of rows or "all", not {recheck!r}')
    for share in tolerance.values() if isinstance(tolerance, Mapping) else [tolerance]:
        if not (isinstance(share, Real) and float(share) >= 0):
            raise ValueError(f"a tolerance must be a number from 0 up, not {share!r}")


def _check_call(
    function: Function, inputs: list[str], jobs: int | None, scheduler: str | None
) -> None:
    try:
        inspect.signature(function).bind(**dict.fromkeys(inputs))
    except TypeError as error:
        raise ValueError(f"the inputs do not fit the function: {error}") from None
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise ValueError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    if scheduler is not None and jobs is not None:
        raise ValueError("give jobs or a scheduler, not both: a cluster has its own")
    if scheduler is not None and not find_spec("distributed"):
        raise ValueError(
            'a cluster needs the extra "cluster". Install the package again with it; '
            'in a clone, that is: pip install ".[cluster]"'
        )
