"""The finished model of one target."""

from dataclasses import dataclass, field

import numpy as np

from nnmech.nn.arrays import Array, blocks
from nnmech.surrogate.models.features import one_hot
from nnmech.surrogate.models.member import Member
from nnmech.surrogate.models.trees import BoostedTrees


@dataclass(frozen=True)
class Committee:
    """A weighted mean of networks, plus any boosted trees."""

    members: tuple[Member, ...]
    weights: Array  #: Each member's share.
    trees: BoostedTrees = field(default_factory=lambda: BoostedTrees.join([]))
    offset: float = 0.0

    @property
    def is_trend(self) -> bool:
        """Whether no member has a hidden layer."""
        return all(len(member.network.layers) == 1 for member in self.members)

    def predict(self, x: Array) -> Array:
        """Shape (rows,), in the target's unit, for encoded inputs."""
        total = np.full(len(x), self.offset)
        for rows in blocks(len(x), 2048):
            for member, weight in zip(self.members, self.weights, strict=True):
                total[rows] += weight * member.predict(x[rows])
        if len(self.trees.entries):
            categories = self.members[0].features.categories
            for rows in blocks(len(x), 32_768):
                total[rows] += self.trees.predict(one_hot(x[rows], categories))
        return total

    def effects(self, x: Array, random: np.random.Generator) -> Array:
        """How the predictions change as each input is shuffled: (inputs, rows)."""
        usual, effects = self.predict(x), np.empty(x.T.shape)
        for j in range(x.shape[1]):
            shuffled = x.copy()
            random.shuffle(shuffled[:, j])
            effects[j] = self.predict(shuffled) - usual
        return effects

    def __str__(self) -> str:
        kinds = [_describe(member) for member in self.members]
        parts = [
            kind if kinds.count(kind) == 1 else f"{kinds.count(kind)} × {kind}"
            for kind in dict.fromkeys(kinds)
        ]
        if len(self.trees.entries):
            parts.append(f"{len(self.trees.entries)} look-up tables for steps")
        return "; ".join(parts)


def _describe(member: Member) -> str:
    sizes = member.network.layer_sizes
    name = f"{'-'.join(map(str, sizes))} network" if len(sizes) > 2 else "linear trend"
    logs = int(
        np.count_nonzero(
            member.features.logarithms.sign * member.features.used_inputs()
        )
    )
    what = []
    if logs:
        what.append("1 input" if logs == 1 else f"{logs} inputs")
    if member.logarithmic:
        what.append("the target")
    return f"{name} in the logarithms of {' and '.join(what)}" if what else name
