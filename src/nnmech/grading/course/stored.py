"""What a folder of marks remembers between runs, in `results` and `state.json`."""

import json
import os
import re
import secrets
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath

from nnmech.files import write_atomically
from nnmech.grading.exercise import Exercise
from nnmech.grading.listing import READ_ERRORS, Upload
from nnmech.grading.results import Report
from nnmech.grading.uploads import LARGEST_FILE_MB, Work
from nnmech.locations import PACKAGE

#: By question, the different texts that a student gave.
Answers = Mapping[str, Sequence[str]]
_CACHES = {"__pycache__", ".pytest_cache", ".git", ".DS_Store", "_project"}


@dataclass(frozen=True)
class HandIn:
    """Whose work a result is for, and what the result depends on."""

    name: str
    label: str = ""
    site: str = ""
    id: str = ""
    attachment: int = 0
    late: str | None = None
    origin: str = ""  #: A digest of the path of the folder or zip that it came in.
    #: Stands for the files as they were handed in, and under its id for each answer.
    versions: Mapping[str, str] = field(default_factory=dict)
    exercises: Sequence[str] = ()
    #: A digest of the exercises and the software. Version 0.1.0 recorded none.
    checks: str = ""
    digest: str = ""  #: Of all that the result depends on.
    #: The versions of the work that this one followed, and their origins.
    replaced: Sequence[str] = ()
    attempt: str = ""  #: Sorts by time, as far as the site tells attempts apart.
    download: str = ""  #: Stands for those that it came with, wherever they are kept.
    unsure: str = ""  #: Why this may not be one person, or may have a second row.
    #: By exercise, the points of work that this one followed.
    earned_before: Mapping[str, float] = field(default_factory=dict)
    runs: str = ""  #: Stands for the code and its data, without reports and the like.
    on_time: str = ""  #: The same, for what had been handed in by the deadline.
    #: By path, a digest of each file outside the exercises that the checks read.
    reads: Mapping[str, str] = field(default_factory=dict)
    submitted: str = ""  #: When, by Moodle's worksheet.
    submitted_before: str = ""  #: The same, for the work that this one followed.

    @property
    def lateness(self) -> str:
        """What the site says, unless all that is run was there on time."""
        return "" if self.runs and self.runs == self.on_time else self.late or ""

    def is_older_than(self, other: "HandIn") -> bool:
        """Whether `other` came in another download, and has taken this work's place."""
        if self.origin == other.origin:
            return False
        if self.attachment and other.attachment not in (0, self.attachment):
            return self.attachment < other.attachment
        if self.site == "Blackboard" and self.attempt != other.attempt:
            return self.attempt < other.attempt
        return self.version() in other.replaced

    def version(self, item: str = "") -> str:
        """Stands for what a mark by hand for `item` is about."""
        return self.versions.get(item) or self.versions.get("", "v0")


def digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()


def version_of(*values: object) -> str:
    """A short digest, with a letter first so that no spreadsheet sees a number."""
    return f"v{digest(*values)[:8]}"


def version_of_files(uploads: Iterable[Upload]) -> str:
    contents, bytes_left = [], 4 * LARGEST_FILE_MB << 20
    for upload in sorted(uploads, key=lambda upload: (upload.size, upload.path)):
        content = str(upload.size)
        if upload.size <= min(bytes_left, LARGEST_FILE_MB << 20):
            bytes_left -= upload.size
            with suppress(*READ_ERRORS):
                content = sha256(upload.read()).hexdigest()
        contents.append(content)
    return version_of(sorted(contents))


def version_of_code(work: Work) -> str:
    """The same for the same code and data under other names. Empty without code."""
    code = work.code
    used = {
        content
        for name, content in work.data.items()
        if re.search(rf"[\"'/]{re.escape(PurePosixPath(name).stem)}\b", code)
    }
    files = sorted({tuple(cells.values()) for cells in work.files.values()})
    return version_of(files, sorted(used), work.notes) if files else ""


def digest_of_file(path: str | Path) -> str:
    """Empty if it cannot be read."""
    with suppress(OSError), Path(path).open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return ""


def checks_digest(exercises: Sequence[Exercise], out: Path) -> str:
    """Changes with Python, the installed packages, this library and the exercises."""
    # The first place is the script's or the working folder, where no student looks.
    places = map(Path, sys.path if sys.flags.safe_path else sys.path[1:])
    installed = {
        (entry.name, entry.is_file() and entry.stat().st_size)
        for place in places
        if place.is_dir()
        for entry in os.scandir(place)
        if entry.name not in _CACHES
    }
    folders = [PACKAGE, *sorted(exercise.folder for exercise in exercises)]
    contents = [sorted(_contents(folder, out.resolve())) for folder in folders]
    return digest(sys.version, sorted(installed), contents)


def _contents(top: Path, out: Path) -> Iterator[tuple[str, str]]:
    for folder, folders, files in os.walk(top, followlinks=True):
        folders[:] = [f for f in folders if f not in _CACHES and Path(folder, f) != out]
        for path in (Path(folder, name) for name in files if name not in _CACHES):
            if path.is_file():
                yield path.relative_to(top).as_posix(), digest_of_file(path)


class MarksFolder:
    """Holds a few lines on each student, and reads their results only when asked."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.hand_ins: dict[str, HandIn] = {}
        self.stems: dict[str, str] = {}  #: Of each student's result and page.
        self.unreadable: list[Path] = []
        for path in sorted((out / "results").glob("[!.]*.json")):
            try:
                hand_in = _read(path)[0]
            except (ValueError, KeyError, TypeError):
                self.unreadable.append(path)
                continue
            name = hand_in.name
            if name not in self.stems or path.stem in possible_stems(name):
                self.hand_ins[name], self.stems[name] = hand_in, path.stem

        self.late_penalty = 0.0  #: In per cent.
        #: By gradebook column and row, the grades that earlier runs wrote there.
        self.entered: dict[str, dict[str, list[float]]] = {}
        try:
            data = json.loads((out / "state.json").read_bytes())
            self.late_penalty, self.entered = data["late_penalty"], data["entered"]
        except FileNotFoundError:
            pass
        except (ValueError, KeyError, TypeError):
            raise ValueError(
                f"{out / 'state.json'} is damaged, or is not nnmech's. Move it away, "
                "and give any --late-penalty again"
            ) from None

    def choose_seed(self) -> int:
        """The seed of an earlier run, or else one that no student can guess."""
        path = self.out / "seed.txt"
        try:
            return int(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return secrets.randbelow(10**9)
        except ValueError:
            raise ValueError(f"{path} must hold a whole number; give --seed") from None

    def name_files(self, names: Iterable[str]) -> None:
        """Choose the stem of each student who has none."""
        names_in_use = {*self.stems, *names}
        alike = Counter(possible_stems(name)[0].casefold() for name in names_in_use)
        for name in names_in_use:
            short, unique = possible_stems(name)
            reserved = re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", short, re.I)
            crowded = reserved or alike[short.casefold()] > 1
            self.stems.setdefault(name, unique if crowded else short)

    def read(self, name: str) -> tuple[Report, Answers]:
        return _read(self._file(name))[1:]

    def write(self, hand_in: HandIn, report: Report, answers: Answers) -> None:
        data = {"student": hand_in.name, "hand_in": asdict(hand_in), "answers": answers}
        write_atomically(self._file(hand_in.name), json.dumps(data | report.as_data()))
        self.hand_ins[hand_in.name] = hand_in

    def forget(self, name: str) -> None:
        self._file(name).unlink()
        del self.hand_ins[name], self.stems[name]

    def save(self) -> None:
        if self.late_penalty or self.entered or (self.out / "state.json").exists():
            data = {"late_penalty": self.late_penalty, "entered": self.entered}
            write_atomically(self.out / "state.json", json.dumps(data))

    def _file(self, name: str) -> Path:
        return self.out / "results" / f"{self.stems[name]}.json"


def possible_stems(name: str) -> tuple[str, str]:
    """A harmless file name for a student, and one that is also unique on any system."""
    stem = re.sub(r"[^\w-]+", "_", name).strip("_-")[:50]
    return stem, f"{stem}_{sha256(name.encode()).hexdigest()[:8]}"


def _read(path: Path) -> tuple[HandIn, Report, Answers]:
    data = json.loads(path.read_bytes())
    report = Report.from_data(data)
    if "hand_in" in data:
        return HandIn(**data["hand_in"]), report, data["answers"]
    if data["status"] == "unreadable file":  # Version 0.1.0 had its doubts as notes.
        report = replace(report, notes=(), doubts=report.notes)
    exercises = [exercise.id for exercise in report.exercises]
    return HandIn(data["student"], data["student"], exercises=exercises), report, {}
