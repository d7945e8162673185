"""A finished model, and what it says of new rows. This needs no scikit-learn."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from nnmech.nn.arrays import Array
from nnmech.surrogate.columns import Column, encode
from nnmech.surrogate.domain.ranges import Domain
from nnmech.surrogate.models.committee import Committee
from nnmech.surrogate.models.intervals import Answer, PredictionBand
from nnmech.tables.names import require_columns

_THREADS = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The matrices are small, so that more threads would only wait for each other."""
    limited: AbstractContextManager[object] = _THREADS.limit(limits=1)
    return limited


@dataclass(frozen=True)
class Fitted:
    """Everything that fitting learns, and so everything that the model file holds."""

    domain: Domain
    targets: tuple[Column, ...]
    committees: tuple[Committee, ...]
    bands: tuple[PredictionBand, ...]
    named: bool  #: Whether the inputs came with names.
    flat: bool  #: Whether the target came as one flat column.

    def only(self, number: int) -> Self:
        """The model of one target."""
        one = slice(number, number + 1)
        return replace(
            self,
            targets=self.targets[one],
            committees=self.committees[one],
            bands=self.bands[one],
        )

    def predict(self, x: Array) -> Array:
        """Shape (rows, targets), for encoded inputs."""
        with one_thread():
            return np.column_stack([c.predict(x) for c in self.committees])

    def answers(self, x: Array) -> list[Answer]:
        """Each target's predictions with their intervals."""
        pairs = zip(self.bands, self.committees, strict=True)
        with one_thread():
            return [band.answer(committee, x) for band, committee in pairs]

    def reasons(self, frame: pd.DataFrame, x: Array) -> list[str]:
        """Why each row is outside the domain, or "". `x` is `frame`, encoded."""
        columns = self.domain.columns
        written = [frame[c.name].tolist() if c.categories else [] for c in columns]
        return self.domain.reasons(x, written)

    def table(self, frame: pd.DataFrame, extrapolate: bool) -> pd.DataFrame:
        """The inputs, each target with its interval, and a column ``domain``."""
        names = [column.name for column in self.domain.columns]
        require_columns(names, list(frame.columns))
        parts = [frame[name] for name in names]
        reasons = np.full(len(frame), "", object)
        for part in parts[::-1]:
            reasons[part.isna().to_numpy()] = f'"{part.name}" has no value'
        complete = reasons == ""
        asked = frame if complete.all() else frame[complete]
        x = encode(self.domain.columns, asked)
        reasons[complete] = self.reasons(asked, x)
        inside = reasons == ""
        reasons[inside], answered = "ok", inside | (complete & extrapolate)
        answers = self.answers(x[answered[complete]])
        for target, answer in zip(self.targets, answers, strict=True):
            for end, some in zip(("", "_low", "_high"), answer, strict=True):
                values = np.full(len(frame), np.nan)
                values[answered] = some
                parts.append(pd.Series(values, frame.index, name=target.name + end))
        parts.append(pd.Series(reasons, frame.index, name="domain"))
        return pd.concat(parts, axis=1)
