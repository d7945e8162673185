"""What a submission scored."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

GRADED, NO_ANSWERS, FAULT = "graded", "no answers", "grader fault"
TO_BE_MARKED, NOT_YET = "to be marked", "not graded yet"
#: The status of a mark that is not final, and is never entered in a gradebook.
NEEDS_A_LOOK = "needs a look"
_PRINTED_LINES = 8


def figure(points: float | None) -> str:
    """Points as text, which is empty if they are not known."""
    return "" if points is None else f"{points:g}"


@dataclass(frozen=True)
class CheckResult:
    """One check. The texts are for the student, and are empty if it passed."""

    title: str
    possible: float
    outcome: Literal["passed", "failed", "fault"]  #: A fault is the grader's.
    where: str = ""  #: The file and line of the function that was called.
    call: str = ""
    expected: str = ""
    got: str = ""
    error: str = ""
    printed: str = ""
    hint: str = ""
    hidden: bool = False  #: Whether it is kept out of the hand-out.

    @property
    def points(self) -> float:
        return self.possible if self.outcome == "passed" else 0

    @property
    def details(self) -> dict[str, str]:
        """The texts that are not empty, under the labels that a student sees."""
        lines = [line[:200] for line in self.printed.rstrip().splitlines()]
        if len(lines) > _PRINTED_LINES:
            lines[_PRINTED_LINES:] = ["…"]
        texts = {
            "Your code": self.where,
            "Hint": self.hint,
            "Error": self.error,
            "Called": self.call,
            "Expected": self.expected,
            "Got": self.got,
            "Printed": "\n".join(lines),
        }
        return {label: text for label, text in texts.items() if text}


@dataclass(frozen=True)
class ExerciseResult:
    id: str
    title: str
    started: bool  #: False if every function is missing, or as the starter left it.
    checks: tuple[CheckResult, ...]
    source: str = ""  #: The file whose answer counted, or the files.

    @property
    def points(self) -> float | None:
        """None if a fault of the grader's leaves the score unknown."""
        if any(check.outcome == "fault" for check in self.checks):
            return None
        return sum(check.points for check in self.checks)

    @property
    def untouched(self) -> bool:
        """Whether there is nothing to say but that it was not started."""
        return not self.started and self.points == 0

    @property
    def possible(self) -> float:
        return sum(check.possible for check in self.checks)


@dataclass(frozen=True)
class Report:
    """One submission's results."""

    seed: int
    exercises: tuple[ExerciseResult, ...]
    notes: tuple[str, ...] = ()  #: What the student should know about their files.
    #: Why the points might be fewer than the student's code earns when they run it.
    doubts: tuple[str, ...] = ()

    @property
    def total(self) -> float | None:
        points = [e.points for e in self.exercises if e.points is not None]
        return sum(points) if points and len(points) == len(self.exercises) else None

    @property
    def possible(self) -> float:
        return sum(exercise.possible for exercise in self.exercises)

    @property
    def status(self) -> str:
        if self.total is None:
            return FAULT
        if self.doubts and self.total < self.possible:
            return NEEDS_A_LOOK
        return GRADED if any(e.started for e in self.exercises) else NO_ANSWERS

    def as_data(self) -> dict[str, Any]:
        """For JSON, with the sums written out."""
        data = asdict(self)
        for entry, exercise in zip(data["exercises"], self.exercises, strict=True):
            entry |= {"points": exercise.points, "possible": exercise.possible}
        sums = {"total": self.total, "possible": self.possible, "status": self.status}
        return sums | data

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        exercises = [
            ExerciseResult(
                e["id"],
                e["title"],
                e["started"],
                tuple(CheckResult(**c) for c in e["checks"]),
                e.get("source", ""),
            )
            for e in data["exercises"]
        ]
        remarks = tuple(data["notes"]), tuple(data.get("doubts", ()))
        return cls(data["seed"], tuple(exercises), *remarks)
