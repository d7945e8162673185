"""What the names in a download from Canvas, Moodle or Blackboard say."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import PurePosixPath
from unicodedata import normalize

from nnmech.copies import BY_CANVAS

_MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"
)
_BLACKBOARD = re.compile(
    r"(?P<id>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_CANVAS_FILE = r"_(?:(?P<number>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<file>.+)"
_CANVAS = re.compile(rf"(?P<late>_LATE)?_(?P<id>[1-9]\d*){_CANVAS_FILE}")
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<id>[^_]+){_CANVAS_FILE}")
_AGAIN = re.compile(f"{BY_CANVAS}$")
_COURSEWORK = re.compile(
    r"(hw|homework|assignment|ex|exercise|lab|project|problem|ps|pset|sheet|task|week"
    r"|quiz|exam|solution|answer|submission|main|helper|util)s?[\d _-]*",
    re.IGNORECASE,
)
ANONYMOUS = "anon "
RECEIPT = "receipt.txt"  #: Blackboard's own record of an attempt.


@dataclass(frozen=True)
class Label:
    """Whose a file or folder is."""

    site: str
    name: str
    id: str
    file: str  #: As the student named it.
    attempt: str = ""  #: Sorts by time, as far as the site tells attempts apart.
    number: int = 0  #: Canvas's for the file, which rises with time.


@cache
def words(name: str) -> tuple[str, ...]:
    """The same for `Doe, Jane` and `jane_doe`."""
    return tuple(sorted(re.findall(r"[^\W_]+", normalize("NFC", name).casefold())))


def identity(site: str, id: str, name: str) -> tuple[object, ...]:
    """Equal for one student's work. A Moodle group can have a participant's number."""
    return site, id or name, words(name) if site == "Moodle" else ()


def is_coursework(name: str) -> bool:
    """Whether a file is named after the work, as `hw2` is, and not after a person."""
    return bool(_COURSEWORK.fullmatch(name))


def has_words_of(name: str, label: str) -> bool:
    """Whether a label that keeps its spaces, as Moodle's does, holds all of a name."""
    parts = _plain_words(name)
    return bool(parts) and set(parts) <= set(_plain_words(label))


def is_named_in(name: str, label: str) -> bool:
    """Whether a site's label, which drops spaces and accents, holds all of a name."""
    parts, letters = _plain_words(name), "".join(_plain_words(label))
    return bool(parts) and all(part in letters for part in parts)


@cache
def _plain_words(name: str) -> list[str]:
    plain = re.sub("[\u0300-\u036f]", "", normalize("NFD", name.casefold()))
    return re.findall(r"[^\W_]+", plain)


def first_name_of(path: PurePosixPath, site: str) -> PurePosixPath:
    """A file's name before Canvas renamed it as a later upload."""
    found = site == "Canvas" and _AGAIN.search(path.stem, 1)
    return path.with_name(path.stem[: found.start()] + path.suffix) if found else path


def read_labels(
    files: Collection[str], folders: Iterable[str], people: Mapping[str, str]
) -> tuple[dict[str, Label], set[str]]:
    """The labels of the entries that a site named, and the files that Canvas may have.

    `people` gives the names of those whose Canvas numbers are known.
    """
    labels = {
        entry: Label("Moodle", found["name"], found["id"] or "", found["file"])
        for entry in (*files, *folders)
        if (found := _MOODLE.fullmatch(entry))
    }
    labels |= _blackboard(file for file in files if file not in labels)
    canvas, unsure = _canvas([file for file in files if file not in labels], people)
    return labels | canvas, unsure


def _blackboard(files: Iterable[str]) -> dict[str, Label]:
    found = {file: match for file in files if (match := _BLACKBOARD.fullmatch(file))}
    # The assignment's title and the login may both hold underscores.
    parts = (match["id"].split("_")[:-1] for match in found.values())
    shared = takewhile(lambda alike: len(set(alike)) == 1, zip(*parts, strict=False))
    title = sum(len(alike[0]) + 1 for alike in shared)
    return {
        file: Label(
            "Blackboard", m["id"][title:], m["id"], m["file"] or RECEIPT, m["time"]
        )
        for file, m in found.items()
    }


def _canvas(
    files: Collection[str], people: Mapping[str, str]
) -> tuple[dict[str, Label], set[str]]:
    """Many names have two numbers in them, so the class is judged as a whole."""
    readings = {file: found for file in files if (found := _readings(file))}
    ids, names = _pairings(found[0] for found in readings.values())

    def is_known(label: Label) -> bool:
        return is_named_in(people.get(label.id, ""), label.name)

    def choose(first: Label, second: Label | None = None, *_: Label) -> Label:
        """`team_1_101_900_a.py` is from user 101, but `ann_101_900_1_a.py` too."""
        if second is None or is_known(first):
            return first
        shared = len(ids[first.name]) > 1 or len(names[first.id]) > 1
        common = first.name in ("team", "group") or is_coursework(first.name)
        numbered = len(first.id) < 3 and (shared or common)
        listed = second.id in people and first.id not in people
        return second if numbered or listed else first

    chosen = {file: choose(*found) for file, found in readings.items()}
    _, owners = _pairings(chosen.values())
    attached, by_name = defaultdict(set), defaultdict[str, dict[str, Label]](dict)
    for file, label in chosen.items():
        attached[label.number].add(label.file)
        by_name[label.name][file] = label

    def is_possible(label: Label) -> bool:
        """A user has one name, and so has a file, though a group's members share it."""
        return len(owners[label.id]) == 1 and (
            not label.number or len(attached[label.number]) == 1
        )

    possible = [
        own
        for own in by_name.values()
        if all(is_known(label) or is_possible(label) for label in own.values())
    ]
    ordinary = [
        label
        for own in possible
        for label in own.values()
        if _has_canvas_numbers(label) and not is_coursework(label.name)
    ]
    labels: dict[str, Label] = {}
    unsure: set[str] = set()
    for own in possible:
        first, *_ = listed = list(own.values())
        # Canvas counts all uploads together, so those of one class have like numbers.
        among_others = all(map(_has_canvas_numbers, listed)) and any(
            other.name != first.name
            and (
                not is_coursework(first.name)
                or other.number / 2 <= first.number <= other.number * 2
            )
            for other in ordinary
        )
        marked = any(label.attempt or not label.number for label in listed)
        if any(map(is_known, listed)) or marked or among_others:
            labels |= own
        elif is_coursework(first.name) and len(first.id) < 3:
            continue
        elif _is_one_persons(listed):
            labels |= own
        elif not is_coursework(first.name):
            unsure |= own.keys()
    return labels, unsure


def _has_canvas_numbers(label: Label) -> bool:
    """Unlike `statics_1_2024001_ann`: so early a user, and so late an upload."""
    return len(label.id) >= 3 or label.number < 100_000


def _readings(file: str) -> list[Label]:
    if found := _ANONYMOUS.fullmatch(file):
        matches = [(ANONYMOUS + found["id"], found)]
    else:
        matches = [
            (file[: gap.start()], found)
            for gap in re.finditer("_", file)
            if (found := _CANVAS.fullmatch(file, gap.start()))
            and not file[: gap.start()].endswith("_LATE")
        ]
    return [
        Label(
            "Canvas",
            name or m["id"],
            m["id"],
            m["file"],
            "late" if m["late"] else "",
            int(m["number"] or 0),
        )
        for name, m in matches
    ]


def _pairings(
    labels: Iterable[Label],
) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    ids, names = defaultdict(set), defaultdict(set)
    for label in labels:
        ids[label.name].add(label.id)
        names[label.id].add(label.name)
    return ids, names


def _is_one_persons(labels: list[Label]) -> bool:
    """Whether files that all start alike are not a class's, named after one pattern."""
    if len(labels) == len({label.id for label in labels}):
        return True
    paths = {PurePosixPath(label.file) for label in labels}
    originals = {first_name_of(path, "Canvas") for path in paths}
    return len(paths) == len(labels) and (
        len(originals) < len(paths)
        or any(is_coursework(path.stem) for path in originals)
    )
