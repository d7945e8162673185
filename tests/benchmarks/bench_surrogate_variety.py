"""The surrogate against the best of its peers, on ten made-up tables."""

import numpy as np

from tests.benchmarks.made_up_tables import TABLES
from tests.benchmarks.measure import report
from tests.benchmarks.peers import MOST_FOR_GAUSSIAN, contest


def main():
    print(f"The Gaussian process takes part up to {MOST_FOR_GAUSSIAN:,} rows.")
    ratios, coverages = [], []
    for make, rows in TABLES.items():
        random = np.random.default_rng(2027)
        results = contest(make(random, rows), make(random, 4000))
        peers = results.rmse.drop("surrogate")
        ratios.append(results.rmse["surrogate"] / peers.min(skipna=False))
        coverages.append(results.coverage["surrogate"])
        what = f"{make.__name__}, {rows:,} rows: RMSE over {peers.idxmin()}'s"
        report(what, ratios[-1], at_most=1.1)
    report("mean of those ratios", np.mean(ratios), at_most=0.95)
    report("mean coverage", np.mean(coverages), at_least=87, at_most=93, unit="%")
