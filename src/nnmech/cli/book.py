"""`nnmech book`."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from nnmech.cli.parsing import AddCommand


def register(add_command: AddCommand) -> None:
    summary = "build the book as HTML, running all of its code"
    parser = add_command("book", summary)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("_build/html"),
        metavar="DIR",
        help="where to write the pages (default: %(default)s)",
    )
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="keep executed pages here, so a later build repeats only what changed",
    )
    parser.add_argument(
        "--without-solutions",
        action="store_true",
        help="leave out the worked solutions of the exercises",
    )
    parser.set_defaults(run=_build)


def _build(options: argparse.Namespace) -> int:
    if not find_spec("myst_nb"):
        raise ValueError(
            'building the book needs the extra "book". Install the package again with '
            'it; in a clone, that is: pip install ".[book]"'
        )
    from nnmech.publishing.build import build_book

    with TemporaryDirectory(prefix="nnmech-book-") as scratch:
        cache = options.cache or Path(scratch)
        clean = build_book(options.out, cache, solutions=not options.without_solutions)
    if not clean:
        print("nnmech: the build failed; the errors are above", file=sys.stderr)
        return 1
    print(f"Open {(options.out / 'index.html').resolve().as_uri()}")
    return 0
