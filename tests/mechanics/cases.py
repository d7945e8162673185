"""Cases that span a model's default ranges, and a wait for a process to end."""

import time
from contextlib import suppress
from itertools import product

import psutil

from nnmech.mechanics.design import Design


def spanning(problem, *shape_inputs, inside=25):
    """Every corner of the ranges of `shape_inputs`, and random cases in between."""
    corners = product(*(problem.RANGES[name] for name in shape_inputs))
    design = Design.check(problem.RANGES, {}, inside, seed=7)
    return [
        *(
            problem(**dict(zip(shape_inputs, corner, strict=True)))
            for corner in corners
        ),
        *(
            problem(**dict(zip(design.inputs, row[1:], strict=True)))
            for row in design.rows()
        ),
    ]


def wait_until_gone(pid):
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, f"process {pid} is still running"
            time.sleep(0.02)
