"""Timing, reporting and peers' environments, shared by the benchmarks."""

import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from statistics import median
from time import perf_counter

#: The lines printed so far for targets that were missed, and that were not measured.
missed = []
skipped = []


def timed(function):
    """The seconds that one call takes, and its result."""
    start = perf_counter()
    result = function()
    return perf_counter() - start, result


def race(*functions, repeats=5):
    """Each function's median seconds. They take turns, so drift hits all alike."""
    rounds = [[timed(function)[0] for function in functions] for _ in range(repeats)]
    return [median(times) for times in zip(*rounds, strict=True)]


def report(what, measured, *, at_least=None, at_most=None, unit=""):
    """Print a figure and, if it has a target, whether it meets it. NaN never does."""
    line = f"{what:<62} {measured:>9.4g}{unit:<4}"
    verdicts = {}
    if at_least is not None:
        verdicts[f"≥ {at_least:g}"] = measured >= at_least
    if at_most is not None:
        verdicts[f"≤ {at_most:g}"] = measured <= at_most
    for target, met in verdicts.items():
        line += f" target {target}: {'met' if met else 'MISSED'}"
    print(line.rstrip(), flush=True)
    if not all(verdicts.values()):
        missed.append(line)


def skip(what, reason):
    """Say that a target cannot be measured on this machine."""
    skipped.append(f"{what}: skipped, as {reason}")
    print(skipped[-1], flush=True)


def install_peer(name, *packages):
    """Give a peer an environment of its own, and return the folder of its programs."""
    environment = Path(__file__).parents[2] / "_build" / "peers" / name
    uv = [sys.executable, "-m", "uv", "--quiet"]
    create = ["venv", "--allow-existing", "--python", sys.executable, environment]
    install = ["pip", "install", "--compile-bytecode", "--python", environment]
    subprocess.run([*uv, *create], check=True)
    subprocess.run([*uv, *install, *packages], check=True)
    return environment / "bin"


def describe_machine():
    libraries = ", ".join(f"{n} {version(n)}" for n in ("numpy", "scikit-learn"))
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, {libraries}"
    )
