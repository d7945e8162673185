"""Written questions, which a student answers in a text and an instructor marks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

_HEADING = re.compile(r"## (\w+) \((\d+(?:\.\d+)?) points?\)\s*")
_BLANK = "Replace this line with your answer."
_STRING = (
    r"""[rRfFuU]?(?:"{3}(?:\\[\s\S]|[^\\])*?"{3}|"(?:\\[\s\S]|[^\\"\n])*+"|"""
    r"""'{3}(?:\\[\s\S]|[^\\])*?'{3}|'(?:\\[\s\S]|[^\\'\n])*+')"""
)


@dataclass(frozen=True)
class Question:
    """One section of an exercise's `questions.md`."""

    id: str  #: Also the variable that holds the student's answer.
    points: float
    text: str

    @property
    def blank(self) -> str:
        """The question and the place for its answer, as the starter has them."""
        lines = [f"Written question, {self.points:g} points", *self.text.splitlines()]
        comment = "\n".join(f"# {line}".rstrip() for line in lines)
        return f'{comment}\n{self.id} = r"""\n{_BLANK}\n"""\n'

    def answers_in(self, files: Mapping[str, Mapping[str, str]]) -> list[str]:
        """The different answers in a student's code, which is not run."""
        assignment = re.compile(
            rf"^[ \t]*{self.id}\s*(?::\s*str\s*)?\+?=\s*"
            rf"(\((?:\s*{_STRING})+|(?:(?:[ \t]|\\\r?\n)*{_STRING})+)",
            re.MULTILINE,
        )
        found = (
            _as_typed(literals).replace(_BLANK, "").strip()
            for cells in files.values()
            for code in cells.values()
            for literals in assignment.findall(code)
        )
        return list(dict.fromkeys(filter(None, found)))


def read_questions(text: str, source: Path) -> list[Question]:
    """The questions, each under a heading such as `## why_tanh (2 points)`."""
    questions = []
    for section in filter(str.strip, re.split(r"^(?=## )", text, flags=re.MULTILINE)):
        heading, _, body = section.partition("\n")
        found = _HEADING.fullmatch(heading)
        if not found or not found[1].isidentifier():
            raise ValueError(
                f"{source}: write `{heading}` like `## why_tanh (2 points)`"
            )
        questions.append(Question(found[1], float(found[2]), body.strip()))
    return questions


def _as_typed(literals: str) -> str:
    """The text of adjacent strings. Backslashes stay, since they may be LaTeX."""
    parts = (part.lstrip("rRfFuU") for part in re.findall(_STRING, literals))
    return "".join(p[3:-3] if p[:3] == 3 * p[0] else p[1:-1] for p in parts)
