"""What a notebook tells beside its code. Any other file tells nothing."""

import json
import re
from contextlib import suppress
from typing import Any

#: The notebook of a chapter comes with this.
_WORKED_SOLUTION = re.compile(
    r"\*\*Worked solution\*\*\s*<details>.*?(</details>|\Z)", re.DOTALL
)


def text_cells(name: str, data: bytes) -> dict[str, str]:
    """The Markdown and raw cells by place, without the book's worked solutions."""
    return {
        f"{name}, cell {number}": _WORKED_SOLUTION.sub("", text)
        for number, (kind, text, _) in enumerate(_cells(data), start=1)
        if kind != "code"
    }


def has_lost_runs(data: bytes) -> bool:
    """Whether the kernel ran more than the cells show: some were changed or deleted."""
    counts = {n for _, text, n in _cells(data) if text.strip() and isinstance(n, int)}
    return max(counts, default=0) > len(counts)


def _cells(data: bytes) -> list[tuple[Any, str, Any]]:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return [
            (cell["cell_type"], "".join(cell["source"]), cell.get("execution_count"))
            for cell in json.loads(data)["cells"]
        ]
    return []
