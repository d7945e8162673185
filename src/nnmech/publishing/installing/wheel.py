"""The running package as a wheel.

A build backend would need the project's `pyproject.toml`, which an installed package
lacks, and the network. The package's files and its installed metadata are enough.
"""

from base64 import urlsafe_b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from nnmech.locations import PACKAGE, project_folder

_INSTALLED = distribution("nnmech")
VERSION = _INSTALLED.version
_STEM = f"nnmech-{VERSION}"
_FORMAT = (
    "Wheel-Version: 1.0\nGenerator: nnmech\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)
WHEEL = f"{_STEM}-py3-none-any.whl"


def files_below(folder: Path) -> dict[str, bytes]:
    """By their path from `folder`, without hidden files and Python's caches."""
    files: dict[str, bytes] = {}
    for path in sorted(folder.glob("*")):
        if path.name.startswith(".") or path.name in ("__pycache__", "_project"):
            continue
        if path.is_dir():
            files |= _within(path.name, files_below(path))
        else:
            files[path.name] = path.read_bytes()
    return files


def wheel_files(handouts: Mapping[str, bytes] | None = None) -> dict[str, bytes]:
    """All that the wheel holds. Hand-outs replace the exercises and the book."""
    if handouts is None:
        project = {"conf.py": (project_folder() / "conf.py").read_bytes()}
        for name in "book", "exercises":
            project |= _within(name, files_below(project_folder() / name))
    else:
        project = _within("exercises", handouts)
    files = _within("nnmech", files_below(PACKAGE) | _within("_project", project))
    about = f"{_STEM}.dist-info"
    for name in "METADATA", "entry_points.txt", "licenses/LICENSE":
        text = _INSTALLED.read_text(name)
        assert text is not None, f"the installed nnmech has no {name}"
        files[f"{about}/{name}"] = text.encode()
    files[f"{about}/WHEEL"] = _FORMAT.encode()
    record = [f'"{name}",{_hash(data)},{len(data)}\n' for name, data in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    return files


def zipped(files: Mapping[str, bytes]) -> bytes:
    """An archive without dates, so that the same files give the same bytes."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _within(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _hash(content: bytes) -> str:
    return f"sha256={urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')}"
