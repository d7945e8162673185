"""The files that someone handed in, on disk or in a zip, and the code in them.

A zip is read where it is. Only a worker ever writes what it holds to disk.
"""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from nnmech.grading.cells import has_lost_runs, text_cells
from nnmech.grading.sources import read_code

LARGEST_ZIP_MB = 1024  #: Unpacked.
MOST_ZIP_ENTRIES = 50_000
LARGEST_FILE_MB = 25  #: A notebook's pictures count here.
MOST_FILES = 1000  #: Scripts, notebooks and zips, from one student.
MOST_CODE = 500_000  #: Characters, from one student.

LARGEST_DATA_MB = 16  #: Of the other files of one student, which their code can open.
MOST_DATA_FILES = 200
MOST_ZIPS = 10

_CODE = {".py", ".pyw", ".ipy", ".ipynb"}
_ARCHIVES = {".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".zipx"}
_TEXT = {"", ".txt", ".json", ".md"}
#: What cannot hold an answer.
_DATA = {
    *(".csv", ".tsv", ".dat", ".xlsx", ".npy", ".npz", ".mat", ".h5", ".pkl"),
    *(".joblib", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".lock", ".log"),
}
#: What Moodle and Canvas call the text that a student typed into the site.
_TEXT_ENTRIES = ("onlinetext.html", "text.html")
_UTF8_NAME = 0x800
_DEFINED = re.compile(r"\b(?:def|class) +(\w+) *[(:]")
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


@dataclass(frozen=True)
class Work:
    """One student's code."""

    #: By file, and by cell in each.
    files: dict[str, dict[str, str]]
    notes: tuple[str, ...] = ()  #: What could not be read, and why.
    data: dict[str, bytes] = field(default_factory=dict)  #: What the code may open.
    #: Reports, pictures and the like, which matter only if the code has no answer.
    documents: tuple[str, ...] = ()
    #: The names defined in each text cell, and in each file of a hidden folder.
    not_run: dict[str, list[str]] = field(default_factory=dict)
    #: Notebooks whose execution counts show runs that no cell accounts for.
    edited: tuple[str, ...] = ()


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
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if _is_entered(name))
        for file in (Path(folder, n) for n in sorted(names) if not is_ignored(n)):
            upload = _on_disk(file, file.relative_to(path).as_posix())
            if _is_hidden(upload):
                others += [upload] if _is_code(upload) else []
            elif _is_code(upload) or _suffix(upload) == ".zip":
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
        if path.anchor or ".." in path.parts:
            raise ValueError(f"{name} has a path that leads out of it: {text!r}")
        is_file = path.parts and text[-1] not in "/\\" and not is_ignored(path.name)
        if is_file and all(map(_is_entered, path.parts)):
            read = partial(_unzip, archive, entry)
            uploads.append(Upload(PurePosixPath(*path.parts), entry.file_size, read))
    tops = {u.path.parts[0] for u in uploads if not is_ignored(u.path.parts[0])}
    outer = 0 if own else 2 if len(tops) == 1 else 1  # One folder may wrap a class.
    uploads = [u for u in uploads if not any(map(is_ignored, u.path.parts[:outer]))]
    return [upload for upload in uploads if _is_code(upload) or not _is_hidden(upload)]


def read_work(uploads: Iterable[Upload]) -> Work:
    """The code and data among one student's files, and in zips of their own."""
    notes: list[str] = []
    listed, solutions = _without_exercises(list(_open_zips(uploads, notes, count(1))))
    hidden = list(filter(_is_hidden, listed))[:MOST_DATA_FILES]
    listed = [upload for upload in listed if not _is_hidden(upload)]
    if sum(map(_is_code, listed)) > MOST_FILES:
        return Work(
            {}, (f"There are more than {MOST_FILES:,} files, so none was read.",)
        )
    files: dict[str, dict[str, str]] = {}
    others, edited, texts = [], [], dict[str, str]()
    code_left, bytes_left = MOST_CODE, 4 * LARGEST_FILE_MB << 20
    for upload in sorted(listed, key=_natural_order):
        name = printable(str(upload.path))
        try:
            if not _is_code(upload):
                holds_code = _holds_code(upload)
                others.append(upload)
                if not holds_code:
                    continue
            if (bytes_left := bytes_left - min(upload.size, LARGEST_FILE_MB << 20)) < 0:
                raise ValueError(f"the files pass {4 * LARGEST_FILE_MB} MB in all")
            versions = read_code(name, contents := _contents(upload))
            cells = versions[name]
            size = sum(len(place) + len(code) for place, code in cells.items())
            if size > code_left:
                raise ValueError(f"the code passes {MOST_CODE:,} characters in all")
        except READ_ERRORS as error:
            notes.append(printable(f"{name} was not read: {error}."))
        else:
            files, code_left = files | versions, code_left - size
            texts |= text_cells(name, contents)
            edited += [name] if has_lost_runs(contents) else []
    for upload in hidden:
        with suppress(*READ_ERRORS):
            name = printable(str(upload.path))
            texts |= read_code(name, _contents(upload))[name]
    not_run = {p: found for p, t in texts.items() if (found := _DEFINED.findall(t))}
    unrun = [upload for upload in others if printable(str(upload.path)) not in files]
    documents = [upload for upload in unrun if _may_answer(upload, bool(files))]
    names = (printable(str(upload.path)) for upload in documents + solutions)
    data = _data(others, files)
    return Work(files, tuple(notes), data, tuple(names), not_run, tuple(edited))


def printable(text: str) -> str:
    """Text without the characters that would steer a terminal or break a file."""
    return re.sub(
        "[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text.replace("\r\n", "\n")
    )


def _is_entered(folder: str) -> bool:
    return folder not in _IGNORED and not _OF_TOOLS.fullmatch(folder)


def _is_hidden(upload: Upload) -> bool:
    return any(part.startswith(".") for part in upload.path.parent.parts)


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


def _suffix(upload: Upload) -> str:
    return upload.path.suffix.lower()


def _is_code(upload: Upload) -> bool:
    """By its name, to which a browser or an editor may have added `.txt` or `.json`."""
    name = re.sub(r"\.(txt|json)$", "", upload.path.name.lower())
    return PurePosixPath(name).suffix in _CODE


def _holds_code(upload: Upload) -> bool:
    """By its contents. ValueError if it may well, in a form that cannot be run."""
    if _suffix(upload) in _ARCHIVES and upload.path.stem[-4:].lower() not in _DATA:
        raise ValueError("the only archives that can be opened are zips")
    if upload.path.name in _TEXT_ENTRIES and re.search(rb"\bdef\b", _contents(upload)):
        raise ValueError("it is text that was typed into the site, and not a file")
    if _suffix(upload) not in _TEXT - {".md"} or upload.size > LARGEST_FILE_MB << 20:
        return False
    return bool(re.search(rb'(?m)^(def|class) \w+ *[(:]|"cell_type"', upload.read()))


def _may_answer(upload: Upload, beside_code: bool) -> bool:
    """Text beside code is taken for data or a read-me, unless it has a `def`."""
    if _suffix(upload) in _TEXT and beside_code:
        with suppress(*READ_ERRORS):
            return bool(re.search(rb"\bdef \w+ *\(", _contents(upload)))
    return bool(upload.size) and _suffix(upload) not in _DATA


def _data(uploads: list[Upload], files: dict[str, dict[str, str]]) -> dict[str, bytes]:
    """As many as the limits allow, and first those whose names are in the code."""
    code = "".join(text for cells in files.values() for text in cells.values())
    named = {upload for upload in uploads if upload.path.name in code}
    useful = [u for u in uploads if u in named or _suffix(u) in _DATA | _TEXT]
    useful.sort(key=lambda upload: (upload not in named, upload.size))
    data, bytes_left = {}, LARGEST_DATA_MB << 20
    for upload in useful[: MOST_DATA_FILES if files else 0]:
        if upload.size <= bytes_left:
            with suppress(*READ_ERRORS):  # Code that misses it will raise a doubt.
                data[printable(str(upload.path))] = upload.read()
                bytes_left -= upload.size
    return data


def _without_exercises(uploads: list[Upload]) -> tuple[list[Upload], list[Upload]]:
    """Leave out what an exercise's folder comes with; list its solutions apart."""
    paths = {upload.path for upload in uploads}
    folders = {p.parent for p in paths if p.name == "statement.md"}
    folders = {folder for folder in folders if folder / "checks.py" in paths}
    # A hand-out has a starter and no solution, so there that name is the student's.
    solutions = {f / "solution.py" for f in folders if f / "starter.py" not in paths}
    theirs = solutions | {f / n for f in folders for n in ("checks.py", "statement.md")}
    theirs |= {folder / "worked.md" for folder in folders}
    wrong = {folder / "wrong" for folder in folders}
    return (
        [u for u in uploads if u.path not in theirs and u.path.parent not in wrong],
        [u for u in uploads if u.path in solutions],
    )


def _open_zips(
    uploads: Iterable[Upload], notes: list[str], numbers: Iterator[int]
) -> Iterator[Upload]:
    for upload in uploads:
        if _suffix(upload) != ".zip":
            yield upload
            continue
        try:
            if next(numbers) > MOST_ZIPS:
                raise ValueError(f"only {MOST_ZIPS} zips are opened")
            # These names say nothing of who a student is, so any reading will do.
            archive = ZipFile(io.BytesIO(_contents(upload)))
            inside = from_zip(archive, "it", "cp437", own=True)
        except READ_ERRORS as error:
            notes.append(printable(f"{upload.path} was not read: {error}."))
        else:
            moved = (replace(one, path=upload.path / one.path) for one in inside)
            yield from _open_zips(moved, notes, numbers)


def _natural_order(upload: Upload) -> list[str]:
    """Puts `hw.py` before `hw-1.py`, and `hw-2.py` before `hw-10.py`."""
    stem = str(upload.path).removesuffix(upload.path.suffix).casefold()
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), str(upload.path)]
