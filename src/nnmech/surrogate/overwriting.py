"""A fit replaces an earlier model and report, but no other file."""

from pathlib import Path

from nnmech.surrogate.storage import KEY


def require_replaceable(path: Path) -> None:
    """Refuse, before any work, to write over what an earlier fit did not write."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(200)
        if not start or KEY.encode() in start:
            return
    if path.exists():
        raise ValueError(
            f"{path} exists and is not a model or report, so it was left alone; "
            "choose another name"
        )
