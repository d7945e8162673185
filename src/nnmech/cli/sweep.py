"""`nnmech sweep`."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from nnmech.cli.parsing import AddCommand

_PROBLEMS = {
    "cantilever": "Cantilever",
    "plate-hole": "PlateWithHole",
    "edge-crack": "EdgeCrack",
}


def register(add_command: AddCommand) -> None:
    summary = "solve many cases of a finite-element model, and write them as a table"
    parser = add_command("sweep", summary)
    add = parser.add_argument
    add("problem", choices=_PROBLEMS, metavar="PROBLEM", help="one of %(choices)s")
    add("--cases", type=int, required=True, metavar="N", help="how many load cases")
    add(
        "--out",
        type=Path,
        required=True,
        metavar="TABLE.csv",
        help="the table; the same command resumes one that is unfinished",
    )
    add("--seed", type=int, default=0, metavar="S", help="fixes the cases (default: 0)")
    add("--jobs", type=int, metavar="J", help="processes (default: one for each core)")
    add(
        "--range",
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="another range for an input; NAME=VALUE holds it fixed (repeatable)",
    )
    add(
        "--each",
        action="append",
        default=[],
        metavar="NAME=A,B,...",
        help="solve every case at each of these values (repeatable)",
    )
    add(
        "--solver",
        choices=["scikit-fem", "calculix"],
        default="scikit-fem",
        help="what solves each case; scikit-fem, the default, is nnmech's own assembly "
        "on scikit-fem's elements",
    )
    add("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster")
    parser.set_defaults(run=_sweep)


def _sweep(options: argparse.Namespace) -> int:
    ranges = _settings(options.range, "--range", ":")
    each = _settings(options.each, "--each", ",")

    from nnmech.mechanics import calculix, solver
    from nnmech.mechanics.design import CASE, STATUS

    module = import_module(f"nnmech.mechanics.{options.problem.replace('-', '_')}")
    if options.solver == "calculix" and not options.scheduler:
        calculix.find_program()
    table = getattr(module, _PROBLEMS[options.problem]).sweep(
        options.cases,
        ranges,
        each=each,
        solver=calculix.solve if options.solver == "calculix" else solver.solve,
        out=options.out,
        seed=options.seed,
        jobs=options.jobs,
        scheduler=options.scheduler,
    )
    failed = table[table[STATUS] != "ok"]
    print(f"{options.out}: {len(table) - len(failed)} of {len(table)} rows solved")
    for case, status in failed[[CASE, STATUS]][:3].to_numpy():
        print(f"nnmech: case {case} {status}", file=sys.stderr)
    if len(failed) > 3:
        print(f"nnmech: {len(failed) - 3} more failed; see the table", file=sys.stderr)
    return int(len(failed) == len(table))


def _settings(
    texts: list[str], option: str, separator: str
) -> dict[str, list[float | str]]:
    settings: dict[str, list[float | str]] = {}
    for text in texts:
        name, _, values = map(str.strip, text.partition("="))
        if not values:
            example = separator.join(("60", "90"))
            raise ValueError(f'write {option} like width_mm={example}, not "{text}"')
        if name in settings:
            raise ValueError(f'{option} names "{name}" twice')
        settings[name] = [_value(value) for value in values.split(separator)]
    return settings


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()
