"""`nnmech start` and `nnmech check`, for students."""

import argparse
from pathlib import Path

from nnmech.cli.parsing import AddCommand


def register(add_command: AddCommand) -> None:
    summary = "write a starter file for each exercise; never overwrites"
    start = add_command("start", summary)
    start.add_argument("folder", type=Path, metavar="DIR", help="where to write them")
    add_choice_of_exercises(start)
    start.add_argument(
        "--notebook", action="store_true", help="write notebooks, not .py files"
    )
    start.set_defaults(run=_start)

    summary = "check your answers; exits with 0 when all pass"
    check = add_command("check", summary)
    check.add_argument(
        "path",
        type=Path,
        nargs="?",
        default=Path(),
        metavar="PATH",
        help="a .py or .ipynb file, or a folder of them (default: this folder)",
    )
    add_choice_of_exercises(check)
    add_scoring_options(check, seed=0, seed_default="0")
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    check.set_defaults(run=_check)


def add_choice_of_exercises(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--exercise",
        action="append",
        default=[],
        metavar="ID",
        help="only this exercise; repeat it for several",
    )
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FOLDER",
        help="take the exercises from this folder instead of the book",
    )


def add_scoring_options(
    parser: argparse.ArgumentParser, seed: int | None, seed_default: str
) -> None:
    parser.add_argument(
        "--seed",
        type=_seed,
        default=seed,
        metavar="N",
        help=f"chooses the checks' inputs (default: {seed_default})",
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=5.0,
        metavar="SECONDS",
        help="processor time for each call of an answer (default: %(default)g)",
    )


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _start(options: argparse.Namespace) -> int:
    from nnmech.grading.exercise import find_exercises
    from nnmech.grading.starters import write_starters

    exercises = find_exercises(options.source, options.exercise)
    files = write_starters(exercises, options.folder, options.notebook)
    for path, written in files.items():
        print(f"wrote {path}" if written else f"kept  {path}, which was already there")
    if options.notebook:
        print("Fill in a notebook, then run its last cell to check it.")
    else:
        source = f' --from "{options.source.resolve()}"' if options.source else ""
        print(f"Fill in a file, then run this in that folder: nnmech check{source}")
    return 0


def _check(options: argparse.Namespace) -> int:
    import json

    from nnmech.grading.checking.selfcheck import check_work, describe
    from nnmech.grading.exercise import find_exercises
    from nnmech.grading.sandbox.limits import Isolation, Limits

    exercises = find_exercises(options.source, options.exercise)
    secrets = tuple(exercise.folder for exercise in exercises)
    isolation = Isolation(Limits(options.time_limit), secrets=secrets)
    report = check_work(options.path, exercises, options.seed, isolation)
    print(
        json.dumps(report.as_data(), indent=2)
        if options.json
        else "\n".join(describe(report))
    )
    return 0 if report.total == report.possible else 1
