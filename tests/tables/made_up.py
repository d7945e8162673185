"""Tables of nothing but cases, and rows that sum a table up."""

from itertools import combinations, product

import numpy as np
from scipy.stats import norm, qmc


def grid(random, k, levels=None):
    levels = [levels] * k if levels else random.integers(2, 6, min(k, 4))
    return np.array(list(product(*(np.linspace(0, 1, n) for n in levels))))


def with_centre(random, k):
    return np.vstack([grid(random, k, 2), np.full((random.integers(1, 5), k), 0.5)])


def half_fraction(random, k):
    corners = grid(random, k + 1, 2)
    return corners[corners.sum(axis=1) % 2 == (k + 1) % 2]


def central_composite(random, k):
    star = np.vstack([np.eye(k), -np.eye(k)]) * 2 ** (k / 4) / 2 + 0.5
    design = np.vstack([star, with_centre(random, k)])
    return (design - design.min()) / np.ptp(design)


def box_behnken(random, k):
    pairs = product(combinations(np.eye(k + 1) / 2, 2), (-1, 1), (-1, 1))
    return 0.5 + np.array([*(i * a + j * b for (a, b), i, j in pairs), [0] * (k + 1)])


def one_at_a_time(random, k):
    moves = np.vstack([np.eye(k) * step for step in (-0.5, -0.2, 0.2, 0.5)])
    return 0.5 + np.vstack([moves, np.full(k, random.choice([-0.5, 0, 0.5]))])


def latin_hypercube(random, k):
    """With evenly spaced levels or normal quantiles, and a corner or the centre."""
    steps = np.linspace(0, 1, random.integers(7, 80))
    if random.random() < 0.5:
        steps = norm.ppf(0.01 + 0.98 * steps) / norm.ppf(0.99) / 2 + 0.5
    design = np.transpose([random.permutation(steps) for _ in range(k)])
    return np.vstack([design, np.full(k, random.choice([0, 0.5, 1]))])


def sobol(random, k):
    return qmc.Sobol(k, scramble=False).random_base2(random.integers(3, 8))


def scattered(random, k):
    return random.random((int(7 * 60 ** random.random()), k))


def scattered_and_corner(random, k):
    return np.vstack([scattered(random, k), np.full(k, random.integers(2))])


def curve(random, k):
    """A load that rises, or rises and falls."""
    turn = random.choice([0.5, 1, 2.5]) * np.pi
    return np.sin(np.linspace(0, turn, random.integers(8, 200)))[:, None] ** 2


DESIGNS = (
    grid,
    with_centre,
    half_fraction,
    central_composite,
    box_behnken,
    one_at_a_time,
    latin_hypercube,
    sobol,
    scattered,
    scattered_and_corner,
    curve,
)
STATISTICS = {
    "median": np.median,
    "range": np.ptp,
    "standard deviation": lambda values, axis: values.std(axis, ddof=1),
    "minimum": np.min,
    "maximum": np.max,
}


def cases(design, seed):
    """Inputs and up to three results, to 2 to 8 digits, in one of four orders."""
    random = np.random.default_rng(seed)
    unit = design(random, random.integers(2, 6))
    k = unit.shape[1]
    low = random.choice([0.125, 1, 2.5, 10, 12.7, 205, 1500], k)
    ratio = random.choice([1.5, 2, 4, 10, 100], k)
    inputs = low * (ratio**unit if random.random() < 0.3 else 1 + (ratio - 1) * unit)
    results = []
    for _ in range(random.integers(4)):
        powers = random.choice([-2, -1, 0, 1, 1, 3], k)
        result = (
            (inputs**powers).prod(axis=1) if random.random() < 0.7 else unit @ powers
        )
        noise = random.choice([0, 0, 0.03]) * random.normal(size=len(unit))
        results.append(result * random.uniform(1, 50) * (1 + noise))
    table = np.column_stack([inputs, *results])
    form = f"%.{random.integers(2, 9)}g"
    table = np.array([float(form % v) for v in table.flat]).reshape(table.shape)
    orders = (
        table,
        table[::-1],
        table[table[:, -1].argsort()],
        random.permutation(table),
    )
    return orders[random.integers(4)]


def summed_up(statistic, seed):
    """10 to 300 cases of 3 to 6 scattered columns, with two decimals.

    An unlabelled summary with three decimals is the first or the last row.
    """
    random = np.random.default_rng(seed)
    shape = int(10 * 30 ** random.random()), random.integers(3, 7)
    values = random.lognormal(random.uniform(2, 7, shape[1]), 0.4, shape).round(2)
    table = np.vstack([values, STATISTICS[statistic](values, axis=0).round(3)])
    return table[:: random.choice([1, -1])]
