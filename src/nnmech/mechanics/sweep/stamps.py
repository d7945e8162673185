"""The digest of a file or an environment variable, and which of them matter."""

import hashlib
import os
import re
import sysconfig
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

#: In place of a digest: the solve made the file, or opened it to write when it was
#: there already, or it changed while the solve ran, perhaps by another's hand.
MADE, SCRATCH, REWRITTEN = "made", "scratch", "rewritten"
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))

#: These differ between users, terminals and jobs. Files that they lead to are watched.
_SESSION = re.compile(
    r"_|PATH|(OLD)?PWD|HOME|USER(NAME)?|LOGNAME|HOSTNAME|SHELL|SHLVL|TERM|DISPLAY"
    r"|\w+_NUM_THREADS|\w+_JOB_?ID"
)
#: So do these if they name a folder, and not, say, a temperature.
_TEMPORARY = {"TEMP", "TMP", "TMPDIR"}


def stamp(name: str) -> str:
    """The digest of a file or a variable, which is empty if there is none."""
    if name.startswith("$"):
        value = os.environ.get(name[1:])
        return "" if value is None else _variable_digest(name, value)
    with suppress(OSError):
        return _file_digest(name, file_state(name))
    return ""


def variables(words: set[str]) -> list[str]:
    return [
        f"${name}"
        for name in words.intersection(os.environ)
        if not _SESSION.fullmatch(name)
        and not (name in _TEMPORARY and Path(os.environ[name]).is_dir())
    ]


def is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"}.intersection(path.parts)) or any(
        map(path.is_relative_to, [STANDARD_LIBRARY, Path(__file__).parents[2]])
    )


def file_state(name: str) -> tuple[float, float, int]:
    found = Path(name).stat()
    return found.st_mtime, found.st_ctime, found.st_size


@lru_cache(maxsize=2**16)
def _file_digest(name: str, state: object) -> str:
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache
def _variable_digest(name: str, value: str) -> str:
    """Slow to guess from, since the value may be a password."""
    secret, salt = os.fsencode(value), os.fsencode(f"nnmech {name}")
    return hashlib.scrypt(secret, salt=salt, n=2**14, r=8, p=1, dklen=32).hex()
