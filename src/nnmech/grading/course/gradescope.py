"""Builds the zip that Gradescope takes. `autograder` runs inside it."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.requirements import Requirement

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import Scorer, with_scorer
from nnmech.grading.exercise import Exercise
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation, Limits
from nnmech.locations import PACKAGE

# Gradescope's Python is too old, so uv fetches the version that the instructor uses.
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
root="${{AUTOGRADER_ROOT:-/autograder}}"
python3 -m pip --version || {{ apt-get update && apt-get install -y python3-pip; }}
python3 -m pip install --target "$root/tools" uv
export UV_PYTHON_INSTALL_DIR="$root/python"
"$root/tools/bin/uv" venv --python {python} "$root/venv"
"$root/tools/bin/uv" pip install --python "$root/venv" --compile-bytecode \\
  --requirement "$root/source/requirements.txt"
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
export PYTHONPATH="$root/source/library"
exec "$root/venv/bin/python" -P -m nnmech.grading.course.autograder "$root"
"""


def write_autograder(
    exercises: Sequence[Exercise], seed: int | None, limits: Limits, out: Path
) -> float:
    """Write the zip, and return the points that can be had.

    Without a seed, every submission gets inputs of its own.
    """
    with closing(Launcher(Isolation(limits))) as launcher:
        possible = with_scorer(
            exercises, seed or 0, launcher, lambda scorer: _try(scorer, exercises)
        )
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    files = {
        "setup.sh": _SETUP.format(python=python).encode(),
        "run_autograder": _RUN.encode(),
        "requirements.txt": "".join(map(_pinned, requires("nnmech") or ())).encode(),
        "exercises/settings.json": json.dumps([seed, limits.seconds]).encode(),
        f"library/nnmech-{version('nnmech')}.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: nnmech\nVersion: {version('nnmech')}\n"
        ).encode(),
    }
    folders = {f"exercises/{exercise.id}": exercise.folder for exercise in exercises}
    for prefix, folder in (folders | {"library/nnmech": PACKAGE}).items():
        for path in sorted(folder.rglob("*")):
            inside = path.relative_to(folder)
            if path.is_file() and not {"_project", "__pycache__"} & set(inside.parts):
                files[f"{prefix}/{inside.as_posix()}"] = path.read_bytes()
    out.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(out, "w") as archive:
        for name, data in files.items():
            entry = ZipInfo(name)
            mode = 0o100755 if name in ("setup.sh", "run_autograder") else 0o100644
            entry.create_system, entry.external_attr = 3, mode << 16  # 3 is Unix.
            archive.writestr(entry, data, ZIP_DEFLATED)
    return possible


def _try(scorer: Scorer, exercises: Sequence[Exercise]) -> float:
    """The points to be had. A check that fails the solution would fail every run."""
    for exercise in (one for one in exercises if one.has_solution):
        report = scorer.score(as_files("answer.py", exercise.solution), only=exercise)
        for check in report.exercises[0].checks:
            if check.outcome != "passed":
                raise ValueError(
                    f"{exercise.id} is not ready: the solution fails “{check.title}”. "
                    f"{check.error or check.hint}"
                )
    return scorer.score({}).possible


def _pinned(line: str) -> str:
    requirement = Requirement(line)
    on_linux = {"extra": "", "sys_platform": "linux"}
    if requirement.marker and not requirement.marker.evaluate(on_linux):
        return ""
    try:
        return f"{requirement.name}=={version(requirement.name)}\n"
    except PackageNotFoundError:  # Needed on Linux only, and this is not Linux.
        return f"{requirement.name}{requirement.specifier}\n"
