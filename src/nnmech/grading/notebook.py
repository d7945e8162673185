"""The checking cell of a notebook.

A kernel does not know its notebook's file, which may be unsaved or on another machine.
It does know the cells that it has run, so these are what `nnmech check` is given.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from secrets import token_hex

from nnmech.grading.starters import notebook_of


def check_notebook(exercise: str, source: str = "", seed: int = 0) -> None:
    """Print what `nnmech check` says of the cells that have been run so far.

    Args:
        exercise: The exercise's id.
        source: The folder of a hand-out, if the exercise is not one of the book's.
        seed: Chooses the checks' inputs.
    """
    ipython = sys.modules.get("IPython")
    if not (shell := ipython and ipython.get_ipython()):
        print(f"Outside a notebook, run: nnmech check --exercise {exercise}")
        return
    # Without the empty first entry, a cell's place is the number that Jupyter shows.
    history = shell.history_manager.input_hist_raw[1:]
    notebook = notebook_of({"cell_type": "code", "source": code} for code in history)
    # In the working folder, where the student's own modules and data are.
    path = Path(f"nnmech-{token_hex(8)}.ipynb")
    options = [f"--exercise={exercise}", f"--seed={seed}"]
    if source:
        options.append(f"--from={source}")
    try:
        path.write_text(json.dumps(notebook), encoding="utf-8")
        done = subprocess.run(
            [sys.executable, "-P", "-m", "nnmech", "check", path.name, *options],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            encoding="utf-8",
            check=False,
        )
    finally:
        path.unlink(missing_ok=True)
    print(done.stdout.replace(path.name, "this notebook"), end="")
