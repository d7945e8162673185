"""Surrogates of the three models, the solver against CalculiX, and parallel sweeps."""

import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nnmech.mechanics import calculix
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.edge_crack import EdgeCrack
from nnmech.mechanics.plate_hole import PlateWithHole
from nnmech.mechanics.solver import solve
from nnmech.surrogate import Surrogate
from tests.benchmarks.measure import race, report, skip, timed

PROBLEMS = {
    "cantilever": Cantilever,
    "plate-hole": PlateWithHole,
    "edge-crack": EdgeCrack,
}


def main():
    for name, problem in PROBLEMS.items():
        surrogate_of(name, problem)
        if shutil.which("ccx"):
            against_calculix(name, problem)
        else:
            skip(f"{name} against CalculiX", "CalculiX is not installed")
    two_workers()


def surrogate_of(name, problem):
    """Fitted on 300 cases with default settings, and judged on 400 others."""
    known = problem.sweep(300, seed=0, jobs=1, progress=False)
    seconds, unseen = timed(lambda: problem.sweep(400, seed=1, jobs=1, progress=False))
    inputs = list(problem.RANGES)
    # The clamp's peak grows without bound as the mesh is refined: it is no result.
    outputs = [n for n in problem().results()._fields if n != "clamp_peak_MPa"]
    surrogate = Surrogate().fit(known[inputs], known[outputs])

    # A case that the surrogate refuses counts as a miss.
    predicted = surrogate.predict_table(unseen[inputs])
    errors = (100 * (predicted[outputs] / unseen[outputs] - 1)).abs().fillna(np.inf)
    for output, error in errors.items():
        report(
            f"{name}: {output}, 95th percentile of the error",
            np.quantile(error, 0.95, method="higher"),
            at_most=1,
            unit=" %",
        )

    batch = pd.concat([unseen.loc[predicted["domain"] == "ok", inputs]] * 250)
    (predicting,) = race(lambda: surrogate.predict(batch))
    solving = seconds / len(unseen)
    report(f"{name}: solving one case", 1000 * solving, unit=" ms")
    ratio = solving / (predicting / len(batch))
    report(f"{name}: predicting a batch, times faster", ratio, at_least=1000)


def against_calculix(name, problem):
    """Ours from the inputs, meshing included; CalculiX from a finished deck."""
    table = problem.sweep(10, seed=2, jobs=1, progress=False)
    cases = [problem(**row) for row in table[list(problem.RANGES)].to_dict("records")]
    decks = [calculix.deck(case.model()) for case in cases]
    peer, ours = race(
        lambda: [calculix.run(deck) for deck in decks],
        lambda: [solve(case.model()) for case in cases],
        repeats=3,
    )
    report(f"{name}: a solve, times faster than CalculiX", peer / ours, at_least=2)


def two_workers():
    """The whole command, with the start of Python and of its workers."""

    def command(cases, jobs):
        with TemporaryDirectory() as folder:
            options = [f"--cases={cases}", f"--jobs={jobs}", f"--out={folder}/a.csv"]
            arguments = [
                sys.executable,
                "-m",
                "nnmech",
                "sweep",
                "edge-crack",
                *options,
            ]
            subprocess.run(arguments, check=True, capture_output=True)

    for cases in 300, 1200:
        one, two = race(
            lambda n=cases: command(n, 1), lambda n=cases: command(n, 2), repeats=3
        )
        what = f"nnmech sweep, {cases} cracks: two workers against one"
        report(what, one / two, at_least=1.7)
