"""Writing a file so that an interruption loses nothing."""

import os
from pathlib import Path
from secrets import token_hex


def draft_beside(path: Path) -> Path:
    """An unused name, from which a file can be renamed to `path`."""
    return path.with_name(f".nnmech-{token_hex(8)}")


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave either the whole new file or the old one, whatever happens."""
    draft = draft_beside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
