"""Solving finished rows again, to see that a sweep is resumed with the same model.

A sample of the rows is enough only while nothing that the solves use has changed.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from math import isclose, sqrt
from statistics import fmean, stdev
from time import monotonic

import numpy as np
from tqdm import tqdm

from nnmech.mechanics.sweep.outcomes import Outcome, Solve
from nnmech.mechanics.sweep.sources import Sources
from nnmech.mechanics.sweep.table import Table, refusal
from nnmech.tables.layout import option

#: Outputs are the same within this share, which leaves room for another machine's
#: rounding and for the digits that a spreadsheet saves.
TOLERANCE = 1e-6
#: So many rows are solved again, and the number is doubled until the seconds are up.
FIRST_ROWS, SECONDS = 8, 5.0
#: How often a row that differs is solved at most, if it is slow and if it is quick.
SLOW_TRIES, QUICK_TRIES = 10, 30
#: Choosing a row takes a pass over the table, so after this many they come at random.
_CHOSEN = 64


def require_same_results(
    table: Table,
    solve: Solve,
    digests: Mapping[str, str],
    recheck: int | str | None,
    tolerance: float | Mapping[str, float],
    hide_progress: bool | None,
) -> None:
    """Raise a `ValueError` unless rows that are solved again agree with the table."""
    finished = sorted(table.solved.keys() - table.failed.keys())
    table.sources.begin(digests)
    checked = 0
    if finished and recheck != 0:
        checked = _recheck(table, solve, finished, recheck, tolerance, hide_progress)
    table.sources.settle(all_agree=checked == len(finished))


def _recheck(
    table: Table,
    solve: Solve,
    finished: list[int],
    recheck: int | str | None,
    tolerance: float | Mapping[str, float],
    hide_progress: bool | None,
) -> int:
    """How many rows were solved again."""
    log = logging.getLogger(__name__)
    comparison, order = _Comparison(table, solve, tolerance), _spread(table, finished)
    if recheck not in (None, "all"):
        order = islice(order, int(recheck or 0))
    start, checked = monotonic(), 0
    with tqdm(
        desc="rechecking", unit=" rows", leave=False, disable=hide_progress
    ) as bar:
        while rows := list(islice(order, checked or FIRST_ROWS)):
            # All are awaited first, since the workers are needed for further tries.
            outcomes = []
            for outcome in solve(table.tasks(rows)):
                outcomes.append(outcome)
                bar.update()
            for outcome in outcomes:
                table.sources.note(comparison.require_row(outcome).sources)
            checked += len(rows)
            slow = monotonic() - start > SECONDS
            if recheck is None and slow and checked < len(finished):
                if not (doubt := _doubt(table.sources)):
                    break
                recheck = "all"
                log.warning(
                    f"{table.path}: {doubt}, so all "
                    f"{len(finished):,} finished rows are being solved again. If you "
                    "are sure that their results are the same, stop, and resume with "
                    "--recheck 8 (recheck=8 in Python)."
                )
    comparison.require_no_drift()
    if checked < len(finished):
        doubt = _doubt(table.sources)
        log.warning(
            f"{table.path}: {checked:,} of the {len(finished):,} finished rows were "
            "solved again, and agree. "
            + (
                f"The others were not checked, though {doubt}. "
                if doubt
                else f"Nothing listed in {table.sources.path.name} has changed. Not "
                "checked: servers, packages that only other packages use, and files "
                "that the solve rewrites or that a program or compiled code finds by "
                "itself. "
            )
            + '--recheck all (recheck="all" in Python) solves every row.'
        )
    if comparison.scattered:
        log.warning(
            f"{table.path}: {', '.join(comparison.scattered)} varies from one solve to "
            "the next, so an edit that changes it by less than some ten standard "
            "deviations may be missed."
        )
    return checked


def _doubt(sources: Sources) -> str:
    """Why a sample of the rows is not enough, if it is not."""
    if sources.missing:
        return f"{sources.path.name} is missing or damaged"
    changed = sources.changed()
    return f"{listed(changed)} may have changed" if changed else ""


def listed(names: Iterable[str]) -> str:
    first = list(names)
    more = f" and {len(first) - 6:,} more" if len(first) > 6 else ""
    return ", ".join(first[:6]) + more


class _Comparison:
    def __init__(
        self, table: Table, solve: Solve, tolerance: float | Mapping[str, float]
    ) -> None:
        self.table, self.solve = table, solve
        if not isinstance(tolerance, Mapping):
            tolerance = dict.fromkeys(table.outputs, tolerance)
        if unknown := tolerance.keys() - set(table.outputs):
            raise ValueError(f'there is no output "{min(unknown)}" to have a tolerance')
        self.tolerance = dict.fromkeys(table.outputs, TOLERANCE) | dict(tolerance)
        #: For each output, the relative changes in the rows where it differed.
        self.scattered: dict[str, list[float]] = {}

    def require_row(self, first: Outcome) -> Outcome:
        """Solve a row that differs on, until noise or a passing fault explains it."""
        tries, start = [first], monotonic()
        while change := self._change(tries):
            slow = monotonic() - start > SECONDS
            repeats = tries[-2:] == [tries[-1]] * 2
            if len(tries) >= (SLOW_TRIES if slow else QUICK_TRIES) or (
                slow and repeats
            ):
                case = self.table.rows[first.row][0]
                raise self._refusal(f"case {case} {change}")
            tries += self.solve(self.table.tasks([first.row]))
        stored = self.table.results(first.row)
        fresh = next(t for t in tries if t.outputs.keys() == stored.keys())
        for name, old in stored.items():
            new = fresh.outputs[name]
            if not isclose(old, new, rel_tol=self.tolerance[name]):
                shift = 2 * (new - old) / (abs(new) + abs(old))
                self.scattered.setdefault(name, []).append(shift)
        return fresh

    def require_no_drift(self) -> None:
        """Noise averages out. Student's test lets it fail to once in 10,000 times."""
        for name, changes in self.scattered.items():
            if (rows := len(changes)) >= FIRST_ROWS:
                from scipy.special import stdtrit  # Slow to import, and seldom needed.

                chance = stdtrit(rows - 1, 1 - 1e-4 / 2) * stdev(changes) / sqrt(rows)
                if abs(drift := fmean(changes)) > chance:
                    raise self._refusal(f"{name} changed by {drift:+.2%} on average")

    def _change(self, tries: list[Outcome]) -> str:
        stored = self.table.results(tries[0].row)
        fresh = [outcome.outputs for outcome in tries if outcome.outputs]
        if not fresh:
            return f"was solved, but now has {tries[-1].status}"
        if fresh[-1].keys() != stored.keys():
            return f"now gives {', '.join(fresh[-1])}, not {', '.join(stored)}"
        for name, old in stored.items():
            values = [outputs[name] for outputs in fresh if name in outputs]
            noise, share = 2 * (max(values) - min(values)), self.tolerance[name]
            if not any(isclose(old, v, rel_tol=share, abs_tol=noise) for v in values):
                return f"had {name} = {old:.9g}, but now gives {values[0]:.9g}"
        return ""

    def _refusal(self, change: str) -> ValueError:
        return refusal(
            self.table.path,
            f"holds results of another function or solver, or was edited ({change})",
            ". To go on with it, undo the edit, or raise "
            f"{option('tolerance')} if the difference does not matter",
        )


def _spread(table: Table, rows: list[int]) -> Iterator[int]:
    """The rows, in an order that soon meets any part of the model.

    First come the rows that bring most that is new: a category, or the top or bottom
    tenth of an input or output, where a condition or a limit takes effect. Among
    equals, the next is the one furthest from those before it in the single columns.
    """
    cells = [(*table.rows[row][1:], *table.results(row).values()) for row in rows]
    columns = list(zip(*cells, strict=True))
    named = np.array([isinstance(column[0], str) for column in columns])
    ranks = np.column_stack([np.unique(c, return_inverse=True)[1] for c in columns])
    places = ranks / np.maximum(ranks.max(axis=0), 1)
    gaps, new = np.ones_like(places), named | (abs(places - 0.5) > 0.4)
    left = np.ones(len(rows), dtype=bool)
    for _ in range(min(len(rows), _CHOSEN)):
        merit = new.sum(axis=1) + (gaps**2).mean(axis=1)
        best = int(np.argmax(np.where(left, merit, -1)))
        left[best] = False
        yield rows[best]
        apart = abs(places - places[best])
        gaps = np.minimum(gaps, np.where(named, apart > 0, apart))
        new &= np.where(named, apart > 0, (apart > 0.1) | ~new[best])
    yield from np.random.default_rng(0).permutation(np.array(rows)[left]).tolist()
