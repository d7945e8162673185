import numpy as np
import pytest

from nnmech.grading import expect, numbers, require

pytestmark = pytest.mark.without("scipy.stats", "sklearn")

PAIRING = (
    "Pair each specimen's readings in order of their cycles. A pair's length is "
    "halfway between its two."
)


def crack(rng, readings):
    """Cycles and lengths, and the mean lengths and the rates that they were made of."""
    steps = rng.choice([2.0, 4.0, 6.0, 10.0], readings - 1)
    rates = np.cumsum(rng.integers(1, 5, readings - 1)) / 20
    rates[1:2] = -0.008  # A reading falls back, as real ones do.
    cycles = np.cumsum([rng.integers(1, 9), *steps])
    lengths = np.cumsum([rng.uniform(5, 9), *(rates * steps)])
    return cycles, lengths, lengths[1:] - rates * steps / 2, rates


def as_table(result):
    """The three arrays as rows, with the rates in a known order."""
    three = hasattr(result, "__len__") and len(result) == 3
    require(three, "Return three arrays: specimens, mean lengths and rates.")
    table = numbers(result, (3, np.size(result[0])))
    return table[:, np.lexsort((table[1], table[0]))]


def by_length(specimens, lengths):
    """The mistake of pairing the readings by size, and its mean lengths."""
    ranked = [np.sort(lengths[specimens == name]) for name in np.unique(specimens)]
    hint = "A reading may fall back, so do not sort the readings by their lengths."
    return {hint: np.concatenate([(one[1:] + one[:-1]) / 2 for one in ranked])}


def test_one_specimen(answer, rng):
    """The rates of one specimen, read at uneven intervals."""
    cycles, lengths, middles, rates = crack(rng, 7)
    got = as_table(answer.secant_rates(np.full(7, 4), cycles, lengths))
    ends = {"A rate belongs to the mean of its two lengths.": lengths[1:]}
    ends |= by_length(np.full(7, 4), lengths)
    expect(got[1], middles, ends, what="the lengths", hint=PAIRING)
    mistakes = {
        "Divide each growth by its own cycles.": np.diff(lengths),
        "That is upside down. A rate is the growth over the cycles.": 1 / rates,
        "Keep the sign where a reading falls back.": abs(rates),
    }
    expect(got[2], rates, mistakes, what="the rates")


@pytest.mark.points(2)
@pytest.mark.parametrize("shuffled", [False, True], ids=["in order", "shuffled"])
def test_log(answer, rng, shuffled):
    """A log of several specimens, one of which was read only once."""
    names, counts = np.sort(rng.choice(90, 4, replace=False)), np.array([5, 1, 2, 4])
    parts = zip(*(crack(rng, count) for count in counts), strict=True)
    cycles, lengths, middles, rates = map(np.concatenate, parts)
    order = rng.permutation(12) if shuffled else np.arange(12)
    specimens = np.repeat(names, counts)
    got = as_table(answer.secant_rates(specimens[order], cycles[order], lengths[order]))
    require(
        got.shape[1] <= 8,
        "There are too many rates. None may join two different specimens.",
        expected="8 rates",
    )
    expect(got[0], np.repeat(names, counts - 1), what="the specimens")
    mistakes = by_length(specimens, lengths)
    expect(got[1], middles, mistakes, what="the lengths", hint=PAIRING)
    expect(got[2], rates, what="the rates")


def test_mean(answer, rng):
    """With one row in each group, the error of a mean is the familiar s/√n."""
    values = rng.uniform(10, 30, 6).round(1)
    wanted = values.std(ddof=1) / np.sqrt(6)
    mistakes = {
        "That is the plain standard deviation of the results.": wanted / np.sqrt(5),
        "Leave each group out; do not keep it alone.": 5 * wanted,
        "Take the square root.": wanted**2,
    }
    error = answer.jackknife_error(lambda kept: values[kept].mean(), np.arange(6))
    expect(error, wanted, mistakes)


@pytest.mark.points(2)
def test_groups(answer, rng):
    """Whole groups are left out, whatever their numbers and sizes."""
    names = rng.choice(90, 4, replace=False)
    groups = rng.permutation(np.repeat(names, [2, 3, 4, 7]))
    values = rng.uniform(1, 3, 16).round(2)
    # Leaving a group out lowers a sum by that group's own sum.
    sums = np.array([values[groups == name].sum() for name in names])
    wanted = 1.5 * sums.std(ddof=1)
    mistakes = {
        "Leave out a whole group at a time, not one row.": np.sqrt(15) * values.std(),
        "In the formula, count the groups and not the rows.": wanted * np.sqrt(1.25),
        "Measure from the mean of the results, not from the result of all the rows.": (
            np.sqrt(0.75 * np.sum(sums**2))
        ),
    }
    error = answer.jackknife_error(lambda kept: values[kept].sum(), groups)
    expect(error, wanted, mistakes)
