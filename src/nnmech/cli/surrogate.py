"""`nnmech fit` and `nnmech predict`."""

import argparse
import os
import shlex
import sys
from io import TextIOWrapper
from pathlib import Path

from nnmech.cli.parsing import AddCommand, add_layout_options, layout


def register(add_command: AddCommand) -> None:
    summary = "fit a surrogate to a table of results, and write a report on it"
    fit = add_command("fit", summary)
    fit.epilog = (
        "Exit status: 0 when done, 1 if a physics check fails, 2 for bad input."
    )
    fit.add_argument(
        "tables",
        type=Path,
        nargs="+",
        metavar="table",
        help="CSV, TSV, xlsx, or an ANSYS or COMSOL export; several are put together",
    )
    for option, meaning in {
        "--target": "a column to predict; repeat for several",
        "--input": "a column known before solving; repeat for each (not for a sweep)",
        "--category": "an input that holds names, though they look like numbers",
        "--group": "a column that names the load case, whose rows are never split up",
    }.items():
        fit.add_argument(
            option,
            action="extend",
            nargs="+",
            default=[],
            required=option == "--target",
            metavar="COL",
            help=meaning,
        )
    fit.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="MODEL",
        help="the model file to write; the report gets its name, ending in .html",
    )
    for option, verb in ("--rises-with", "fall"), ("--falls-with", "rise"):
        fit.add_argument(
            option,
            action="append",
            nargs="+",
            default=[],
            metavar=("INPUT", "TARGET"),
            help=f"the targets, or those named, must never {verb} as INPUT grows",
        )
    fit.add_argument(
        "--positive",
        action="append",
        nargs="*",
        default=[],
        metavar="TARGET",
        help="check that the targets, or those named, stay above zero",
    )
    fit.add_argument(
        "--skip-failed",
        action="store_true",
        help="leave out rows that lack a value, and list them",
    )
    fit.add_argument("--seed", type=int, default=0, help="fixes the splits and the fit")
    add_layout_options(fit)
    fit.set_defaults(run=_fit)

    summary = "predict a table's rows with a surrogate, as CSV on standard output"
    predict = add_command("predict", summary)
    predict.epilog = (
        "Exit status: 0 when done, 1 if a row was refused, 2 for bad input."
    )
    predict.add_argument("model", type=Path, help="a file from nnmech fit")
    predict.add_argument(
        "table", type=Path, help="a table with the inputs, in any order"
    )
    predict.add_argument(
        "--extrapolate",
        action="store_true",
        help="give numbers outside the training domain too, and still mark those rows",
    )
    add_layout_options(predict)
    predict.set_defaults(run=_predict)


def _fit(options: argparse.Namespace) -> int:
    from nnmech import surrogate
    from nnmech.cli.overwriting import require_replaceable, save_together
    from nnmech.cli.progress import showing_steps
    from nnmech.surrogate.report.page import render
    from nnmech.surrogate.roles import InputsNeededError
    from nnmech.tables.names import quoted

    require_replaceable(options.out)
    report = options.out.with_suffix(".html")
    if report == options.out:
        raise ValueError("--out names the model, so it cannot end in .html; try .nnm")
    require_replaceable(report)
    checks = [
        rule(name, target)
        for rule, declared in [
            (surrogate.rises_with, options.rises_with),
            (surrogate.falls_with, options.falls_with),
        ]
        for name, *targets in declared
        for target in targets or [None]
    ] + [
        surrogate.stays_positive(target)
        for targets in options.positive
        for target in targets or [None]
    ]
    try:
        with showing_steps(surrogate.__name__):
            study = surrogate.fit_table(
                options.tables,
                options.target,
                options.input,
                options.group,
                checks,
                categories=options.category,
                skip_failed=options.skip_failed,
                seed=options.seed,
                **layout(options),
            )
    except InputsNeededError as error:
        lines = [str(error)]
        if error.suspects:
            rest = [name for name in error.possible if name not in error.suspects]
            lines += [
                "These may be results, as they stand after a target or follow from "
                f"other columns: {quoted(error.suspects)}. If they all are, run:",
                f"  {_command(options, rest)}",
            ]
        lines += [
            "If every column in this command is known before solving, run:",
            f"  {_command(options, error.possible or ['COL'])}",
        ]
        raise ValueError("\n".join(lines)) from None
    save_together(study.model, options.out, render(study), report)
    print(f"{study}\nWrote {options.out} and {report}")
    return 0 if all(finding.passed for finding in study.findings) else 1


def _command(options: argparse.Namespace, inputs: list[str]) -> str:
    """The user's command with inputs added, quoted for this system's shell."""
    from subprocess import list2cmdline

    words = ["nnmech", "fit", *map(str, options.tables)]
    for option, values in [
        ("--target", options.target),
        ("--input", inputs),
        ("--category", options.category),
        ("--group", options.group),
        ("--out", [str(options.out)]),
        ("--seed", [str(options.seed)] if options.seed else []),
    ]:
        for value in values:
            words += [f"{option}={value}"] if value[:1] == "-" else [option, value]
    for option in "rises-with", "falls-with", "positive":
        for values in getattr(options, option.replace("-", "_")):
            words += [f"--{option}", *values]
    for option, value in layout(options).items():
        words.append(f"--{option.replace('_', '-')}")
        if value is not True:
            words += value if option == "names" else [str(value)]
    if options.skip_failed:
        words.append("--skip-failed")
    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _predict(options: argparse.Namespace) -> int:
    import pandas as pd

    from nnmech.cli.progress import over_rows
    from nnmech.surrogate.storage import read_model
    from nnmech.tables import read_table, write_csv

    model = read_model(options.model)
    inputs = [column.name for column in model.domain.columns]
    text = [column.name for column in model.domain.columns if column.categories]
    asked = read_table(
        options.table, inputs, text=text, numbered=True, **layout(options)
    )
    # Nothing is written until every row has been found readable.
    table = pd.concat(
        model.table(asked.iloc[rows], options.extrapolate)
        for rows in over_rows(len(asked))
    )
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Whatever the system's code page.
    write_csv(table, sys.stdout)
    reasons = table.iloc[:, -1]
    blank = asked[inputs].isna().any(axis=1)
    outside = (reasons != "ok") & ~blank
    outcome = (
        "Nothing supports their numbers"
        if options.extrapolate
        else "They have no prediction; --extrapolate forces one"
    )
    for marked, fault, advice in [
        (outside, "are outside the training domain", outcome),
        (blank, "lack an input", "They have no prediction; fill in their cells"),
    ]:
        if marked.any():
            first = reasons[marked]
            print(
                f"nnmech: {marked.sum():,} of {len(table):,} rows {fault} "
                f"(row {first.index[0]}: {first.iloc[0]}). {advice}",
                file=sys.stderr,
            )
    return int(blank.any() or (outside.any() and not options.extrapolate))
