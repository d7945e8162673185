"""Made-up tables for the tests of `find_formula`."""

import numpy as np


def uniform(low, high, columns=1, rows=300, seed=0):
    return np.random.default_rng(seed).uniform(low, high, (rows, columns))


def noisy(y, level=0.01):
    return y * (1 + level * np.random.default_rng(1).normal(size=len(y)))


def exponents(formula):
    return [term.exponents for term in formula.terms]
