"""`make bench`: run every `bench_NAME.py` here, or only the names given.

The exit status is 1 if a target is missed or a benchmark stops with an error.
"""

import sys
import traceback
from importlib import import_module
from pathlib import Path

from tests.benchmarks.measure import describe_machine, missed, skipped

folder = Path(__file__).parent
known = sorted(path.stem.removeprefix("bench_") for path in folder.glob("bench_*.py"))
chosen = sys.argv[1:] or known
if unknown := set(chosen) - set(known):
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(known)}")


def run(name):
    """Run one benchmark, and return a line for each way in which it failed."""
    print(f"\n== {name} ==", flush=True)
    missed.clear()
    try:
        import_module(f"tests.benchmarks.bench_{name}").main()
    except Exception as error:
        traceback.print_exc()
        missed.append(f"stopped by {error!r}")
    return [f"{name}: {line.strip()}" for line in missed]


if __name__ == "__main__":
    print(describe_machine())
    failures = [line for name in chosen for line in run(name)]
    if skipped:
        print("\nNot measured:", *skipped, sep="\n  ")
    if failures:
        print("\nMissed:", *failures, sep="\n  ")
        sys.exit(1)
    print("\nEvery measured target was met.")
