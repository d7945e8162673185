"""How often an answer is `ok` with the truth outside its interval, on messy tables."""

import numpy as np

from tests.benchmarks.measure import report
from tests.surrogate.messy import KINDS, ask

SEEDS = 6


def main():
    for kind in KINDS:
        runs = [ask(kind, seed) for seed in range(SEEDS)]
        wrong = [100 * wrong.mean() for *_, wrong in runs]
        answered = np.mean([(a.domain == "ok").mean() for _, a, _ in runs])
        what = f"{kind.__name__}, {answered:.0%} answered: wrong"
        report(f"{what}, mean of {SEEDS}", np.mean(wrong), at_most=20, unit="%")
        report("  on the worst table", max(wrong), unit="%")
