import numpy as np
import pytest

from nnmech.grading import expect, numbers, require


def shuffled_cases(rng, count):
    """Labels with gaps, each on one to five rows, in no order."""
    labels = rng.choice(1000, count, replace=False)
    return rng.permutation(np.repeat(labels, rng.integers(1, 6, count)))


def held_back(answer, cases, share, seed):
    returned = answer.split_by_case(cases, share, seed)
    marks = numbers(returned, cases.shape)
    require(
        np.asarray(returned).dtype == bool,
        "Return True or False for each row. Numbers would not work as a mask.",
        expected="a Boolean array",
    )
    return marks == 1


@pytest.mark.points(2)
def test_whole_cases(answer, rng):
    """The right number of cases is held back, each with all of its rows."""
    for count, share in (20, 0.2), (40, 0.5), (33, 0.3), (9, 0.8):
        cases = shuffled_cases(rng, count)
        test = held_back(answer, cases, share, int(rng.integers(100)))
        require(
            not set(cases[test]) & set(cases[~test]),
            "A case has rows on both sides. Draw cases, and then find their rows.",
        )
        expect(
            len(set(cases[test])),
            round(share * count),
            what="the number of test cases",
            hint="The share is one of the distinct cases, to the nearest whole case.",
        )


def test_seed(answer, rng):
    """The seed, and only the seed, decides the split."""
    cases, seed = shuffled_cases(rng, 60), int(rng.integers(100))
    first = held_back(answer, cases, 0.4, seed)
    require(
        np.array_equal(first, held_back(answer, cases, 0.4, seed)),
        "The same seed gave another split. All chance must come from `seed`.",
    )
    require(
        not np.array_equal(first, held_back(answer, cases, 0.4, seed + 1)),
        "Another seed gave the same split. Choose the cases at random.",
    )


def life_interval(rng, weak=0.0):
    """A made-up surrogate, which is unsure of the stress `weak`."""
    strength = rng.uniform(0.8e11, 1.2e11)

    def interval(stresses):
        stresses = np.asarray(stresses, dtype=float)
        life = strength / stresses**3
        return np.round(np.where(stresses == weak, 0.01, 0.85) * life), 1.15 * life

    return interval


@pytest.mark.points(2)
def test_cautious_end(answer, rng):
    """The allowable stress rests on the cautious end of the interval."""
    candidates = np.arange(40.5, 121)
    for stresses, weak in (
        (candidates, 0.0),
        (candidates[::-1], 0.0),
        (rng.permutation(candidates), 0.0),
        (rng.permutation(candidates), 45.5),
    ):
        interval, required = life_interval(rng, weak), round(rng.uniform(1.5e5, 4e5))
        required += 0.5  # No life equals it.
        ends = interval(stresses)
        low, middle, high = (
            stresses[life >= required] for life in (ends[0], sum(ends) / 2, ends[1])
        )
        result = answer.allowable_stress(interval, stresses, required)
        require(result is not None, "Some of these stresses are safe.")
        mistakes = {
            "That trusts the high end, which overstates the life.": high.max(),
            "That uses the middle of the interval, not its cautious end.": middle.max(),
            "That stress is safe, but a larger candidate is safe too.": (
                result if np.isin(result, low).all() else low.min()
            ),
        }
        expect(result, low.max(), mistakes)


def test_edge_of_safety(answer, rng):
    """Just reaching the required life is safe, and if nothing does there is None."""
    interval, stresses = life_interval(rng), np.arange(60.0, 121, 5)
    low, _ = interval(stresses)
    require(
        answer.allowable_stress(interval, stresses, low[0] + 1) is None,
        "At the cautious end, even the lowest stress falls short here.",
        expected="None",
    )
    expect(answer.allowable_stress(interval, stresses, low[0] - 1), stresses[0])
    edge = rng.integers(2, 10)
    mistakes = {"A life equal to the required one reaches it.": stresses[edge - 1]}
    result = answer.allowable_stress(interval, stresses, low[edge])
    expect(result, stresses[edge], mistakes)
