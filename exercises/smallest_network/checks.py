from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from nnmech.grading import expect, require


@pytest.mark.points(2)
def test_table_of_errors(answer, rng):
    """The table has the RMSE of every width and every seed."""
    inputs, truth = rng.normal(size=(6, 2)).round(1), rng.normal(size=6).round(1)

    asked = []

    def fit(width, seed):
        asked.append((width, seed))
        return SimpleNamespace(predict=lambda x: x[:, 0] / width + seed * x[:, 1])

    for widths, seeds in ([2, 8], [3, 1, 7]), ([4, 1, 16], [5, 2, 9]):
        residuals = np.array(
            [[fit(w, s).predict(inputs) - truth for s in seeds] for w in widths]
        )
        squares = np.mean(residuals**2, axis=2)
        errors = np.sqrt(squares)
        asked.clear()
        table = answer.validation_errors(fit, widths, seeds, inputs, truth)
        pairs = list(product(widths, seeds))
        require(
            sorted(asked) == sorted(pairs),
            "Call fit once for each width and seed, with the values in the two lists.",
            expected=f"calls with {pairs}",
            got=f"calls with {asked[:20]}",
        )
        expect(
            table,
            errors,
            {
                "That is the mean square. Take its root.": squares,
                "Square the residuals before averaging.": np.abs(residuals).mean(2),
                "Give each width a row, and each seed a column.": errors.T,
                "Keep every seed's error, not their mean.": errors.mean(axis=1),
            },
        )


def scores(rng, passes, target, seeds=5):
    """The seeds' errors for each width, of which so many meet the target."""
    rows = [
        [*rng.uniform(0.5, 0.9, n), *rng.uniform(1.1, 2, seeds - n)] for n in passes
    ]
    return (target * rng.permuted(rows, axis=1)).round(3)


def some_widths(rng):
    return np.cumsum(rng.integers(1, 6, 5)).tolist()


@pytest.mark.points(2)
def test_smallest_width(answer, rng):
    """The smallest width that passes on enough seeds is chosen, in any order."""
    widths, target = some_widths(rng), round(rng.uniform(0.3, 2), 2)
    errors = scores(rng, [0, 1, 3, 4, 5], target)
    expect(
        answer.smallest_adequate(widths, errors, target, 0.7),
        widths[3],
        {
            "That width passes on one lucky seed. Count the seeds.": widths[1],
            "That width passes on most seeds, but on fewer than `share` asks.": widths[
                2
            ],
            "A smaller width also passes on enough of the seeds.": widths[4],
        },
    )
    expect(
        answer.smallest_adequate(widths, errors, target, 0.5),
        widths[2],
        {"With this smaller `share`, a smaller width will do.": widths[3]},
    )
    expect(
        answer.smallest_adequate(
            widths, scores(rng, [5, 7, 2, 8, 8], target, 8), target, 0.7
        ),
        widths[1],
    )
    order = [4, 0, 3, 1, 2]
    expect(
        answer.smallest_adequate(
            [widths[i] for i in order], errors[order], target, 0.7
        ),
        widths[3],
        {"The widths are not sorted: the first to pass may be large.": widths[4]},
    )


def test_edge_of_the_target(answer, rng):
    """Just meeting the target counts, and missing it everywhere gives None."""
    widths, target = some_widths(rng), round(rng.uniform(0.3, 2), 2)
    errors = scores(rng, [0, 1, 5, 6, 7], target, 8)
    mistakes = {"Exactly `share` of the seeds is enough.": widths[4]}
    expect(answer.smallest_adequate(widths, errors, target, 0.75), widths[3], mistakes)
    errors[3, errors[3].argmin()] = target
    mistakes = {"An error equal to `target` meets it.": widths[4]}
    expect(answer.smallest_adequate(widths, errors, target, 0.7), widths[3], mistakes)
    require(
        answer.smallest_adequate(widths, errors, target, 1.0) is None,
        "No width passes on every seed, so there is none to recommend.",
        expected="None",
    )


@pytest.mark.points(2)
def test_pruning(answer, rng):
    """Useless inputs go, but of inputs that stand in for each other enough stay."""

    def score(names):
        # Any two of b, h and A = bh describe the section, and E is of no use.
        known = {"F", "L"} <= set(names) and len({"b", "h", "A"} & set(names)) >= 2
        return 0.4 if known else 9.0

    for target in 0.5, 0.4, 0.5:
        names = rng.permutation(list("FLbhAE")).tolist()
        spare = next(name for name in names if name in "bhA")
        kept = [name for name in names if name not in (spare, "E")]
        at_once = [name for name in names if name in "FL"]
        expect(
            answer.needed_inputs(score, list(names), target),
            kept,
            {
                "Each of b, h and A can go, but not all together. Test each against "
                "the inputs that are still left.": at_once,
                "Return the inputs that stay, not those that go.": [
                    name for name in names if name not in kept
                ],
                "An error equal to `target` is good enough.": names
                if target == 0.4
                else kept,
            },
        )
    a, b, c = rng.permutation(list("FLb")).tolist()
    left = answer.needed_inputs(
        lambda names: 0.4 if set(names) in ({a, c}, {c}) else 9.0, [a, b, c], 0.5
    )
    expect(left, [a, c], {"Try each name only once, from first to last.": [c]})


def test_last_input(answer, rng):
    """The last input stays, even if none is of any use."""
    names = rng.permutation(list("FLbh")).tolist()
    expect(
        answer.needed_inputs(lambda some_names: 0.1, list(names), 0.5),
        names[-1:],
        {
            "A network needs at least one input.": [],
            "Every second name was skipped, as happens if a list shrinks while a loop "
            "goes through it.": names[1::2],
            "Go through the names from first to last.": names[:1],
        },
    )
