"""From a table of results to a model that says how far it can be trusted."""

from nnmech.surrogate.columns import Column
from nnmech.surrogate.domain.ranges import OutsideDomainError
from nnmech.surrogate.estimator import Surrogate
from nnmech.surrogate.physics import (
    Check,
    Finding,
    check_physics,
    falls_with,
    rises_with,
    stays_positive,
)
from nnmech.surrogate.study import fit_table
from nnmech.surrogate.verdicts import Score, Study
from nnmech.tables import read_table

__all__ = [
    "Check",
    "Column",
    "Finding",
    "OutsideDomainError",
    "Score",
    "Study",
    "Surrogate",
    "check_physics",
    "falls_with",
    "fit_table",
    "read_table",
    "rises_with",
    "stays_positive",
]
