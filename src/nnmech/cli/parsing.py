"""What the subcommands' parsers share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

#: Given a subcommand's name and summary, adds it and returns its parser.
AddCommand = Callable[[str, str], ArgumentParser]

_LAYOUT = ("sheet", "header", "names", "separator", "decimal", "encoding", "all_rows")
_SPELT_OUT = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "point": ".",
    "semicolon": ";",
}
ABOUT_ENCODING = (
    "such as cp1252 or gbk (default: UTF-8, or what a byte-order mark says)"
)


def add_layout_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "where the table could be read in two ways"
    ).add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add(
        "--header",
        type=int,
        metavar="ROW",
        help="the row with the names, counted from 1",
    )
    add("--names", nargs="+", metavar="NAME", help="a name for each column, in order")
    add(
        "--separator",
        type=_character,
        metavar="CHAR",
        help="between cells; or tab, or space",
    )
    add("--decimal", type=_character, metavar="MARK", help="point or comma")
    add("--encoding", metavar="NAME", help=ABOUT_ENCODING)
    add("--all-rows", action="store_const", const=True, help="no row is a summary")


def layout(options: Namespace) -> dict[str, Any]:
    """Those options that were given, as arguments of `read_table`."""
    given = {name: getattr(options, name) for name in _LAYOUT}
    return {name: value for name, value in given.items() if value is not None}


def _character(text: str) -> str:
    return _SPELT_OUT.get(text, text)
