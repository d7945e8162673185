"""The finished model of one target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.models.features import Features, one_hot
from nnmech.surrogate.models.member import Member
from nnmech.surrogate.models.memory import KnownDesigns
from nnmech.surrogate.models.process import Process
from nnmech.surrogate.models.scale import Scale
from nnmech.surrogate.models.trees import BoostedTrees


@dataclass(frozen=True)
class Committee:
    """A weighted mean of models, plus any boosted trees, all on one scale."""

    members: tuple["Member | Process | Committee", ...]
    weights: Array  #: Each member's share.
    trees: BoostedTrees = field(default_factory=lambda: BoostedTrees.join([]))
    offset: float = 0.0
    scale: Scale = field(default_factory=Scale)
    known: KnownDesigns | None = None

    @classmethod
    def mean(cls, members: Sequence["Member | Process"]) -> Self:
        """Equal shares."""
        return cls(tuple(members), np.full(len(members), 1 / len(members)))

    @property
    def features(self) -> Features:
        """Those of the first member."""
        return self.members[0].features

    def predict(self, x: Array) -> Array:
        """Shape (rows,), in the target's unit, for encoded inputs."""
        return self.scale.undo(self.vote(x)[0])

    def vote(self, x: Array) -> tuple[Array, Array]:
        """On the scale: the prediction, and how far the members differ from it."""
        results = np.empty((2, len(x)))
        for rows in blocks(len(x), 2048):
            results[:, rows] = self._vote(x[rows], {})
        return results[0], results[1]

    def _vote(self, x: Array, done: dict[int, Array]) -> tuple[Array, Array]:
        """`done` has the results of parts, which serve in several places, by `id`."""
        votes = np.zeros((len(self.members), len(x)))
        for k in np.flatnonzero(self.weights):
            if id(member := self.members[k]) in done:
                predicted = done[id(member)]
            elif isinstance(member, Committee):
                predicted = member.scale.undo(member._vote(x, done)[0])
            else:
                if id(member.features) not in done:
                    done[id(member.features)] = member.features.apply(x)
                predicted = member.predict(done[id(member.features)])
            done[id(member)], votes[k] = predicted, self.scale.apply(predicted)
        total, disagreement = tally(votes, self.weights[:, None])
        if len(self.trees.entries):
            total += self.trees.predict(one_hot(x, self.features.categories))
        if self.known:
            total += self.known.correct(x, total)
        return total + self.offset, disagreement

    def effects(self, x: Array, random: np.random.Generator) -> Array:
        """How the predictions change as each input is shuffled: (inputs, rows)."""
        usual, effects = self.predict(x), np.empty(x.T.shape)
        for j in range(x.shape[1]):
            shuffled = x.copy()
            random.shuffle(shuffled[:, j])
            effects[j] = self.predict(shuffled) - usual
        return effects

    def parts(self, share: float = 1.0) -> Iterator[tuple[str, float]]:
        """The name of each model in it, with its share."""
        for member, weight in zip(self.members, share * self.weights, strict=True):
            if isinstance(member, Committee):
                yield from member.parts(weight)
            elif weight:
                yield _describe(member), weight
        if len(self.trees.entries):
            yield "look-up tables for steps", share * max(1 - self.weights.sum(), 0)

    def __str__(self) -> str:
        shares: dict[str, float] = defaultdict(float)
        for name, share in self.parts():
            shares[name] += share
        names = [
            f"{share:.0%} {name}" if 0.005 < share < 0.995 else name
            for name, share in sorted(shares.items(), key=lambda part: -part[1])
        ]
        if self.known:
            names.append("boosted trees that correct the tested designs")
        return "; ".join(names)


def tally(votes: Array, shares: Array) -> tuple[Array, Array]:
    """The weighted mean of some models' votes, and their mean distance from it."""
    mean = np.sum(shares * votes, axis=0)
    return mean, np.sum(shares * np.abs(votes - mean), axis=0)


def _describe(member: Member | Process) -> str:
    if isinstance(member, Process):
        name = "Gaussian process"
    elif len(sizes := member.network.layer_sizes) > 2:
        name = f"{'-'.join(map(str, sizes))} network"
    else:
        name = "linear trend"
    logs = np.count_nonzero(member.features.logarithms.sign)
    what = ["1 input" if logs == 1 else f"{logs} inputs"] if logs else []
    if member.logarithmic:
        what.append("the target")
    return f"{name} in the logarithms of {' and '.join(what)}" if what else name
