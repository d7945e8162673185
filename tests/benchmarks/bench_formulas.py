"""`find_formula` against pyoperon on forty laws, at 1% noise.

Both get the same 400 rows and one thread, and are timed by the CPU's clock. The noise
is relative and additive by turns.
"""

import pickle
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

import numpy as np

from nnmech.discovery import NoFormulaError, find_formula
from tests.benchmarks.measure import install_peer, report
from tests.discovery.handbook import (
    FORTY,
    FUNCTIONS,
    HELD_ASIDE,
    MILD,
    PRACTICE,
    RECOVERED,
    UNSEEN,
)

PEER = "pyoperon==0.6.2"
WRONG = 0.2


class Result(NamedTuple):
    seconds: float
    #: The error that nine rows in ten stay within, far outside the data.
    error: float
    #: The same, when a row for which no prediction is given counts as right.
    confident_error: float
    #: The share of those rows for which one is given.
    answered: float


def main():
    find_formula(*FORTY[0].sample(), list(FORTY[0].ranges))  # Imports.
    compare([ours(*case) for case in tables(FORTY)], *peer(FORTY))
    again = [ours(*case) for case in tables(FORTY, seed=1)]
    summarise("find_formula, other rows and the other noise", again)
    results = [ours(*case) for case in tables(PRACTICE + HELD_ASIDE)]
    summarise("find_formula, sums of power products", results)
    few = [(law, *law.sample(seed=2, rows=40, level=0.02)) for law in FORTY]
    summarise("find_formula, 40 rows at 2% noise", [ours(*case) for case in few])
    mild = [
        ours(law, *law.sample(seed=seed, rows=40, level=0.01 * (1 + seed % 2)))
        for law in MILD
        for seed in range(5)
    ]
    summarise("find_formula, mild corrections in 40 rows", mild)
    report("mild corrections: over 20% off where it answers", wrong(mild), at_most=1)


def tables(laws, seed=0):
    noises = "relative", "additive"
    return [
        (law, *law.sample(noises[(k + seed) % 2], seed)) for k, law in enumerate(laws)
    ]


def compare(results, theirs, hindsight):
    for name, own in ("find_formula", results), ("pyoperon", theirs):
        summarise(f"{name}, all", own)
        summarise(f"{name}, unseen", [own[FORTY.index(law)] for law in UNSEEN])
    summarise("pyoperon, its best formula in hindsight", hindsight)
    least = max(0.8 * len(FORTY), recovered(theirs))
    report("find_formula: recovered", recovered(results), at_least=least)
    report("find_formula: over 20% off where it answers", wrong(results), at_most=1)
    ratio = sum(r.seconds for r in theirs) / sum(r.seconds for r in results)
    report("find_formula: times faster", ratio, at_least=5)


def summarise(name, results):
    report(f"{name}: recovered of {len(results)}", recovered(results))
    report("  over 20% off where it answers", wrong(results))
    report("  over 20% off if made to answer", sum(r.error > WRONG for r in results))
    report("  rows answered", 100 * np.mean([r.answered for r in results]), unit="%")
    report("  mean time", np.mean([r.seconds for r in results]), unit=" s")


def recovered(results):
    return sum(result.error < RECOVERED for result in results)


def wrong(results):
    return sum(result.confident_error > WRONG for result in results)


def ours(law, X, y):
    start = process_time()
    try:
        formula = find_formula(X, y, list(law.ranges))
    except NoFormulaError:
        print(f"refused {law.name}")
        return Result(process_time() - start, np.inf, 0, 0)
    seconds, far = process_time() - start, law.far_outside()
    predicted, answered = run(formula, far), formula.support(far)
    error = law.error(predicted)
    if error >= RECOVERED or answered.mean() < 0.9:
        print(f"{law.name}: {error:.1%} off, answers {answered.mean():.0%}: {formula}")
    confident = law.error(np.where(answered, predicted, law(far)))
    return Result(seconds, error, confident, answered.mean())


def run(formula, X):
    """The values of the printed formula, with NaN where it has none."""
    columns = dict(zip(formula.symbols.values(), X.T, strict=True))
    with np.errstate(all="ignore"):
        return eval(str(formula), FUNCTIONS | columns)


def peer(laws):
    """The results of the formulas that it chose, and of the best that it held."""
    python = install_peer("pyoperon", PEER, "scikit-learn") / "python"
    cases = [(X, y, law.far_outside()) for law, X, y in tables(laws)]
    with TemporaryDirectory() as folder:
        path = Path(folder, "tables.pickle")
        path.write_bytes(pickle.dumps(cases))
        script = Path(__file__).with_name("operon_peer.py")
        subprocess.run([python, script, path], check=True)
        answers = pickle.loads(path.read_bytes())
    fronts = [
        [judge(law, seconds, values) for values in front]
        for law, (seconds, front) in zip(laws, answers, strict=True)
    ]
    best = [min(front, key=lambda result: result.error) for front in fronts]
    return [front[0] for front in fronts], best


def judge(law, seconds, values):
    """The peer answers wherever its formula has a value."""
    given = np.where(np.isfinite(values), values, law(law.far_outside()))
    return Result(
        seconds, law.error(values), law.error(given), np.isfinite(values).mean()
    )
