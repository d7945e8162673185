"""How fitting grows with the rows, and how long a million predictions take."""

import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nnmech.surrogate import Surrogate
from tests.benchmarks.made_up_tables import kinked
from tests.benchmarks.measure import report, timed
from tests.surrogate.beams import INPUTS, beams


def cantilever(random, rows):
    table = beams(rows, random.integers(1000))
    return table[INPUTS].to_numpy(), table.stress_MPa


def main():
    for make in cantilever, kinked:
        random, before = np.random.default_rng(0), None
        for rows in 1000, 10_000, 100_000:
            model, data = Surrogate(), make(random, rows)
            seconds, _ = timed(partial(model.fit, *data))
            # Tracing slows the fit down, so memory gets a run of its own.
            tracemalloc.start()
            model.fit(*data)
            megabytes = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            what = f"{make.__name__}, {rows:,} rows:"
            report(f"{what} fit", seconds, unit=" s")
            report("  peak memory allocated", megabytes, unit=" MB")
            if before:
                report(f"{what} growth in time", seconds / before[0], at_most=10)
                report(f"{what} growth in memory", megabytes / before[1], at_most=10)
            before = seconds, megabytes
        predict_a_million(model, make(random, 1_000_000)[0])


def predict_a_million(model, x):
    seconds, _ = timed(lambda: model.predict_table(x))
    report("  a million rows: predict_table", seconds, unit=" s")
    with TemporaryDirectory() as folder:
        saved, table = Path(folder, "model"), Path(folder, "table.csv")
        model.save(saved)
        pd.DataFrame(x).add_prefix("x").round(4).to_csv(table, index=False)
        command = [sys.executable, "-m", "nnmech", "predict", saved, table]
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        report("  a million rows: nnmech predict", timed(run)[0], unit=" s")
