"""Reading tables against pandas; refusing a long one; and finding summary rows."""

import csv
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nnmech.tables import read_table
from nnmech.tables.summaries import find_summary
from tests.benchmarks.measure import race, report, timed
from tests.tables import made_up

#: Runs a command in a process whose only child it is, and prints its peak memory.
PEAK = (
    "import resource, subprocess, sys;"
    "print(subprocess.run(sys.argv[1:], capture_output=True).stderr.decode(),"
    "resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main():
    speed()
    summaries()


def speed():
    """pandas is told the layout, and has its quickest engine that needs no PyArrow."""
    random = np.random.default_rng(0)
    values = random.uniform(1, 900, (1_000_000, 5)).round(4)
    table = pd.DataFrame(values, columns=list("abcds"))
    part = table[:200_000]
    kinds = random.choice(["steel", "cast iron", "oak"], len(part))
    named = part.assign(job="run" + part.index.astype(str), kind=kinds)
    wide = pd.DataFrame(random.normal(size=(1000, 1000)).round(4)).add_prefix("x")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.xlsx")
        table[:30_000].to_excel(path, index=False)
        compare(
            "30,000 rows of a workbook", path, partial(pd.read_excel, engine="calamine")
        )
        path = path.with_suffix(".csv")
        np.savetxt(path, part, "%14.6e", header="  ".join(part), comments="")
        compare("200,000 aligned rows", path, partial(pd.read_csv, sep=r"\s+"))
        part.assign(a=part.a.astype(str) + " mm").to_csv(path, index=False)
        compare("200,000 rows with a unit in each", path, read_without_unit)
        for what, frame, layout in [
            ("100 rows of CSV", table[:100], {}),
            ("1,000 rows of 1,000 columns", wide, {}),
            ("200,000 rows with tabs and all digits", part / 7, {"sep": "\t"}),
            ("200,000 rows with empty cells", part.mask(part > 850), {}),
            ("200,000 rows with two columns of text", named, {}),
            ("200,000 rows with quoted text", named, {"quoting": csv.QUOTE_NONNUMERIC}),
            ("1,000,000 rows with decimal commas", table, {"sep": ";", "decimal": ","}),
            ("1,000,000 rows of CSV", table, {}),
        ]:
            frame.to_csv(path, index=False, **layout)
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


def read_without_unit(path):
    table = pd.read_csv(path)
    return table.assign(a=table.a.str.removesuffix(" mm").astype(float))


def compare(what, path, peer):
    pd.testing.assert_frame_equal(read_table(path), peer(path))
    ours, theirs = race(partial(read_table, path), partial(peer, path), repeats=3)
    report(what, ours, unit=" s")
    report("  times as fast as pandas", theirs / ours, at_least=2)


def summaries():
    seeds = range(20_000, 20_500)
    refused = [
        np.mean([bool(find_summary(made_up.cases(design, s), [])) for s in seeds])
        for design in made_up.DESIGNS
    ]
    what = f"Of {len(seeds) * len(refused):,} tables without a summary, refused"
    report(what, 100 * np.mean(refused), at_most=0.1, unit=" %")
    report("  of the worst kind of design", 100 * max(refused), at_most=1, unit=" %")
    for statistic in made_up.STATISTICS:
        found = [find_summary(made_up.summed_up(statistic, s), []) for s in seeds]
        share = 100 * np.mean(list(map(bool, found)))
        report(f"Unlabelled {statistic} found", share, at_least=98, unit=" %")
