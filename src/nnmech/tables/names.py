"""The names of columns."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from unicodedata import normalize

_INVISIBLE = str.maketrans("\xa0\u202f\u2009", "   ", "\ufeff\u200b")


def tidy(text: str) -> str:
    """Text as it looks: no padding, no invisible marks, and composed accents."""
    if text.isascii():
        return text.strip()
    return normalize("NFC", text.translate(_INVISIBLE).strip())


def tidy_name(text: str) -> str:
    """Likewise, and on one line."""
    return " ".join(tidy(text).split())


def require_columns(wanted: Iterable[str], present: Sequence[str]) -> None:
    """Refuse a name that is not there exactly once, and suggest what was meant."""
    for name in wanted:
        if present.count(name) > 1:
            raise ValueError(f'two columns are called "{name}"; rename one of them')
        if name not in present:
            by_lower = {other.lower(): other for other in present}
            close = get_close_matches(name.lower(), by_lower, n=1)
            hint = f' Did you mean "{by_lower[close[0]]}"?' if close else ""
            raise ValueError(
                f'there is no column "{name}".{hint} The columns are {quoted(present)}'
            )


def quoted(names: Iterable[str]) -> str:
    """Names in quotation marks, with commas between them."""
    return ", ".join(f'"{name}"' for name in names)
