"""The `nnmech` command: parsing and printing only.

Each module adds its subcommands in `register`, and imports the library inside the
function that runs them, so that `--help` is instant.
"""

import argparse
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from nnmech.cli import book, exercises, grade, surrogate, sweep


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="nnmech", description="The tools of Neural Networks for Mechanics."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    for module in book, exercises, grade, surrogate, sweep:
        module.register(add_command)
    # A Windows pipe cannot carry σ, which is no reason to withhold the rest.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except (ValueError, OSError) as error:
        print(f"nnmech: {_reason(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("nnmech: interrupted", file=sys.stderr)
        return 130


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and not error.filename2:
        return f"{error.filename}: {error.strerror}"  # Without "[Errno 2]".
    return str(error)
