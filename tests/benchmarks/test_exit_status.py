"""The runner behind `make bench`, on made-up benchmarks."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

GOOD = "report('speed', 2, at_least=2, at_most=2); report('no target', 7)"


def bench(root, **bodies):
    """The exit status, what the benchmarks printed, and the list of misses."""
    folder = root / "tests/benchmarks"
    folder.mkdir(parents=True)
    (root / "tests/__init__.py").touch()
    for name in "__main__.py", "measure.py":
        shutil.copy(Path(__file__).with_name(name), folder)
    for name, body in bodies.items():
        text = f"from tests.benchmarks.measure import *\ndef main(): {body}"
        (folder / f"bench_{name}.py").write_text(text)
    command = [sys.executable, "-X", "utf8", "-m", "tests.benchmarks"]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8")
    printed, _, misses = done.stdout.partition("\nMissed:\n")
    return done.returncode, printed, misses.splitlines()


def test_a_skipped_target_is_listed_but_is_no_miss(tmp_path):
    status, printed, misses = bench(tmp_path, a="skip('race', 'no peer')", b=GOOD)
    assert (status, misses) == (0, [])
    assert "Not measured:\n  race: skipped, as no peer" in printed


@pytest.mark.parametrize(
    "fault",
    [
        "report('error', 3, at_most=2)",
        "report('error', 1, at_least=2, at_most=3)",
        "report('error', float('nan'), at_most=2)",
        "report('error', float('nan'), at_least=2)",
        "raise ValueError('error')",
    ],
)
def test_a_miss_fails_the_run_once_every_benchmark_has_run(tmp_path, fault):
    status, printed, (miss,) = bench(tmp_path, a=fault, b=GOOD)
    assert status == 1
    assert "no target" in printed
    assert miss.startswith("  a: ")
    assert "error" in miss
