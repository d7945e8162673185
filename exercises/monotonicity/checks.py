import numpy as np
import pytest

from nnmech.grading import expect, numbers, require


def some_beam(rng, whole=False):
    beam = rng.uniform([10, 300, 15], [50, 600, 30])
    return (beam.astype(int) if whole else beam.round(1)).tolist()


def made_up_model(rng, beam, start=0.0, end=0.0, rise=0.0):
    """Falls like a power of h, but has the slope `rise` on one stretch of `beam`."""
    power, factor = rng.uniform(1.6, 2.4), rng.uniform(0.02, 0.03)

    def model(beams):
        table = np.atleast_2d(np.asarray(beams, dtype=float))
        if table.shape[1:] != (4,):
            raise ValueError(f"the model needs shape (rows, 4), not {table.shape}")
        load, length, width, height = table.T
        faulty = np.abs(table[:, :3] - beam).max(axis=1) < 0.01
        inside = faulty * (np.clip(height, start, end) - start)
        shape = (15 / (height - inside)) ** power + rise * inside
        return factor * load * length / width * shape

    return model


def judge(answer, rng, faults, hint):
    """Sound and faulty models in a random order, so that no fixed verdict passes."""
    for number in rng.permutation(2 * len(faults)):
        sound = number >= len(faults)
        start, end, rise = (20.5, 30.0, 0.1) if sound else faults[number]
        beam = some_beam(rng)
        model = made_up_model(rng, beam, start, end, rise)
        verdict = answer.falls_with_height(model, *beam)
        if sound:
            what, advice = (
                "for a sound model",
                "From 10 to 20 mm, it falls at every height.",
            )
        else:
            what = f"for a stress that does not fall from {start:.2f} to {end:.2f} mm"
            advice = hint
        expect(verdict, bool(sound), {advice: not sound}, what=what)


def sweep(answer, model, beam):
    heights, stresses = answer.sweep_height(model, *beam)
    require(np.size(heights) > 1, "Return an array of heights, and one of stresses.")
    heights = numbers(heights, (np.size(heights),), what="the heights")
    return heights, numbers(stresses, heights.shape, what="the stresses")


def test_heights(answer, rng):
    """The heights go from 10 to 20 mm in fine steps."""
    beam = some_beam(rng)
    heights, _ = sweep(answer, made_up_model(rng, beam), beam)
    first, last = heights[[0, -1]]
    mistakes = {
        "The heights must rise.": [20, 10],
        "The sweep stops short of 20 mm. Include both ends.": [10, min(last, 19.999)],
        "The sweep goes beyond 20 mm.": [10, max(last, 20.001)],
    }
    what = "the first and last height"
    expect([first, last], [10, 20], mistakes, what=what, atol=1e-4)
    steps = np.diff(heights)
    require((steps > 0).all(), "Each height must be above the one before.")
    require(
        steps.max() < 0.1001,
        "The steps are too coarse. There is one step fewer than there are heights.",
        expected="steps of at most 0.1 mm",
        got=f"steps from {steps.min():.4g} to {steps.max():.4g} mm",
    )


@pytest.mark.points(2)
def test_stresses(answer, rng):
    """The stresses are the model's, for the beam that was given."""
    for whole in False, True:
        load, length, width = beam = some_beam(rng, whole)
        model = made_up_model(rng, beam)
        heights, stresses = sweep(answer, model, beam)
        tables = {
            "": (load, length, width, heights),
            "That varies the width. The height is the last column.": (
                (load, length, heights, width)
            ),
            "Use the load, length and width that are given.": (30, 450, 22, heights),
            "The model was given heights cut down to whole numbers. A table made of "
            "integers stays one.": (load, length, width, np.floor(heights)),
        }
        mistakes = {
            hint: model(np.column_stack(np.broadcast_arrays(*columns)))
            for hint, columns in tables.items()
        }
        right, formula = mistakes.pop(""), 6 * load * length / (width * heights**2)
        mistakes["That is the formula. Ask the model instead."] = formula
        expect(stresses, right, mistakes)


def test_plain_cases(answer, rng):
    """A stress that falls is told from one that rises."""
    faults = [(10.0, 20.0, rise) for rise in rng.uniform(0.05, 0.2, 5)]
    judge(answer, rng, faults, "This stress rises with height all the way.")


@pytest.mark.points(2)
def test_local_rise(answer, rng):
    """A short rise is found, in the middle or at either end."""
    starts = [10.0, 19.7, *rng.uniform(10.5, 19, 4)]
    faults = [(start, start + 0.3, rng.uniform(0.02, 0.04)) for start in starts]
    judge(answer, rng, faults, "It falls overall, but not at every step.")


@pytest.mark.points(2)
def test_slight_rise_or_none(answer, rng):
    """A level stretch or the slightest rise is a fault too."""
    starts, rises = rng.uniform(11, 15, 6), [0.0, 0.0, 0.0, 1e-7, 1e-6, 1e-5]
    faults = [(s, s + 4, rise) for s, rise in zip(starts, rises, strict=True)]
    judge(
        answer, rng, faults, "Every change must be strictly below zero, however small."
    )
