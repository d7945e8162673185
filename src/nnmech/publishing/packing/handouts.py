"""The exercises without their solutions. They take seconds, so they are kept."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path

from sphinx.application import Sphinx

from nnmech.files import write_atomically
from nnmech.grading.exercise import Exercise, Handout
from nnmech.locations import PACKAGE
from nnmech.publishing.packing.archives import digest, files_below, within


def handouts_for(app: Sphinx, exercises: Sequence[Exercise]) -> dict[str, Handout]:
    """By their ids. A book without solutions is for a course, so its are tried."""
    tried = not app.config.exercise_solutions
    library = {PACKAGE.name: digest(files_below(PACKAGE)).encode()}
    versions = {one: digest(library | files_below(one.folder)) for one in exercises}
    folder = Path(app.doctreedir, "handouts", "tried" if tried else "untried")
    kept = {one: folder / one.id / version for one, version in versions.items()}
    if missing := [one for one in exercises if not kept[one].exists()]:
        # It imports pytest, which a build with nothing to do need not wait for.
        from nnmech.grading.course.handout import make_handouts

        for one, made in zip(missing, make_handouts(missing, tried), strict=True):
            for earlier in kept[one].parent.glob("*"):
                earlier.unlink()
            write_atomically(kept[one], pickle.dumps(made))
    return {one.id: pickle.loads(path.read_bytes()) for one, path in kept.items()}


def as_folders(handouts: Mapping[str, Handout]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, handout in handouts.items():
        files |= within(name, handout.files)
    return files
