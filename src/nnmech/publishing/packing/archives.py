"""Sets of files, as their contents by their paths."""

from collections.abc import Mapping
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def files_below(folder: Path) -> dict[str, bytes]:
    """Without hidden files, Python's caches, and the book that a wheel carries."""
    files: dict[str, bytes] = {}
    for path in sorted(folder.glob("*")):
        if path.name.startswith(".") or path.name in ("__pycache__", "_project"):
            continue
        if path.is_dir():
            files |= within(path.name, files_below(path))
        else:
            files[path.name] = path.read_bytes()
    return files


def within(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def digest(files: Mapping[str, bytes]) -> str:
    """Short enough for a file's name."""
    hashes = sorted((name, sha256(data).digest()) for name, data in files.items())
    return sha256(repr(hashes).encode()).hexdigest()[:12]


def zipped(files: Mapping[str, bytes]) -> bytes:
    """An archive without dates, so that the same files give the same bytes."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()
