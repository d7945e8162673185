import numpy as np
import pytest

from nnmech.grading import expect, numbers

pytestmark = pytest.mark.without("nnmech.nn", "scipy", "sklearn")


def by_the_formula(scores, axis=1):
    with np.errstate(all="ignore"):
        return np.exp(scores) / np.exp(scores).sum(axis=axis, keepdims=True)


def test_moderate_scores(answer, rng):
    """Each row of moderate scores becomes shares."""
    for shape in (2, 3), (4, 4), (1, 5):
        scores = rng.uniform(0.1, 4, shape).round(2)
        down, whole = by_the_formula(scores, axis=0), by_the_formula(scores, axis=None)
        plain = scores / scores.sum(axis=1, keepdims=True)
        mistakes = {
            "The columns add up to 1, but the rows should.": down,
            "The whole table adds up to 1, but each row should.": whole,
            "Take the exponential of the scores before you divide.": plain,
        }
        expect(answer.stable_softmax(scores), by_the_formula(scores), mistakes)


def some_scores(rng):
    """Eighths, which lose no digits when thousands are added."""
    return rng.permuted(np.cumsum(rng.integers(1, 12, (2, 3)), axis=1), axis=1) / 8


def logarithms(scores):
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def test_large_scores(answer, rng):
    """Large scores do not overflow, however far apart they are."""
    for offsets, hint in (
        (1000, "exp has overflowed. No float can hold the exponential of 1000."),
        ([0, 3000, 3000], "Scores that are far apart within a row still overflow."),
        ([-3000, 0, 0], "A score far below the rest of its row causes an overflow."),
    ):
        scores = some_scores(rng) + offsets
        right = np.exp(logarithms(scores))
        found = numbers(answer.stable_softmax(scores), right.shape)
        expect(found, right, hint=hint if np.isnan(found).any() else "")


def test_rows_far_apart(answer, rng):
    """A row near +1000 does not spoil a row near −1000."""
    scores = some_scores(rng)
    apart = scores + np.array([[1000], [-1000]])
    one_shift = by_the_formula(apart - apart.max())
    mistakes = {
        "One shift cannot suit the whole table. Each row needs its own.": one_shift
    }
    expect(answer.stable_softmax(apart), by_the_formula(scores), mistakes)


@pytest.mark.points(2)
def test_logarithms(answer, rng):
    """The logarithms are right, even of a vanishing share."""
    for offsets in 0, [0, 900, 900], [0, 3000, 3000], [[1000], [-1000]]:
        scores = some_scores(rng) + offsets
        right = logarithms(scores)
        found = numbers(answer.log_shares(scores), right.shape)
        mistakes = {
            "Only the vanishing shares are wrong: they became zero before their "
            "logarithm was taken.": np.where(right < -745, found, right),
            "Use the natural logarithm.": right / np.log(10),
        }
        expect(found, right, mistakes)
