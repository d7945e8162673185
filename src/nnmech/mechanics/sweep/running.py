"""A sweep from start to finish: check it, open its table, solve what is missing."""

from __future__ import annotations

import inspect
import os
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tqdm import tqdm

from nnmech.mechanics.design import Design, Each, Ranges
from nnmech.mechanics.sweep.fingerprint import fingerprint
from nnmech.mechanics.sweep.table import open_table
from nnmech.mechanics.sweep.workers import Function, on_this_machine

if TYPE_CHECKING:
    import pandas as pd


def sweep(
    function: Function,
    ranges: Ranges,
    cases: int,
    *,
    each: Each | None = None,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    batched: bool = False,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Call `function` on a Latin hypercube of cases, and return the table.

    The columns are ``sweep_case``, the inputs, ``sweep_status`` and the outputs. A
    case that raises an exception has the status ``failed:`` and the reason.

    Args:
        function: Takes the inputs by name, and returns named numbers: a dictionary,
            a named tuple or a dataclass.
        ranges: For each input, ``(low, high)``, or names to choose among, or a
            single value.
        cases: How many load cases to draw.
        each: Further inputs, with the values at all of which every case is solved,
            such as ``{"mesh_mm": [1, 2, 4]}``. A case then has several rows.
        out: A ``.csv`` file that gets each row as it is solved. If the same sweep
            began that file, only the missing rows are solved.
        seed: Fixes the cases.
        jobs: How many processes to use; one for each core unless given.
        scheduler: The address of a Dask scheduler, whose workers then do the solving.
        batched: Hand quick cases to the processes in batches. That saves about a
            millisecond on each, but a kill can then undo a second or two of work.
        progress: Whether to draw a progress bar; in a terminal, unless given.

    Raises:
        ValueError: If a setting is bad, or `out` holds anything but this sweep.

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
    design = Design.check(ranges, each or {}, cases, seed)
    _check_call(function, design.inputs, jobs, scheduler)
    with TemporaryDirectory(prefix="nnmech-sweep-") as scratch:
        path = Path(scratch, "table.csv") if out is None else Path(out)
        with open_table(path, design, fingerprint(function)) as table:
            tasks = {
                row: dict(zip(design.inputs, table.rows[row][1:], strict=True))
                for row in table.pending
            }
            if scheduler is None or not tasks:
                outcomes = on_this_machine(function, tasks, jobs, batched)
            else:
                from nnmech.mechanics.sweep.cluster import on_cluster

                outcomes = on_cluster(function, tasks, scheduler)
            for outcome in tqdm(
                outcomes,
                initial=len(table.solved),
                total=len(table.rows),
                unit=" rows",
                disable=None if progress is None else not progress,
            ):
                table.add(*outcome)
        return table.frame()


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
