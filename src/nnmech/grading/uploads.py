"""The files that someone handed in, on disk or in a zip, and the code in them.

A zip is read where it is, and nothing is ever extracted.
"""

import io
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

LARGEST_ZIP_MB = 1024  #: Unpacked.
MOST_ZIP_ENTRIES = 50_000
LARGEST_FILE_MB = 25  #: A notebook's pictures count here.
MOST_FILES = 1000  #: Scripts, notebooks and zips, from one student.
MOST_CODE = 500_000  #: Characters, from one student.

_READ = (".py", ".ipynb", ".zip")
_IGNORED = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
_UNREADABLE = (OSError, ValueError, RuntimeError, EOFError, BadZipFile, zlib.error)


@dataclass(frozen=True)
class Upload:
    """One file, not yet read."""

    path: PurePosixPath
    size: int
    read: Callable[[], bytes]


@dataclass(frozen=True)
class Work:
    """One student's code."""

    #: By file, in the order in which later definitions win; and by cell in each.
    files: dict[str, dict[str, str]]
    notes: tuple[str, ...] = ()  #: What could not be read, and why.


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name in _IGNORED


def from_disk(path: Path) -> Iterator[Upload]:
    """A file, or those below a folder that may hold code."""
    if path.is_symlink() or not path.is_dir():
        yield _on_disk(path, path.name)
        return
    for folder, folders, names in os.walk(path):
        # An exercise's own folder holds a starter or a solution, but no answer.
        if "pyvenv.cfg" in names or {"statement.md", "checks.py"} <= set(names):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not is_ignored(name)]
        for name in names:
            if not is_ignored(name) and name.lower().endswith(_READ):
                file = Path(folder, name)
                yield _on_disk(file, file.relative_to(path).as_posix())


def from_zip(archive: ZipFile, name: str) -> list[Upload]:
    """The files in a zip. One that is too large, or has a hostile path, is refused."""
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    if size > LARGEST_ZIP_MB << 20 or len(entries) > MOST_ZIP_ENTRIES:
        raise ValueError(
            f"{name} holds {size >> 20:,} MB in {len(entries):,} files; the limits are "
            f"{LARGEST_ZIP_MB:,} MB and {MOST_ZIP_ENTRIES:,} files"
        )
    uploads = []
    for entry in entries:
        path = PureWindowsPath(entry.filename)  # It knows both kinds of slash.
        if path.anchor or ".." in path.parts:
            raise ValueError(
                f"{name} has a path that leads out of it: {entry.filename!r}"
            )
        if path.parts and not entry.is_dir() and not any(map(is_ignored, path.parts)):
            read = partial(_unzip, archive, entry)
            uploads.append(Upload(PurePosixPath(*path.parts), entry.file_size, read))
    return uploads


def read_work(uploads: Iterable[Upload]) -> Work:
    """The code among one student's files, including those in zips of their own."""
    files: dict[str, dict[str, str]] = {}
    notes: list[str] = []
    wanted = (u for u in _open_zips(uploads, notes) if u.path.suffix.lower() in _READ)
    listed = list(islice(wanted, MOST_FILES + 1))
    if len(listed) > MOST_FILES:
        return Work(
            {}, (f"There are more than {MOST_FILES:,} files, so none was read.",)
        )
    code_left, bytes_left = MOST_CODE, 4 * LARGEST_FILE_MB << 20
    for upload in sorted(listed, key=_natural_order):
        name = printable(str(upload.path))
        if upload.path.suffix.lower() == ".zip":
            continue
        try:
            if (bytes_left := bytes_left - min(upload.size, LARGEST_FILE_MB << 20)) < 0:
                raise ValueError(f"the files pass {4 * LARGEST_FILE_MB} MB in all")
            cells = _cells(name, _contents(upload))
            size = sum(len(place) + len(code) for place, code in cells.items())
            if size > code_left:
                raise ValueError(f"the code passes {MOST_CODE:,} characters in all")
        except _UNREADABLE as error:
            notes.append(printable(f"{name} was not read: {error}."))
        else:
            files[name], code_left = cells, code_left - size
    return Work(files, tuple(notes))


def printable(text: str) -> str:
    """Text without the characters that would steer a terminal or break a file."""
    return re.sub(
        "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text.replace("\r\n", "\n")
    )


def _on_disk(file: Path, name: str) -> Upload:
    def read() -> bytes:
        # A link would let a submission name any file that the instructor can read.
        if file.is_symlink() or not file.is_file():
            raise ValueError("it is a link or a device, not an ordinary file")
        return file.read_bytes()

    return Upload(PurePosixPath(name), file.lstat().st_size, read)


def _unzip(archive: ZipFile, entry: ZipInfo) -> bytes:
    # Only with these two does Python stop at the size that the zip has declared.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("it is compressed by an unusual method")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _contents(upload: Upload) -> bytes:
    if upload.size > LARGEST_FILE_MB << 20:
        raise ValueError(f"it is larger than {LARGEST_FILE_MB} MB")
    return upload.read()


def _open_zips(uploads: Iterable[Upload], notes: list[str]) -> Iterator[Upload]:
    opened = 0
    for upload in uploads:
        yield upload
        if upload.path.suffix.lower() == ".zip":
            try:
                if (opened := opened + 1) > 10:
                    raise ValueError("only 10 zips are opened")
                inside = from_zip(ZipFile(io.BytesIO(_contents(upload))), "it")
            except _UNREADABLE as error:
                notes.append(printable(f"{upload.path} was not read: {error}."))
            else:
                yield from (replace(one, path=upload.path / one.path) for one in inside)


def _natural_order(upload: Upload) -> list[str]:
    """Puts `hw.py` before `hw-1.py`, and `hw-2.py` before `hw-10.py`."""
    stem = str(upload.path).removesuffix(upload.path.suffix).casefold()
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), str(upload.path)]


def _cells(name: str, data: bytes) -> dict[str, str]:
    # Bytes that are not UTF-8 can only be in comments and strings of code that runs.
    text = data.decode("utf-8-sig", "ignore").replace("\0", "")
    if name.lower().endswith(".py"):
        return {name: text}
    try:
        return {
            f"{name}, cell {number}": "".join(cell["source"])
            for number, cell in enumerate(json.loads(text)["cells"], start=1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, KeyError, TypeError):
        raise ValueError("it is damaged, or is not a Jupyter notebook") from None
