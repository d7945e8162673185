"""What an instructor gets: `grades.csv`, the feedback pages and the class's pages."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from jinja2 import Environment, PackageLoader, StrictUndefined

from nnmech.files import write_atomically
from nnmech.grading.course.by_hand import Entry
from nnmech.grading.course.marks import Mark, Scheme
from nnmech.grading.course.stored import Answers, HandIn, MarksFolder, possible_stems
from nnmech.grading.results import GRADED, NOT_YET, Report, figure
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
#: Columns after the status, each there only if some row has something in it.
_FURTHER = ("late", "penalty", "provisional", "reason")
_OUR_PAGE = re.compile(r"default-src 'none'.*\n<title>Feedback for (.*)</title>")


@dataclass
class _Tally:
    """How the class did on one check."""

    failed: int = 0
    hints: Counter[str] = field(default_factory=Counter)


class Records:
    """Keeps only numbers and counts, so a large class takes little more memory."""

    def __init__(
        self,
        names: Iterable[str],
        scheme: Scheme,
        stored: MarksFolder,
        entries: Mapping[str, Sequence[Entry]],
        seed: int,
    ) -> None:
        self.scheme, self.stored = scheme, stored
        self._entries, self._seed = entries, seed
        self._ids = [exercise.id for exercise in scheme.exercises]
        if clash := {"student", "total", "status", "penalty"} & set(self._ids):
            raise ValueError(
                f"{clash.pop()} is a column of grades.csv; rename that exercise"
            )
        self.rows = {name: Mark() for name in sorted(names, key=str.casefold)}
        self.notices: list[str] = []  #: What the instructor should know about the run.
        self.about_gradebook: list[str] = []
        self.locked: set[Path] = set()  #: Files that another program holds open.
        self._tallies: defaultdict[tuple[str, str], _Tally] = defaultdict(_Tally)
        self._attempts: Counter[str] = Counter()

    @property
    def held(self) -> dict[str, Mark]:
        """The rows that the instructor should look at, the graver ones first."""
        rows = (
            row for row in self.rows.items() if row[1].status not in (GRADED, NOT_YET)
        )
        return dict(sorted(rows, key=lambda row: row[1].status))

    def page(self, name: str) -> Path:
        return self.stored.out / "feedback" / f"{self.stored.stems[name]}.html"

    def add(self, hand_in: HandIn, report: Report, answers: Answers) -> None:
        """Enter a student's mark, and write their page."""
        name, entries = hand_in.name, self._entries.get(hand_in.name, ())
        if hand_in.checks == self.scheme.checks or not self.scheme.possible:
            self.scheme.most = self.scheme.limits(report)
        self.rows[name] = mark = self.scheme.mark(hand_in, report, answers, entries)
        comments = defaultdict(list)
        for entry in (entry for entry in entries if entry.comment):
            earlier = entry.version != hand_in.version(entry.item)
            comments[entry.item].append((entry.comment, earlier))
        page = _PAGES.get_template("feedback.html").render(
            name=name,
            report=report,
            mark=mark,
            scheme=self.scheme,
            most=self.scheme.limits(report),
            answers=answers,
            comments=comments,
        )
        self.write(self.page(name), page)
        for exercise in (e for e in report.exercises if e.started):
            self._attempts[exercise.id] += 1
            for check in (c for c in exercise.checks if c.outcome == "failed"):
                tally = self._tallies[exercise.id, check.title]
                tally.failed += 1
                last_line = check.error.rpartition("\n")[2].partition(":")[0]
                tally.hints[check.hint or last_line or "A wrong value."] += 1

    def save(self) -> None:
        """Write the grades and the summary as they stand."""
        self.write(self.stored.out / "grades.csv", self._grades())
        marks = self.rows.values()
        page = _PAGES.get_template("summary.html").render(
            rows=self.rows,
            held=self.held,
            notices=self.notices,
            about_gradebook=self.about_gradebook,
            stems=self.stored.stems,
            totals=sorted(mark.total for mark in marks if mark.total is not None),
            scheme=self.scheme,
            points={
                name: [p for mark in marks if (p := mark.points.get(name)) is not None]
                for name in self._ids
            },
            seed=self._seed,
            attempts=self._attempts,
            failures=sorted(self._tallies.items(), key=lambda t: (-t[1].failed, t[0])),
        )
        self.write(self.stored.out / "summary.html", page)

    def save_written_answers(self) -> None:
        def answers(item: str) -> Iterator[tuple[str, Sequence[str], float | None]]:
            for name, mark in self.rows.items():
                yield (
                    name,
                    self.stored.read(name)[1].get(item, ()),
                    mark.by_hand.get(item),
                )

        template = _PAGES.get_template("written.html")
        page = template.render(questions=self.scheme.questions, answers=answers)
        self.write(self.stored.out / "written.html", page)

    def save_zip(self, paths: Mapping[str, Sequence[str]]) -> None:
        """Write `feedback.zip`, with each student's page under their paths."""
        data = BytesIO()
        with ZipFile(data, "w", ZIP_DEFLATED) as archive:
            for name, own in paths.items():
                for path in own:
                    archive.writestr(path, self.page(name).read_bytes())
        self.write(self.stored.out / "feedback.zip", data.getvalue())

    def remove_stale_pages(self) -> None:
        """Remove the pages that we wrote for students who have no row."""
        stems = {*self.stored.stems.values(), *(p.stem for p in self.stored.unreadable)}
        in_use = {stem.casefold() for stem in stems}
        for path in (self.stored.out / "feedback").glob("*.html"):
            if path.stem.casefold() not in in_use and path.is_file():
                ours = _OUR_PAGE.search(path.read_text("utf-8", "replace"))
                if ours and path.stem in possible_stems(html.unescape(ours[1])):
                    path.unlink()

    def write(self, path: Path, content: str | bytes) -> None:
        """Write a file, or note that it is locked, as Excel does to one on Windows."""
        try:
            write_atomically(path, content)
            self.locked.discard(path)
        except PermissionError:
            self.locked.add(path)

    def _grades(self) -> str:
        further = [
            [
                m.late,
                figure(m.penalty or None),
                figure(m.provisional),
                " ".join(m.reason.split()),
            ]
            for m in self.rows.values()
        ]
        used = [n for n in range(len(_FURTHER)) if any(cells[n] for cells in further)]
        lines = [
            ["student", *self._ids, "total", "status", *(_FURTHER[n] for n in used)]
        ]
        for (name, mark), cells in zip(self.rows.items(), further, strict=True):
            points = [figure(mark.points.get(exercise)) for exercise in self._ids]
            lines.append(
                [
                    name,
                    *points,
                    figure(mark.total),
                    mark.status,
                    *(cells[n] for n in used),
                ]
            )
        text = csv_text(lines, line_end="\r\n")
        # Without a byte-order mark Excel garbles accents; with one, some programs
        # misread the first column's name. So it is there only where it is needed.
        return text if text.isascii() else f"\ufeff{text}"
