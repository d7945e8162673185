"""Run Sphinx on the book, from a checkout or from an installed package."""

import gc
import shutil
import sys
from pathlib import Path
from types import ModuleType

from joblib import cpu_count

from nnmech.locations import project_folder

#: Imports, figures and parsed pages make many objects that stay, and at Python's usual
#: threshold the garbage collector would walk through them again and again.
GC_THRESHOLD = 100_000


def build_book(out: Path, cache: Path, solutions: bool = True) -> bool:
    """Write the HTML to `out`, and say whether that went without a warning.

    `cache` keeps the executed pages, so that the next build repeats only those whose
    text or code has changed.
    """
    project = project_folder()
    if not (project / "book").exists():
        raise ValueError(
            "this copy of nnmech came from a book without solutions, and lacks the "
            "book's sources. Install it from a clone, or from the full book's site"
        )
    strict = ["--fail-on-warning", "--nitpicky"]
    folders = ["--conf-dir", project, "--doctree-dir", cache, project / "book", out]
    # One more than the cores, since a page spends a while waiting for its kernel.
    jobs = cpu_count() + 1
    options = [f"--jobs={jobs}", "--define", f"exercise_solutions={solutions:d}"]
    marker = out / ".without-solutions"
    had_solutions = not marker.exists()
    if had_solutions != solutions:
        _remove_other_edition(out)
        marker.unlink(missing_ok=True)
        options.append("--write-all")
    clean = _run_sphinx([*strict, *options, *map(str, folders)])
    if clean and not solutions:
        marker.touch()
    return clean


def _run_sphinx(arguments: list[str]) -> bool:
    """Starting and ending are most of a build that has little to do."""
    # MyST-NB would import SQLAlchemy, for a way of running pages that we do not use.
    unused = ModuleType("myst_nb.core.execute.cache")
    vars(unused)["NotebookClientCache"] = None
    sys.modules.setdefault(unused.__name__, unused)
    gc.set_threshold(GC_THRESHOLD)
    from sphinx.cmd.build import build_main

    status = build_main(arguments)
    gc.freeze()  # Or Python would take every parsed page apart before it exits.
    return status == 0


def _remove_other_edition(out: Path) -> None:
    """Sphinx only ever adds to these, so a solution's figure or words would stay."""
    if (out / ".buildinfo").exists():
        (out / "searchindex.js").unlink(missing_ok=True)
        for name in "downloads", "_downloads", "_images", "_sources":
            if (out / name).exists():
                shutil.rmtree(out / name)
