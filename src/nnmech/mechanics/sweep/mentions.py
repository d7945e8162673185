"""The words and modules that a command, a script or an input file mentions."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_NUMBERS = re.compile(rb"^[-+.,\dEe \t\r]*\n", re.MULTILINE)
_QUOTED = re.compile(r"""(?<=["'=])[^"'=\r\n]+""")
_WORD = re.compile(r"""[^\s"'=,;<>()\[\]{}|&$%]+""")
#: Between the pieces of a path, in `join("a", "b")` or `HERE / "a" / "b"`.
_JOINT = re.compile(r"""["']\s*[,/]\s*["']""")
#: What follows a computed folder, which is most often the script's own: as a word,
#: and up to a quotation mark.
_TAIL = re.compile(
    rf"""(?:\$\w+|[)}}]|\+ *)["']?/(?=({_WORD.pattern}))(?=([^"'\n$]*))"""
)
_APPENDED = re.compile(r">> *[^\s;&|]+")
_IMPORT = re.compile(r"\b(?:from +([\w.]+) +)?import +(\([^)]*|(?:\\\s+|[^;\n])*)")
_RUN = re.compile(r"\s-\w*m\s+(\w[\w.]*)")
#: Such Python, like a shell script, finds files in the folders that it names.
_ROAMS = re.compile(r"\bsys\.path\b|\bchdir\(")
_SEARCH_PATH = re.compile(r"PATH=\S+")
_VARIABLE = re.compile(r"(?<=\$)\w+")


class Mentions(NamedTuple):
    words: set[str]
    modules: set[str]  #: The files that it may import.
    script: bool  #: Whether a word may name a program.
    roams: bool  #: Whether it may look for files in a folder that a word names.


@lru_cache
def in_file(name: str, state: object) -> Mentions:
    """Nothing, unless it is text."""
    with suppress(OSError), Path(name).open("rb") as file:
        if b"\0" not in (start := file.read(1024)):
            text = _NUMBERS.sub(b"", start + file.read()).decode(errors="replace")
            script = start.startswith(b"#!") or name.endswith((".sh", ".bat", ".cmd"))
            python = script or name.endswith(".py")
            roams = script or (python and bool(_ROAMS.search(text)))
            roams |= python and "__file__" in text and not in_package(name)
            # The system's scripts name folders all over the disk.
            roams &= str(Path(name).parent) not in os.get_exec_path()
            modules = imports_in(text if python else "")
            return Mentions(words_in(text), modules, script, roams)
    return Mentions(set(), set(), False, False)


def in_package(name: str) -> bool:
    return name.endswith(".py") and Path(name).with_name("__init__.py").exists()


def words_in(text: str) -> set[str]:
    text = _APPENDED.sub("", text)  # A shell's log.
    text = _SEARCH_PATH.sub(lambda path: path[0].replace(os.pathsep, '" "'), text)
    if "$" in text:
        text += "\n" + os.path.expandvars(text)
    found = [pattern.findall(text) for pattern in (_WORD, _QUOTED, _VARIABLE)]
    found += _TAIL.findall(text)
    found.append(_QUOTED.findall(_JOINT.sub("/", text)))
    return {word.strip() for words in found for word in words} - {""}


def imports_in(script: str) -> set[str]:
    """The files that a Python script, or `python -m`, may import."""
    modules = {
        module.strip(".").replace(".", "/")
        for package, names in _IMPORT.findall(script)
        for name in re.findall(r"[\w.*]+", names)
        for module in (package, f"{package}.{name}")
    }
    for run in _RUN.findall(script):
        modules |= {run.replace(".", "/") + end for end in ("", "/__main__")}
    modules |= {above.as_posix() for m in modules for above in Path(m).parents}
    return {m + end for m in modules - {""} for end in (".py", "/__init__.py")}
