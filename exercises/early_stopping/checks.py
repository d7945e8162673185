import numpy as np
import pytest

from nnmech.grading import expect, require


class Run:
    """A made-up training run, whose best error improves at the given epochs."""

    def __init__(self, rng, improvements):
        self.start = rng.uniform(-1, 1, 3).round(2)
        self.step = rng.uniform(0.1, 0.5, 3).round(2)
        self.improvements, self.epochs = np.array(improvements), 0
        self.scale = rng.uniform(1, 500)

    def after(self, epochs):
        return self.start + epochs * self.step

    def run_epoch(self, parameters):
        if not isinstance(parameters, np.ndarray):
            raise ValueError("run_epoch needs the array of parameters")
        self.epochs += 1
        parameters += self.step

    def epoch_of(self, parameters):
        return round((parameters[0] - self.start[0]) / self.step[0])

    def validation_error(self, parameters):
        epoch = self.epoch_of(parameters)
        best = self.scale / (0.5 + np.sum(self.improvements <= epoch))
        # In between it wanders, so that it is often lower than in the epoch before.
        return best if epoch in self.improvements else best * (1.1 - epoch % 2 / 20)

    def train(self, answer, max_epochs, patience):
        returned = answer.train_with_patience(
            self.after(0), self.run_epoch, self.validation_error, max_epochs, patience
        )
        three = isinstance(returned, list | tuple) and len(returned) == 3
        require(three, "Return the best parameters, the best epoch and the epochs run.")
        return returned


class ListedRun(Run):
    """A run with these errors, from before the first epoch. The last one repeats."""

    def __init__(self, rng, errors):
        super().__init__(rng, [])
        self.errors = errors

    def validation_error(self, parameters):
        return self.errors[min(self.epoch_of(parameters), len(self.errors) - 1)]


def steady_run(rng):
    """Improves in every epoch up to its best, and never again."""
    best, patience = rng.integers(4, 30, 2).tolist()
    return Run(rng, range(1, best + 1)), best, patience


def test_best_epoch(answer, rng):
    """The number of the best epoch."""
    for _ in range(3):
        run, best, patience = steady_run(rng)
        _, best_epoch, _ = run.train(answer, 100, patience)
        mistakes = {"The first epoch is number 1, not 0.": best - 1}
        expect(best_epoch, best, mistakes, what="the best epoch")
    size = int(rng.integers(2, 9))
    for errors, best, hint, misled in (
        ([9, 8, 7, 6, 6, 7], 3, "An error equal to the best is not lower.", 4),
        ([9, 8, 7, 6, 5.99999, 7], 4, "Any lower error counts, however slightly.", 3),
        ([1, 5, 6, 7], 1, "The untrained parameters belong to no epoch.", 0),
    ):
        run = ListedRun(rng, [round(size * error, 5) for error in errors])
        _, best_epoch, _ = run.train(answer, 100, 5)
        what = f"for the errors {run.errors[1:]}, the best epoch"
        expect(best_epoch, best, {hint: misled}, what=what)
    for errors in [9e12, 8e12, 7e12, 8e12], [9e-12, 8e-12, 7e-12, 8e-12]:
        _, best_epoch, _ = ListedRun(rng, errors).train(answer, 100, 5)
        expect(best_epoch, 2, what=f"for the errors {errors[1:]}, the best epoch")


@pytest.mark.points(2)
def test_best_parameters(answer, rng):
    """The parameters are those of the best epoch."""
    run, best, patience = steady_run(rng)
    parameters, _, _ = run.train(answer, 100, patience)
    last, early = run.after(run.epochs), run.after(best - 1)
    mistakes = {
        "Those are the last epoch's. Keep a copy of the best, not an alias.": last,
        "Those are from one epoch before the best.": early,
    }
    expect(parameters, run.after(best), mistakes, what="the parameters")


@pytest.mark.points(2)
def test_patience(answer, rng):
    """Training waits out each setback, and stops when the patience is spent."""
    for _ in range(3):
        patience = int(rng.integers(6, 20))
        first = int(rng.integers(2, 9))
        second = first + patience - 2
        last = second + patience
        run = Run(rng, [*range(1, first + 1), second, last, last + patience + 3])
        _, _, epochs = run.train(answer, 200, patience)
        mistakes = {
            "It gave up at the first setback, with patience to spare.": first + 1,
            "The patience must start afresh with every new best.": second + 3,
            "It stopped one epoch too soon.": last - 1,
            "It waited one epoch too long.": last + patience + 1,
            "It ran on to max_epochs, long after the patience was spent.": 200,
        }
        expect(run.epochs, last + patience, mistakes, what="calls of run_epoch")
        expect(epochs, run.epochs, what="the epochs run")
    for patience in 1, 4:
        level = ListedRun(rng, [9, 8, 7])
        _, _, epochs = level.train(answer, 50, patience)
        mistakes = {"An error that stays level uses up the patience too.": 50}
        expect(epochs, 2 + patience, mistakes, what="the epochs run")


def test_limit(answer, rng):
    """A run with patience left stops at max_epochs."""
    limit = int(rng.integers(5, 40))
    run = Run(rng, range(1, 100))
    returned = run.train(answer, limit, 3)
    mistakes = {
        "It stopped one epoch short of max_epochs.": limit - 1,
        "It ran one epoch more than max_epochs.": limit + 1,
    }
    expect(run.epochs, limit, mistakes, what="calls of run_epoch")
    expect(returned, (run.after(limit), limit, limit))
    run = Run(rng, range(1, limit - 1))
    expect(run.train(answer, limit, 5), (run.after(limit - 2), limit - 2, limit))
