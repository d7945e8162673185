from math import pi

from nnmech.mechanics.sweep import sweep

MODULUS = 210_000
solved = []


def inertia(diameter):
    return pi * diameter**4 / 64


def buckling(length_mm, diameter_mm, ends, safety=2.0):
    """Euler's load, in N."""
    solved.append((length_mm, ends))
    if length_mm < 25 * diameter_mm:
        raise ValueError('too short for "Euler", it yields first')
    effective = length_mm * {"pinned": 1.0, "fixed, both": 0.5}[ends]
    return {"load_N": pi**2 * MODULUS * inertia(diameter_mm) / effective**2 / safety}


def run(out):
    ranges = {"length_mm": (200, 1000), "diameter_mm": 16}
    each = {"ends": ["pinned", "fixed, both"]}
    return sweep(buckling, ranges, 4, each=each, out=out, seed=1, jobs=1)
