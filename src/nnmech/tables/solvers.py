"""The exports of ANSYS Workbench and COMSOL, and printouts that must be refused."""

import re

from nnmech.tables.aligned import SPACE
from nnmech.tables.header import Grid, under
from nnmech.tables.layout import LOOK_AHEAD, Layout, Row, option
from nnmech.tables.packed.rows import Rows
from nnmech.tables.splitting import DELIMITERS, first_lines, split

_SCALE = re.compile(r"^[ \t]*1\.0+e[-+]\d+[ \t]*\*[ \t,;]*$", re.M)
_PARAMETER = re.compile(r'\b(P\d+) - (.+?)(?=[",;\s]+P\d+ - |[",;\s]*$)')


def read_export(text: str, layout: Layout) -> tuple[Grid, str] | None:
    """The table and its separator, if one of these programs wrote the file."""
    top = first_lines(text, LOOK_AHEAD)
    if not layout.header and re.search(
        r"^\s*(Field Output|Probe Values) Report", top, re.M
    ):
        raise ValueError(
            "this is an Abaqus report, which holds the field output of one job, and "
            "not a table with a row for each job: its inputs and its results"
        )
    if scale := _SCALE.search(top):
        raise ValueError(
            f'row {top.count(chr(10), 0, scale.start()) + 1}: "{scale[0].strip()}" is '
            "a factor that MATLAB or Octave shows above rounded numbers. Save the "
            "matrix with writematrix or csvwrite, and do not copy it from the screen"
        )
    heading = re.search(r'^"?Name\b.*', top, re.M)
    if heading and re.search(r'^"?#.*\bP\d+ - ', top, re.M):
        separator = layout.separator or max(DELIMITERS, key=heading[0].count)
        names, rows = _design_points(text, separator)
        return under(layout.names or names, Rows.of(rows)), separator
    if top.lstrip().startswith("%") and re.search(r"^%.*(COMSOL|\.mph)", top, re.M):
        return _comsol(text, layout)
    return None


def _design_points(text: str, separator: str) -> tuple[list[str], list[Row]]:
    """ANSYS Workbench: the header has P1, P2, and a comment says what they are."""
    meanings: dict[str, str] = {}
    codes: list[str] = []
    names: list[str] = []
    rows: list[Row] = []
    changed, lines = 0, text.split("\n")
    for number, written in split(text, separator):
        cells = [cell.strip() for cell in written]
        if cells[0].startswith("#"):
            comment = lines[number - 1]
            if rows and re.search(r"non-?\s?parametric|invalidat", comment, re.I):
                changed = changed or number
            meanings.update(_PARAMETER.findall(comment))
        elif cells[0] == "Name":
            header = [meanings.get(cell, cell) for cell in cells]
            if rows and header != names and not changed:
                raise ValueError(
                    f"line {number}: the parameters of this design-point log change "
                    "here, so its rows come from different models. Export the table "
                    "of design points, or keep only one part of the log"
                )
            names, codes = header, cells
        elif changed:
            raise ValueError(
                f"line {changed}: a non-parametric change invalidated the results "
                "above this line, so the rows on either side come from different "
                "models. Export the table of design points, or delete the older rows"
            )
        elif names:
            rows.append((number, cells))
    # Two parameters may share a name, and then only their numbers tell them apart.
    return [
        f"{code} - {name}" if name and names.count(name) > 1 else name
        for code, name in zip(codes, names, strict=True)
    ], rows


def _comsol(text: str, layout: Layout) -> tuple[Grid, str] | None:
    """COMSOL: the header is the last of the lines that start with a per cent sign."""
    lines = text.split("\n")
    start = next((n for n, line in enumerate(lines) if line.strip()[:1] not in "%"), 0)
    if not start:
        return None
    last = max(n for n in range(start) if lines[n].strip())
    if layout.header not in (None, last + 1):
        return None
    heading = lines[last].strip()
    separator = layout.separator or next(
        (s for s in DELIMITERS if s in lines[start]), SPACE
    )
    rows = split("\n".join([""] * start + lines[start:]), separator)
    if layout.names:
        names = list(layout.names)
    elif separator != SPACE:
        names = [name for _, cells in split(heading[1:], separator) for name in cells]
    else:
        names = _padded_names(heading)
        if rows and len(names) != rows.widths[0]:
            raise ValueError(
                f"line {last + 1}: the names in this COMSOL header run together, so "
                "they cannot be matched to the columns. Export the table as CSV, or "
                f"give its {option('names')}"
            )
    return under(names, rows), separator


def _padded_names(heading: str) -> list[str]:
    """COMSOL pads a name to 25 characters, and puts just one space after a longer one.

    Such a name ends in its unit, or in parameters like the last one's: `@ t=1 s`.
    """
    _, marked, parameters = heading.rpartition(" @ ")
    ending = r"\)"
    if marked:
        ending += rf"|@(?: \S+){{{len(parameters.split())}}}"
    names = []
    for words in re.split(r"(?<!^%)\s{2,}|\t", heading):
        start = 0
        for found in re.finditer(rf"(?:{ending}) (?![@(\[])", words):
            if found.end() - start >= 25:
                names.append(words[start : found.end()])
                start = found.end()
        names.append(words[start:])
    return [names[0].removeprefix("%"), *names[1:]]
