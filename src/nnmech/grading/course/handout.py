"""A copy of an exercise that students can start and check, without its solution."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from nnmech.grading.checking.oracle import HANDOUT_SEED
from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import Scorer, with_scorer
from nnmech.grading.checking.validation import find_flaws
from nnmech.grading.exercise import Exercise
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation

_FILES = {"statement.md", "checks.py", "starter.py", "expected.json"}


def write_handout(exercises: Sequence[Exercise], out: Path) -> None:
    """Test the exercises, and write the students' copy of each into `out`."""
    for path in out.rglob("*"):
        if path.is_file() and path.name not in _FILES and path.name != ".DS_Store":
            raise ValueError(
                f"students would receive {path} too; give the hand-out an empty folder"
            )

    def make(scorer: Scorer) -> dict[Path, str]:
        texts = {}
        for exercise in exercises:
            if flaws := list(find_flaws(scorer, exercise)):
                raise ValueError("\n  ".join([f"{exercise.id} is not ready:", *flaws]))
            scorer.score(as_files("solution.py", exercise.solution), only=exercise)
            folder = out / exercise.id
            texts[folder / "starter.py"] = exercise.skeleton
            for name in "statement.md", "checks.py":
                texts[folder / name] = exercise.read(name)
            if record := scorer.oracles[exercise].record:
                texts[folder / "expected.json"] = json.dumps(record)
        return texts

    with closing(Launcher(Isolation())) as launcher:
        texts = with_scorer(exercises, HANDOUT_SEED, launcher, make)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
