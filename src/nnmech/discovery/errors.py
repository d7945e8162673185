"""The refusal that both searches share."""

from typing import Any


class NoFormulaError(ValueError):
    """Nothing that the search can write explains the data down to their noise."""

    #: The best attempt. It is an approximation inside the data, not a law.
    closest: Any

    def __init__(self, message: str, closest: Any = None) -> None:
        super().__init__(message)
        self.closest = closest
