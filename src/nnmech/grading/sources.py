"""The code in the bytes of a script or a notebook."""

import io
import json
import re
import tokenize
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import Any

_COLAB = "# Commented out IPython magic to ensure Python compatibility."
_COLAB_CELL = re.compile(r"^# %%(?:time|capture|prun)\b.*((?:\n#.*)*)", re.MULTILINE)
_COLAB_LINE = re.compile(r"^# (?= *%(?:run|time|cd|store|pylab)\b)", re.MULTILINE)


def read_code(name: str, data: bytes) -> dict[str, dict[str, str]]:
    """The file's code by place, under its name. ValueError if it cannot be read.

    A notebook whose cells were not run from top to bottom is there a second time, with
    the cells that were run, in that order. So is a script from Colab, with its magics.
    """
    text = _decode(data)
    if not name.lower().endswith(".ipynb") and not re.match(r'\s*\{\s*"', text):
        if (restored := _as_in_colab(text)) != text:
            return {f"{name} (as Colab ran it)": {name: restored}, name: {name: text}}
        return {name: {name: text}}
    try:
        cells: dict[str, Any] = {
            f"{name}, cell {number}": cell
            for number, cell in enumerate(json.loads(text)["cells"], start=1)
            if cell["cell_type"] == "code"
        }
        code = {place: "".join(cell["source"]) for place, cell in cells.items()}
    except (ValueError, KeyError, TypeError):
        if re.search(r"^def \w+\(", text, re.MULTILINE):  # A script that was renamed.
            return {name: {f"{name}, cell 1": text}}
        raise ValueError("it is damaged, or is not a Jupyter notebook") from None
    counts = {place: cell.get("execution_count") for place, cell in cells.items()}
    run = sorted((n, place) for place, n in counts.items() if isinstance(n, int))
    as_run = {place: code[place] for _, place in run}
    if not as_run or list(as_run) == [place for place in code if code[place].strip()]:
        return {name: code}
    return {f"{name} (its cells as they were run)": as_run, name: code}


def _as_in_colab(text: str) -> str:
    """Colab's download as a script turns magics, and their cells, into comments."""
    before, marker, after = text.partition(_COLAB)
    after = _COLAB_CELL.sub(lambda cell: re.sub("\n# ?", "\n", cell[1]), after)
    return before + marker + _COLAB_LINE.sub("", after)


def is_read_whole(data: bytes) -> bool:
    """Whether `read_code` has to leave out none of a file's bytes."""
    return _decode(data, "replace") == _decode(data)


def _decode(data: bytes, errors: str = "ignore") -> str:
    """By Python's rule. Stray bytes can only be in the comments of code that ran."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return data.decode("utf-16", errors)
    header = io.BytesIO(data[:1000].decode("utf-8", "ignore").encode())
    try:
        encoding, _ = tokenize.detect_encoding(header.readline)
        return data.decode(encoding, errors).replace("\0", "")
    except (SyntaxError, LookupError) as error:
        raise ValueError(str(error)) from None
