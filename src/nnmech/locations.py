"""Where the package and the book's sources are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
#: The folder beside the package in which a web page's Python has the exercises.
HANDOUTS = "handouts"


def project_folder() -> Path:
    """The folder with `book`, `exercises` and `conf.py`: a wheel's or a checkout's."""
    bundled = PACKAGE / "_project"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]
