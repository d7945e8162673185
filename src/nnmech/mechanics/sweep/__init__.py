"""Solve many cases of a parametric model, and keep the results in a table."""

from nnmech.mechanics.sweep.running import sweep

__all__ = ["sweep"]
