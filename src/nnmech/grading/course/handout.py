"""A copy of an exercise that students can start and check, without its solution.

The visible checks are run once in a copy of the exercise, to see which files they read
and what the solution tells them. The hand-out that is made of these must then judge the
solution, the starter and each wrong answer as that copy did.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import chdir, closing
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import TypeVar

from nnmech.files import write_atomically
from nnmech.grading.checking.oracle import HANDOUT_SEED
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import Scorer, with_scorer
from nnmech.grading.checking.tracing import files_read, imports_undone
from nnmech.grading.checking.validation import find_flaws
from nnmech.grading.exercise import GIVEN, HIDDEN_CHECKS, MANIFEST, Exercise, Handout
from nnmech.grading.results import ExerciseResult
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.starters import write_starters

T = TypeVar("T")

_COPIED = ("statement.md", "checks.py", "questions.md")
_STANDARD = {*_COPIED, "starter.py", "expected.json", MANIFEST}
_WITHHELD = ("solution.py", "worked.md", "wrong", HIDDEN_CHECKS)


def write_handout(exercises: Sequence[Exercise], out: Path) -> list[Path]:
    """Test the exercises, write the students' copy of each, and list its files."""
    earlier = _earlier_files(out)
    handouts = zip(exercises, make_handouts(exercises, tried=True), strict=True)
    made = {exercise.id: handout.files for exercise, handout in handouts}
    written = [out / one / name for one, files in made.items() for name in files]
    for name, files in made.items():
        for path in earlier:
            if path.is_relative_to(out / name) and path not in written:
                path.unlink()
        _write(out / name, files)
    return written


def make_handouts(exercises: Sequence[Exercise], tried: bool) -> list[Handout]:
    """Unless `tried`, they are tested only so far as that the solution passes."""
    with (
        closing(Launcher(Isolation())) as launcher,
        TemporaryDirectory(prefix="nnmech-") as scratch,
    ):
        workshop = _Workshop(launcher, Path(scratch).resolve())
        made = list(map(workshop.make if tried else workshop.make_untried, exercises))
        write_starters(workshop.handouts, workshop.folder / "work")
    return made


class _Workshop:
    """Makes hand-outs and tries them, in a folder far from the exercises."""

    def __init__(self, launcher: Launcher, folder: Path) -> None:
        self._launcher, self.folder = launcher, folder
        self.handouts: list[Exercise] = []

    def make(self, exercise: Exercise) -> Handout:
        flaws, possible = self._with_scorer(
            exercise,
            lambda scorer: ([*find_flaws(scorer, exercise)], scorer.score({}).possible),
        )
        _refuse(exercise, flaws)
        # The solution comes last, so that the record is of its run.
        answers = {f"wrong/{one.name}.py": one.code for one in exercise.wrong_answers}
        answers |= {"the starter": exercise.starter, "the solution": exercise.solution}
        try:
            with chdir(self.folder):
                files, wanted = self._record(exercise, answers, possible)
                handout = Exercise(self.folder / "handout" / exercise.id)
                _write(handout.folder, files)
                got = self._with_scorer(handout, lambda one: _judge(one, answers))
        except ValueError as error:
            flaws = [f"a copy of it does not work: {error}"]
        else:
            flaws = _differences(wanted, got)
            self.handouts.append(handout)
        _refuse(exercise, flaws)
        return Handout(files, wanted["the solution"].possible)

    def make_untried(self, exercise: Exercise) -> Handout:
        possible = self._with_scorer(exercise, lambda scorer: scorer.score({}).possible)
        with chdir(self.folder):
            answers = {"the solution": exercise.solution}
            files, results = self._record(exercise, answers, possible)
        result = results["the solution"]
        failed = (check for check in result.checks if check.outcome != "passed")
        _refuse(exercise, [f"its solution fails “{check.title}”" for check in failed])
        return Handout(files, result.possible)

    def _record(
        self, exercise: Exercise, answers: Mapping[str, str], possible: float
    ) -> tuple[dict[str, bytes], dict[str, ExerciseResult]]:
        copy = Exercise(self.folder / "visible" / exercise.id)
        unused = ignore_patterns(HIDDEN_CHECKS, ".git", ".venv", ".#*", "__pycache__")
        copytree(exercise.folder, copy.folder, ignore=unused)
        with files_read() as read:
            results, oracle = self._with_scorer(
                copy, lambda scorer: (_judge(scorer, answers), scorer.oracles[copy])
            )
        _refuse_outsiders(exercise, read, self.folder)
        names = {*_COPIED, *(f"{GIVEN}/{name}" for name in exercise.given)}
        for path in read:
            if copy.folder in path.parents:
                inside = path.relative_to(copy.folder)
                if inside.parts[0].lower() not in _WITHHELD:
                    names.add(inside.as_posix())
        files = {
            name: (exercise.folder / name).read_bytes()
            for name in sorted(names)
            if (exercise.folder / name).is_file()
        }
        texts = (n for n in _COPIED if n in files and n.endswith(".md"))
        files |= {name: exercise.read(name).encode() for name in texts}
        files["starter.py"] = exercise.skeleton.encode()
        if oracle.record:
            files["expected.json"] = json.dumps(oracle.record).encode()
        manifest = {
            "files": sorted(files),
            "hidden_points": round(possible - results["the solution"].possible, 9),
            "calls": oracle.calls,
        }
        # First, so that the next run knows the files even of an interrupted one.
        return {MANIFEST: json.dumps(manifest).encode(), **files}, results

    def _with_scorer(self, exercise: Exercise, job: Callable[[Scorer], T]) -> T:
        with imports_undone(exercise.folder):
            return with_scorer([exercise], HANDOUT_SEED, self._launcher, job)


def _judge(scorer: Scorer, answers: Mapping[str, str]) -> dict[str, ExerciseResult]:
    return {
        name: scorer.score(as_files("answer.py", code)).exercises[0]
        for name, code in answers.items()
    }


def _differences(
    wanted: Mapping[str, ExerciseResult], got: Mapping[str, ExerciseResult]
) -> list[str]:
    flaws = []
    for name in reversed(list(wanted)):
        before, after = wanted[name].checks, got[name].checks
        if [check.title for check in before] != [check.title for check in after]:
            return ["its hand-out would have other checks than it has"]
        for old, new in zip(before, after, strict=True):
            must_pass = name == "the solution"
            if new.outcome != ("passed" if must_pass else old.outcome):
                reason = new.error or new.hint or new.outcome
                flaws.append(
                    f"a hand-out would misjudge {name} in “{new.title}”: {reason}"
                )
        if flaws:
            advice = (
                "Checks can read only files in the exercise's folder, found from "
                f"Path(__file__). Put in {GIVEN}/ any that Python itself does not open."
            )
            about_files = any("No such file" in flaw for flaw in flaws)
            return [*flaws, advice] if about_files else flaws
    return []


def _refuse_outsiders(exercise: Exercise, read: set[Path], workshop: Path) -> None:
    """A file that a check finds by its full path is there on this computer only."""
    source = exercise.read("checks.py")
    for path in sorted(read):
        named = path.suffix and re.search(
            rf"[\"'/\\]{re.escape(path.name)}[\"']", source
        )
        elsewhere = workshop not in path.parents and path.is_file()
        if elsewhere and (named or exercise.folder in path.parents):
            raise ValueError(
                f"its checks read {path}, which students will not have. Keep the file "
                "in the exercise's folder, and find it from Path(__file__)"
            )


def _refuse(exercise: Exercise, flaws: Sequence[str]) -> None:
    if flaws:
        raise ValueError("\n  ".join([f"{exercise.id} is not ready:", *flaws]))


def _earlier_files(out: Path) -> list[Path]:
    """The files in `out`, all of which must be those of hand-outs."""
    listed = {
        manifest.parent / name
        for manifest in out.glob(f"*/{MANIFEST}")
        for name in Exercise(manifest.parent).manifest.get("files", ())
    }
    found = [p for p in out.rglob("*") if p.is_file() and p.name != ".DS_Store"]
    for path in found:
        if path.name not in _STANDARD and path not in listed:
            raise ValueError(
                f"students would receive {path} too; give the hand-out an empty folder"
            )
    return found


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content)
