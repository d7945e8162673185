"""`find_formula` against pyoperon on the held-aside handbook laws, at 1% noise.

Both get the same 400 rows and one thread, and are timed by the CPU's clock.
"""

import pickle
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from nnmech.discovery import NoFormulaError, find_formula
from tests.benchmarks.measure import install_peer, report
from tests.discovery.handbook import HELD_ASIDE, RECOVERED

PEER = "pyoperon==0.6.2"
NOISES = "relative", "additive"


def main():
    find_formula(*HELD_ASIDE[0].sample(), list(HELD_ASIDE[0].ranges))  # Imports.
    cases = [
        (law, noise, seed)
        for seed in range(5)
        for law in HELD_ASIDE
        for noise in NOISES
    ]
    results = [ours(*case) for case in cases]
    report(
        f"find_formula: recovered of {len(cases)}, on five seeds",
        recovered(cases, results),
    )

    # The peer is slow, so the race is run on one seed, with the noises taking turns.
    race = [2 * k + k % 2 for k in range(len(HELD_ASIDE))]
    cases, results = [cases[k] for k in race], [results[k] for k in race]
    count, seconds = recovered(cases, results), np.mean([t for t, _ in results])
    report("find_formula: mean time", seconds, unit=" s")
    for name, theirs in peer(cases).items():
        their_count, their_seconds = (
            recovered(cases, theirs),
            np.mean([t for t, _ in theirs]),
        )
        report(f"pyoperon, {name}: recovered of {len(cases)}", their_count)
        report("  mean time", their_seconds, unit=" s")
        what = f"  find_formula against {name}:"
        report(f"{what} recovered", count, at_least=their_count)
        report(f"{what} times faster", their_seconds / seconds, at_least=5)

    for rows in 30, 100_000:
        times = [ours(law, "relative", 0, rows, quiet=True)[0] for law in HELD_ASIDE]
        report(f"find_formula: mean time on {rows:,} rows", np.mean(times), unit=" s")


def ours(law, noise, seed, rows=400, quiet=False):
    """The seconds taken, and the predictions far outside the data."""
    X, y = law.sample(noise, seed, rows)
    start = process_time()
    try:
        formula = find_formula(X, y, list(law.ranges))
    except NoFormulaError:
        formula = None
    seconds = process_time() - start
    predicted = formula.predict(law.far_outside()) if formula else np.nan
    if law.error(predicted) >= RECOVERED and not quiet:
        error = f"off by {law.error(predicted):.0%}" if formula else "refused"
        print(f"missed {law.name}, {noise} noise, seed {seed}: {error}: {formula}")
    return seconds, predicted


def recovered(cases, results):
    pairs = zip(cases, results, strict=True)
    return sum(law.error(predicted) < RECOVERED for (law, *_), (_, predicted) in pairs)


def peer(cases):
    """pyoperon's results under each of its budgets."""
    python = install_peer("pyoperon", PEER, "scikit-learn") / "python"
    tables = [
        (*law.sample(noise, seed), law.far_outside()) for law, noise, seed in cases
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "tables.pickle")
        path.write_bytes(pickle.dumps(tables))
        script = Path(__file__).with_name("operon_peer.py")
        subprocess.run([python, script, path], check=True)
        return pickle.loads(path.read_bytes())
