"""Building the book and starting the commands, against scikit-learn's reference run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from nnmech.locations import project_folder
from nnmech.publishing.inpage import runtime
from tests import scikit_reference
from tests.benchmarks.measure import race, report, timed

NNMECH = Path(sys.executable).with_name("nnmech")


def download_beforehand(folder):
    """The settings with which npm and pip take the page's Python from the disk.

    The build still runs both, and unpacks and compiles what they deliver.
    """
    folder.mkdir()
    npm = {"npm_config_cache": str(folder / "npm")}
    with patch.dict(os.environ, npm):
        runtime.download(folder)
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder.as_uri()}
    return npm | pip | {"npm_config_offline": "true"}


def main():
    (unit,) = race(scikit_reference.run, repeats=3)
    report("scikit-learn's reference run", unit, unit=" s")
    with TemporaryDirectory() as folder:
        # A copy, so that the edits below touch nobody's work.
        project = Path(folder)
        bytecode = shutil.ignore_patterns("__pycache__")
        for name in "book", "exercises", "src":
            shutil.copytree(project_folder() / name, project / name, ignore=bytecode)
        shutil.copy(project_folder() / "conf.py", project)
        variables = os.environ | download_beforehand(project / "downloads")
        variables["PYTHONPATH"] = str(project / "src")
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # Python as people have it.

        def command(*arguments):
            subprocess.run(
                [NNMECH, *arguments],
                cwd=project,
                env=variables,
                stdout=subprocess.DEVNULL,
                check=True,
            )

        def build():
            command("book", "--cache", "_build/cache")

        def build_after_editing(chapter):
            text = chapter.read_text("utf-8")
            chapter.write_text(text.replace("## Summary\n", "## Summary\n\nIn short:"))
            return timed(build)[0]

        cold, _ = timed(build)
        # A build that could not get the page's Python succeeds, and is quicker.
        assert any(project.glob("_build/html/_static/inpage/python-*/packages.zip"))
        report("cold build", cold, unit=" s")
        report("cold build, in reference runs", cold / unit, at_most=18)
        edits = [build_after_editing(c) for c in project.glob("book/chapters/*.md")]
        report("after a prose edit, median over the chapters", median(edits), unit=" s")
        report("after a prose edit, in reference runs", median(edits) / unit, at_most=1)
        report("with nothing to do", *race(build, repeats=3), at_most=3, unit=" s")
        (helping,) = race(lambda: command("--help"))
        report("nnmech --help", helping, at_most=0.3, unit=" s")
