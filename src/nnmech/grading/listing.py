"""The files in a folder or a zip, and what their names say that they are.

A zip is read where it is. Only a worker ever writes what it holds to disk.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

LARGEST_ZIP_MB = 1024  #: Unpacked.
MOST_ZIP_ENTRIES = 50_000

_CODE = {".py", ".pyw", ".ipy", ".ipynb"}
ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".zipx"}
TEXT = {"", ".txt", ".json", ".md"}
#: What cannot hold an answer.
DATA = {
    *(".csv", ".tsv", ".dat", ".xlsx", ".npy", ".npz", ".mat", ".h5", ".pkl"),
    *(".joblib", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".lock", ".log", ".nnm"),
}
_DOCUMENTS = {
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".tex", ".html", ".htm"),
    *(
        ".ppt",
        ".pptx",
        ".xls",
        ".ods",
        ".png",
        ".jpg",
        ".jpeg",
        ".heic",
        ".gif",
        ".svg",
    ),
}
_KNOWN = {*_CODE, *ARCHIVES, *TEXT, *DATA, *_DOCUMENTS, ".zip"} - {""}
_UTF8_NAME = 0x800
#: What a virtual environment puts beside its `pyvenv.cfg`.
_OF_ENVIRONMENTS = {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}
_IGNORED = {"__MACOSX", "__pycache__", "site-packages", "Thumbs.db", "desktop.ini"}
#: Hidden folders that programs fill with their own code, or with copies of a student's.
_OF_TOOLS = re.compile(
    r"\.(ipynb_checkpoints|virtual_documents|history|git|v?env|conda|pixi|tox|local"
    r"|\w*cache|vscode.*|idea|Trash.*)"
)
READ_ERRORS = (OSError, ValueError, RuntimeError, EOFError, BadZipFile, zlib.error)


@dataclass(frozen=True)
class Upload:
    """One file, not yet read."""

    path: PurePosixPath
    size: int
    read: Callable[[], bytes]
    date: str = ""  #: As a zip has it, in a form that sorts.

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_code(self) -> bool:
        """By its name, to which a browser may have added `.txt` or `.json`."""
        name = re.sub(r"\.(txt|json)$", "", self.path.name.lower())
        return PurePosixPath(name).suffix in _CODE

    @property
    def may_be_code(self) -> bool:
        return self.is_code or self.suffix == ".zip"

    @property
    def is_hidden(self) -> bool:
        return any(part.startswith(".") for part in self.path.parent.parts)


def without_suffixes(name: str) -> str:
    """`ann` for `ann.py.txt` or `ann.pdf`. The end of `ann.lee` is no suffix."""
    path = PurePosixPath(name)
    return without_suffixes(path.stem) if path.suffix.lower() in _KNOWN else name


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name in _IGNORED


def from_disk(path: Path) -> Iterator[Upload]:
    """A file, or those below a folder. Scripts, notebooks and zips come first."""
    if path.is_symlink() or not path.is_dir():
        yield _on_disk(path, path.name)
        return
    others = []
    for folder, folders, names in os.walk(path):
        if "pyvenv.cfg" in names:
            folders[:] = [f for f in folders if f.lower() not in _OF_ENVIRONMENTS]
        folders[:] = sorted(name for name in folders if _is_entered(name))
        for file in (Path(folder, n) for n in sorted(names) if not is_ignored(n)):
            upload = _on_disk(file, file.relative_to(path).as_posix())
            if upload.is_hidden:
                others += [upload] if upload.is_code else []
            elif upload.may_be_code:
                yield upload
            else:
                others.append(upload)
    yield from others


def from_zip(
    archive: ZipFile, name: str, encoding: str | None = None, own: bool = False
) -> list[Upload]:
    """The files in a zip. One that is too large, or has a hostile path, is refused.

    `encoding` is that of the files' names, if they are not in UTF-8. Unless the zip is
    one student's `own`, a hidden folder among its outermost ones is nobody's.
    """
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    if size > LARGEST_ZIP_MB << 20 or len(entries) > MOST_ZIP_ENTRIES:
        raise ValueError(
            f"{name} holds {size >> 20:,} MB in {len(entries):,} files; the limits are "
            f"{LARGEST_ZIP_MB:,} MB and {MOST_ZIP_ENTRIES:,} files"
        )
    uploads = []
    for entry, text in zip(entries, _names(entries, name, encoding), strict=True):
        path = PureWindowsPath(text)  # It knows both kinds of slash.
        if not path.name or text[-1] in "/\\":  # A folder, perhaps the zip's own root.
            continue
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{name} has a path that leads out of it: {text!r}")
        if not is_ignored(path.name) and all(map(_is_entered, path.parts)):
            read = partial(_unzip, archive, entry)
            date = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*entry.date_time)
            uploads.append(
                Upload(PurePosixPath(*path.parts), entry.file_size, read, date)
            )
    environments = {u.path.parent for u in uploads if u.path.name == "pyvenv.cfg"}
    uploads = [
        upload
        for upload in uploads
        if not any(
            folder.parent in environments and folder.name.lower() in _OF_ENVIRONMENTS
            for folder in upload.path.parents
        )
    ]
    tops = {u.path.parts[0] for u in uploads if not is_ignored(u.path.parts[0])}
    outer = 0 if own else 2 if len(tops) == 1 else 1  # One folder may wrap a class.
    uploads = [u for u in uploads if not any(map(is_ignored, u.path.parts[:outer]))]
    return [upload for upload in uploads if upload.is_code or not upload.is_hidden]


def _is_entered(folder: str) -> bool:
    return folder not in _IGNORED and not _OF_TOOLS.fullmatch(folder)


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


def _names(entries: list[ZipInfo], name: str, encoding: str | None) -> list[str]:
    """Python reads a name as code page 437 unless it is flagged, which few tools do."""
    for codec in "utf-8", encoding or "utf-8":
        with suppress(UnicodeError):
            return [
                entry.filename
                if entry.flag_bits & _UTF8_NAME
                else entry.orig_filename.encode("cp437").decode(codec)
                for entry in entries
            ]
    raise ValueError(
        f"the names of the files in {name} are not in {encoding or 'UTF-8'}; name the "
        "code page of the computer that zipped them with --encoding, such as gbk "
        "(Chinese), cp932 (Japanese), cp866 (Russian) or cp850 (Western European)"
    )
