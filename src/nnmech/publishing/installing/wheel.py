"""The running package as a wheel.

A build backend would need the project's `pyproject.toml`, which an installed package
lacks, and the network. The package's files and its installed metadata are enough.
"""

from base64 import urlsafe_b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.metadata import distribution

from nnmech.locations import PACKAGE, project_folder
from nnmech.publishing.packing.archives import files_below, within

_INSTALLED = distribution("nnmech")
VERSION = _INSTALLED.version
_STEM = f"nnmech-{VERSION}"
_FORMAT = (
    "Wheel-Version: 1.0\nGenerator: nnmech\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)
WHEEL = f"{_STEM}-py3-none-any.whl"


def wheel_files(handouts: Mapping[str, bytes] | None = None) -> dict[str, bytes]:
    """All that the wheel holds. Hand-outs replace the exercises and the book."""
    if handouts is None:
        project = {"conf.py": (project_folder() / "conf.py").read_bytes()}
        for name in "book", "exercises":
            project |= within(name, files_below(project_folder() / name))
    else:
        project = within("exercises", handouts)
    files = within("nnmech", files_below(PACKAGE) | within("_project", project))
    about = f"{_STEM}.dist-info"
    for name in "METADATA", "entry_points.txt", "licenses/LICENSE":
        text = _INSTALLED.read_text(name)
        assert text is not None, f"the installed nnmech has no {name}"
        files[f"{about}/{name}"] = text.encode()
    files[f"{about}/WHEEL"] = _FORMAT.encode()
    record = [f'"{name}",{_hash(data)},{len(data)}\n' for name, data in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    return files


def _hash(content: bytes) -> str:
    return f"sha256={urlsafe_b64encode(sha256(content).digest()).decode().rstrip('=')}"
