"""What an instructor gets: `grades.csv`, the feedback pages and the class summary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from nnmech.files import write_atomically
from nnmech.grading.course.roster import Student
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import Report, figure
from nnmech.tables import csv_text

_PAGES = Environment(
    loader=PackageLoader("nnmech.grading.course"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters["figure"] = figure


@dataclass(frozen=True)
class Row:
    """One student's line in the grades."""

    points: Sequence[float | None]
    total: float | None = None
    status: str = "not graded yet"


@dataclass
class _Tally:
    """How the class did on one check."""

    failed: int = 0
    hints: Counter[str] = field(default_factory=Counter)


class Records:
    """Keeps only numbers and counts, so a large class takes no more memory."""

    def __init__(
        self,
        students: Sequence[Student],
        exercises: Sequence[Exercise],
        seed: int,
        out: Path,
    ) -> None:
        self._exercises, self._seed, self._out = exercises, seed, out
        if clash := {"student", "total", "status"} & {e.id for e in exercises}:
            raise ValueError(
                f"{clash.pop()} is a column of grades.csv; rename that exercise"
            )
        self.rows = {student.name: Row([None] * len(exercises)) for student in students}
        self.possible = 0.0
        self._stems = _file_stems(list(self.rows))
        self._tallies: defaultdict[tuple[str, str], _Tally] = defaultdict(_Tally)
        self._attempts: Counter[str] = Counter()

    def result_file(self, student: Student) -> Path:
        return self._out / "results" / f"{self._stems[student.name]}.json"

    def add(self, student: Student, report: Report) -> None:
        """Write the student's page, and enter their points."""
        page = _PAGES.get_template("feedback.html").render(
            name=student.name, report=report
        )
        write_atomically(
            self._out / "feedback" / f"{self._stems[student.name]}.html", page
        )
        points = [e.points for e in report.exercises] or self.rows[student.name].points
        self.rows[student.name] = Row(points, report.total, report.status)
        self.possible = max(self.possible, report.possible)
        for exercise in (e for e in report.exercises if e.started):
            self._attempts[exercise.id] += 1
            for check in (c for c in exercise.checks if c.outcome == "failed"):
                tally = self._tallies[exercise.id, check.title]
                tally.failed += 1
                last_line = check.error.rpartition("\n")[2].partition(":")[0]
                tally.hints[check.hint or last_line or "A wrong value."] += 1

    def save(self) -> None:
        """Write the grades and the summary as they stand."""
        header = ["student", *(e.id for e in self._exercises), "total", "status"]
        lines = [
            [name, *map(figure, row.points), figure(row.total), row.status]
            for name, row in self.rows.items()
        ]
        # Without a byte-order mark Excel garbles accents; with one, some programs
        # misread the first column's name. So it is there only where it is needed.
        mark = "" if "".join(self.rows).isascii() else "\ufeff"
        text = csv_text([header, *lines], line_end="\r\n")
        write_atomically(self._out / "grades.csv", mark + text)
        totals = sorted(r.total for r in self.rows.values() if r.total is not None)
        page = _PAGES.get_template("summary.html").render(
            rows=self.rows,
            stems=self._stems,
            totals=totals,
            possible=self.possible,
            seed=self._seed,
            attempts=self._attempts,
            failures=sorted(self._tallies.items(), key=lambda t: (-t[1].failed, t[0])),
        )
        write_atomically(self._out / "summary.html", page)


def _file_stems(names: Sequence[str]) -> dict[str, str]:
    """A file name for each student that is harmless, and unique on any system."""
    stems = {name: re.sub(r"[^\w-]+", "_", name).strip("_-")[:50] for name in names}
    taken = Counter(stem.casefold() for stem in stems.values())
    for name, stem in stems.items():
        reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE)
        if reserved or taken[stem.casefold()] > 1:
            stems[name] = f"{stem}_{sha256(name.encode()).hexdigest()[:8]}"
    return stems
