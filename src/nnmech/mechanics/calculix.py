"""Solve a model with CalculiX, by way of an input deck in Abaqus's format.

Examples:
    >>> from nnmech.mechanics.calculix import deck
    >>> from nnmech.mechanics.cantilever import Cantilever
    >>> text = deck(Cantilever().model())
    >>> [line for line in text.splitlines() if line.startswith("*ELEMENT")]
    ['*ELEMENT, TYPE=CPS8, ELSET=EALL']
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nnmech.mechanics.mesh import Array
from nnmech.mechanics.solver import Model, Solution


class CalculixError(RuntimeError):
    """CalculiX failed, or gave results that cannot be right."""


def solve(model: Model, timeout: float = 600) -> Solution:
    """Solve `model` with the program ``ccx``, in a temporary folder.

    Args:
        model: What to solve.
        timeout: Give up after this many seconds.

    Raises:
        nnmech.mechanics.calculix.CalculixError: If the run cannot be trusted.
    """
    return read_solution(model, run(deck(model), timeout))


def deck(model: Model) -> str:
    """The text of an ``.inp`` file for `model`, with CPS8 elements."""
    mesh, thickness = model.mesh, _thickness(model)
    loaded = np.argwhere(model.forces)
    loads = thickness * model.forces[tuple(loaded.T)]
    lines = [
        "*NODE, NSET=NALL",
        *_rows((n, *xy) for n, xy in enumerate(mesh.nodes.tolist(), 1)),
        "*ELEMENT, TYPE=CPS8, ELSET=EALL",
        *_rows((e, *nodes) for e, nodes in enumerate((mesh.elements + 1).tolist(), 1)),
        "*MATERIAL, NAME=METAL",
        "*ELASTIC",
        *_rows([(model.modulus, model.poisson)]),
        "*SOLID SECTION, ELSET=EALL, MATERIAL=METAL",
        *_rows([(thickness,)]),
        "*BOUNDARY",
        *_rows((node, axis, axis) for node, axis in np.argwhere(model.fixed) + 1),
        "*STEP",
        "*STATIC",
        "*CLOAD",
        *_rows(np.column_stack([loaded + 1, loads])),
        "*NODE PRINT, NSET=NALL",
        "U",
        "*END STEP",
    ]
    return "\n".join(lines) + "\n"


def run(text: str, timeout: float = 600) -> str:
    """Run a deck, and return the text of the ``.dat`` file that it prints."""
    with TemporaryDirectory(prefix="nnmech-ccx-") as folder:
        Path(folder, "job.inp").write_text(text, encoding="utf-8")
        try:
            job = subprocess.run(
                [find_program(), "job"],
                cwd=folder,
                env=os.environ | {"OMP_NUM_THREADS": "1"},  # Sweeps fill the cores.
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="latin-1",
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise CalculixError(f"CalculiX took more than {timeout:g} s") from None
        # A keyword that it does not know earns only a warning, and exit status 0.
        complaint = re.search(r"\*(ERROR|WARNING).*(\n.*\S.*){0,3}", job.stdout)
        if complaint:
            raise CalculixError(f"CalculiX says: {' '.join(complaint[0].split())}")
        if job.returncode or "Job finished" not in job.stdout:
            raise CalculixError(f"CalculiX stopped early, with status {job.returncode}")
        return Path(folder, "job.dat").read_text(encoding="latin-1")


def read_solution(model: Model, dat: str) -> Solution:
    """Read the displacements in a ``.dat`` file, and check that they fit `model`."""
    # Fortran leaves the E out of an exponent with three digits.
    _, _, block = re.sub(r"(?<=\d)-(?=\d{3})", "E-", dat).partition("displacements")
    rows = re.findall(r"^ *(\d+) +(\S+) +(\S+) +\S+ *$", block, re.MULTILINE)
    table = np.array(rows, dtype=float).reshape(-1, 3)
    count = len(model.mesh.nodes)
    if not np.array_equal(table[:, 0], np.arange(1, count + 1)):
        raise CalculixError(
            f"the results hold displacements of {len(table)} nodes, not of the "
            f"model's {count}"
        )
    solution = Solution(model, table[:, 1:])

    # Clapeyron's theorem: the loads' work is twice the strain energy. That fails if
    # a load, a support or the material was lost or misread on the way.
    work = np.sum(model.forces * solution.displacements)
    stress, areas = solution.gauss_stress, model.mesh.gauss_points[1]
    twice_energy = np.sum(
        stress @ np.linalg.inv(model.hooke) * stress * areas[..., None]
    )
    if not abs(work - twice_energy) < 0.01 * work:
        raise CalculixError(
            f"the results do not fit the model: the loads' work is {work:.4g} N but "
            f"twice the strain energy is {twice_energy:.4g} N. Check the deck's loads, "
            "supports and material"
        )
    return solution


def find_program() -> str:
    """The path of ``ccx``, or a `FileNotFoundError` that says how to install it."""
    if path := shutil.which("ccx"):
        return path
    raise FileNotFoundError(
        "CalculiX's program ccx is not on the PATH. Install Debian's or Ubuntu's "
        "package calculix-ccx, or conda-forge's calculix"
    )


def _thickness(model: Model) -> float:
    """A thickness for the deck, by which its loads are scaled too.

    CalculiX turns each plane element into a brick, which is in plane stress only if
    it is thin beside the detail of the stress field.
    """
    corners: Array = model.mesh.nodes[model.mesh.elements[:, :4]]
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    return float(sides.min() / 10)


def _rows(rows: Iterable[Iterable[float]]) -> Iterable[str]:
    # CalculiX reads 20 characters of a number, and drops the rest of its exponent.
    return (", ".join([f"{value:.12g}" for value in row]) for row in rows)
