"""One student's mark, from their results, the marks by hand and any penalty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nnmech.grading.course.by_hand import PENALTY, TOTAL, Entry
from nnmech.grading.course.ledger import Answers, HandIn
from nnmech.grading.exercise import Exercise
from nnmech.grading.questions import Question
from nnmech.grading.results import NEEDS_A_LOOK, Report, figure

GRADED, NO_ANSWERS, FAULT = "graded", "no answers", "grader fault"
TO_BE_MARKED, NOT_YET = "to be marked", "not graded yet"
_OUTDATED = (
    "The exercises, Python or its packages have changed since this work was graded. "
    "Grade it again."
)


@dataclass(frozen=True)
class Mark:
    """One line of the grades. Points that are not final are None."""

    points: Mapping[str, float | None] = field(default_factory=dict)  #: By exercise.
    total: float | None = None
    status: str = NOT_YET
    reason: str = ""  #: Why there is no total.
    provisional: float | None = None  #: What stands so far, if there is no total.
    late: str = ""
    penalty: float = 0
    by_hand: Mapping[str, float] = field(default_factory=dict)  #: By item.
    open_items: Sequence[str] = ()  #: Those that a mark by hand would settle.
    errors: Sequence[str] = ()  #: In the marks by hand.


def questions_of(exercises: Sequence[Exercise]) -> dict[str, Question]:
    """The written questions, by their names as items to mark."""
    return {f"{e.id}/{q.id}": q for e in exercises for q in e.questions}


@dataclass
class Scheme:
    """How a class is marked."""

    exercises: Sequence[Exercise]
    checks: str  #: The digest that a result has if it is up to date.
    late_penalty: float = 0  #: In per cent of the points earned.
    #: The most points for each item. Those of the code come with the first report.
    most: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.questions = questions_of(self.exercises)
        self.most |= {
            item: question.points for item, question in self.questions.items()
        }

    @property
    def items(self) -> list[str]:
        return [*(e.id for e in self.exercises), *self.questions, TOTAL, PENALTY]

    @property
    def possible(self) -> float:
        return self.most.get(TOTAL, 0)

    def parts(self, exercise: str) -> list[str]:
        """The items that add up to an exercise: its code, and then its questions."""
        return [exercise, *(q for q in self.questions if q.startswith(f"{exercise}/"))]

    def worth(self, exercise: str, most: Mapping[str, float]) -> float:
        return sum(most.get(part, 0) for part in self.parts(exercise))

    def limits(self, report: Report) -> dict[str, float]:
        """The most points for each item, by the checks that made this report."""
        if not report.exercises:
            return self.most
        total = report.possible + sum(q.points for q in self.questions.values())
        code = {exercise.id: exercise.possible for exercise in report.exercises}
        return self.most | code | {TOTAL: total, PENALTY: total}

    def mark(
        self,
        hand_in: HandIn,
        report: Report,
        answers: Answers,
        entries: Sequence[Entry],
    ) -> Mark:
        by_hand, objections, errors = self._valid(hand_in, report, entries)
        outdated = hand_in.checks not in ("", self.checks)
        earned = {e.id: e.points for e in report.exercises}
        sure: dict[str, float | None] = {
            e.id: e.points
            for e in report.exercises
            if not outdated and (not report.doubts or e.points == e.possible)
        }
        found = any(answers.values()) or by_hand.keys() - {PENALTY}
        empty = report.status == NO_ANSWERS and not found
        if empty:
            sure |= dict.fromkeys(self.questions, 0)
        sure |= by_hand
        sure = {item: p for item, p in sure.items() if item not in objections}
        ids = [exercise.id for exercise in self.exercises]
        points = {name: _sum([sure.get(p) for p in self.parts(name)]) for name in ids}
        open_items = [i for i in (*ids, *self.questions) if sure.get(i) is None]

        status, reasons = GRADED, list[str]()
        if TOTAL in by_hand:
            open_items = []
        elif objections:
            status, reasons = NEEDS_A_LOOK, list(objections.values())
        elif set(open_items) & set(ids):
            status, reasons = _why_held(report, outdated)
        elif open_items:
            status, reasons = (
                TO_BE_MARKED,
                [f"Not marked yet: {', '.join(open_items)}."],
            )
        elif empty:
            status, open_items = NO_ANSWERS, ids

        so_far = sum(
            by_hand.get(i, earned.get(i) or 0) for i in (*ids, *self.questions)
        )
        penalty = round(so_far * self.late_penalty / 100, 2) if hand_in.late else 0
        penalty = 0 if TOTAL in by_hand else min(by_hand.get(PENALTY, penalty), so_far)
        total = by_hand.get(TOTAL, so_far - penalty)
        return Mark(
            points,
            None if reasons else total,
            status,
            " ".join(reasons),
            total if reasons and status != FAULT else None,
            hand_in.late or "",
            0 if reasons else penalty,
            by_hand,
            open_items,
            errors,
        )

    def _valid(
        self, hand_in: HandIn, report: Report, entries: Sequence[Entry]
    ) -> tuple[dict[str, float], dict[str, str], list[str]]:
        """The marks that count, why others do not, and which of those are errors."""
        by_hand, objections, errors = {}, {}, []
        limits = self.limits(report)
        for entry in entries:
            if entry.points is None:
                continue
            said = f"Row {entry.row} of by_hand.csv gives {figure(entry.points)}"
            said += f" for {entry.item}"
            if entry.points > round(limits.get(entry.item, entry.points), 6):
                errors.append(f"{said}, but the most is {figure(limits[entry.item])}.")
                objections[entry.item] = errors[-1]
            elif entry.version != hand_in.version(entry.item):
                objections[entry.item] = (
                    f"{said}, but the work has changed since. Look again, and then set "
                    f"that row's version to {hand_in.version(entry.item)}."
                )
            else:
                by_hand[entry.item] = entry.points
        if errors:
            by_hand.pop(TOTAL, None)
        return by_hand, objections, errors


def _why_held(report: Report, outdated: bool) -> tuple[str, list[str]]:
    if outdated:
        return NEEDS_A_LOOK, [_OUTDATED]
    if report.total is not None:
        return NEEDS_A_LOOK, list(report.doubts)
    faults = (
        f"{exercise.id}: {check.error}"
        for exercise in report.exercises
        for check in exercise.checks
        if check.outcome == "fault"
    )
    return FAULT, [next(faults, " ".join(report.notes) or "The grader went wrong.")]


def _sum(points: Sequence[float | None]) -> float | None:
    return None if None in points else sum(p for p in points if p)
