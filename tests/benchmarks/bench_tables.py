"""Reading tables against pandas, which is told the layout; and refusing a long one."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nnmech.tables import read_table
from tests.benchmarks.measure import race, report, timed

#: Runs a command in a process whose only child it is, and prints its peak memory.
PEAK = (
    "import resource, subprocess, sys;"
    "print(subprocess.run(sys.argv[1:], capture_output=True).stderr.decode(),"
    "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main():
    values = np.random.default_rng(0).uniform(1, 900, (1_000_000, 5)).round(4)
    table = pd.DataFrame(values, columns=list("abcds"))
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        table[:30_000].to_excel(path, index=False)
        compare(
            "30,000 rows of a workbook", path, partial(pd.read_excel, engine="calamine")
        )
        path = path.with_suffix(".csv")
        for rows, layout in [
            (100, {}),
            (10**6, {"sep": ";", "decimal": ","}),
            (10**6, {}),
        ]:
            table[:rows].to_csv(path, index=False, **layout)
            what = f"{rows:,} rows of CSV" + (" with decimal commas" if layout else "")
            compare(what, path, partial(pd.read_csv, **layout))

        header, end, body = path.read_bytes().partition(b"\n")
        path.write_bytes(header + end + 7 * body)
        fit = ["fit", path, "--target=s", "--input=a", f"--out={folder}/model.nnm"]
        command = [sys.executable, "-c", PEAK, sys.executable, "-m", "nnmech", *fit]
        seconds, printed = timed(lambda: subprocess.check_output(command, text=True))
        assert "over the limit" in printed
        report("nnmech fit refuses 7 million rows in", seconds, at_most=5, unit=" s")
        report(
            "  with a peak of", int(printed.split()[-1]) / 1e3, at_most=1000, unit=" MB"
        )


def compare(what, path, peer):
    ours, theirs = race(partial(read_table, path), partial(peer, path), repeats=3)
    report(what, ours, unit=" s")
    report("  times as fast as pandas", theirs / ours, at_least=2)
