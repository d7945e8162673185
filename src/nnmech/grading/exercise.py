"""An exercise's folder, and the starter that is made from its solution."""

import ast
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from nnmech.grading.questions import COMMENT, Question, read_questions
from nnmech.locations import project_folder

_SECRET = re.compile(
    r"^( *)# BEGIN SOLUTION *\n(.*?)^ *# END SOLUTION *$\n?", re.MULTILINE | re.DOTALL
)
_MARKER = re.compile(r"#\s*(BEGIN|END)\s*SOLUTION", re.IGNORECASE)
_INVITATION = "replace this line with your answer"
_BLANK = f'raise NotImplementedError("{_INVITATION}")'
_MAIN_BLOCK = re.compile(
    r"^if __name__ == .__main__.:.*\n((?:[ \t#].*\n?|\n)*)\Z", re.MULTILINE
)
_BOOK = project_folder() / "exercises"

HIDDEN_CHECKS = "hidden_checks.py"
#: The folder of files that `nnmech start` puts beside the starter.
GIVEN = "given"
#: What a hand-out knows of itself, and of the exercise that it was made from.
MANIFEST = "handout.json"


@dataclass(frozen=True)
class WrongAnswer:
    """A typical mistake, from the folder `wrong`."""

    name: str
    code: str  #: The solution, followed by the definitions that replace some of it.
    hint: str  #: Words that its feedback must contain.


@dataclass(frozen=True)
class Exercise:
    """One folder. A hand-out has `starter.py` in place of `solution.py`."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def checks(self) -> Path:
        return self.folder / "checks.py"

    @property
    def check_files(self) -> list[Path]:
        """`checks.py`, and then the checks that are kept out of a hand-out."""
        hidden = self.folder / HIDDEN_CHECKS
        return [self.checks, hidden] if hidden.exists() else [self.checks]

    @property
    def given(self) -> dict[str, Path]:
        """The files for the student's own code, by their path from the starter."""
        folder = self.folder / GIVEN
        inside = {path.relative_to(folder): path for path in sorted(folder.rglob("*"))}
        return {
            name.as_posix(): path
            for name, path in inside.items()
            if path.is_file()
            and not any(part[0] == "." or part == "__pycache__" for part in name.parts)
        }

    def given_beside(self, scripts: Collection[str]) -> dict[str, bytes]:
        """The given files in each folder of `scripts`, unless they are among them."""
        placed = {
            str(folder / name): path
            for name, path in self.given.items()
            for folder in {PurePosixPath(script).parent for script in scripts}
        }
        return {n: path.read_bytes() for n, path in placed.items() if n not in scripts}

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """Empty unless this is a hand-out, and even then it may be."""
        exists = (self.folder / MANIFEST).exists()
        return dict(json.loads(self.read(MANIFEST))) if exists else {}

    @property
    def in_the_book(self) -> bool:
        return self.folder.parent == _BOOK.resolve()

    @property
    def has_solution(self) -> bool:
        return (self.folder / "solution.py").exists()

    @property
    def title(self) -> str:
        return self._sections[0]

    @property
    def statement(self) -> str:
        return self._sections[1]

    @property
    def hints(self) -> list[str]:
        return self._sections[2:]

    @property
    def solution(self) -> str:
        """The solution's code, without its markers."""
        return _SECRET.sub(lambda secret: secret[2], self.read("solution.py"))

    @cached_property
    def skeleton(self) -> str:
        """The solution's code, with a blank in place of each marked part."""
        if not self.has_solution:
            return self.read("starter.py")
        text = self.read("solution.py")
        skeleton, count = _SECRET.subn(rf"\1{_BLANK}\n", text)
        if len(_MARKER.findall(text)) != 2 * count:
            raise ValueError(
                f"{self.folder / 'solution.py'}: each `# BEGIN SOLUTION` needs its "
                "`# END SOLUTION`, spelt so and on a line of its own"
            )
        # Outside a function, a blank that raises would stop the starter from loading.
        lines, tree = skeleton.split("\n"), self._parse(skeleton)
        bodies = (n.body for n in ast.walk(tree) if isinstance(n, ast.ClassDef))
        for node in chain(tree.body, *bodies):
            line = node.lineno - 1
            if isinstance(node, ast.Raise):
                lines[line] = lines[line].replace(_BLANK, f'"{_INVITATION}"')
        return "\n".join(lines)

    @property
    def starter(self) -> str:
        """The file that a student begins with."""
        own = "" if self.has_solution or self.in_the_book else " --from FOLDER"
        header = [
            self.title,
            "",
            *self.statement.splitlines(),
            "",
            f"Check your answer with: nnmech check --exercise {self.id}{own}",
        ]
        comment = "\n".join(f"# {line}".rstrip() for line in header)
        blanks = "".join(f"\n\n{question.blank}" for question in self.questions)
        return f"{comment}\n\n{self.skeleton}{blanks}"

    @cached_property
    def functions(self) -> dict[str, str]:
        """The functions and classes to be written, by name, as the starter has them."""
        names = {
            node.name: code
            for node in self._parse(self.skeleton).body
            if isinstance(node, ast.FunctionDef | ast.ClassDef)
            and _sign_of_a_blank(node) in (code := ast.unparse(node))
        }
        if not names:
            raise ValueError(
                f"{self.folder} asks for nothing: put `# BEGIN SOLUTION` and "
                "`# END SOLUTION` round the body of a function or method in solution.py"
            )
        return names

    @cached_property
    def questions(self) -> list[Question]:
        """Those that are answered in words, and marked by hand."""
        path = self.folder / "questions.md"
        if not path.exists():
            return []
        return read_questions(path.read_text(encoding="utf-8-sig"), path)

    @property
    def beyond_the_checks(self) -> str:
        """Tells a student of any points that their own check cannot count."""
        others = {
            "checks that only your instructor has": self.manifest.get("hidden_points"),
            "written answers": sum(question.points for question in self.questions),
        }
        listed = [f"{points:g} for {what}" for what, points in others.items() if points]
        if not listed:
            return ""
        return (
            f"This is not your whole mark. {self.id} has further points: "
            f"{', and '.join(listed)}."
        )

    @property
    def wrong_answers(self) -> list[WrongAnswer]:
        answers = []
        for path in sorted(self.folder.glob("wrong/*.py")):
            code = self.read(f"wrong/{path.name}")
            hint = " ".join((ast.get_docstring(self._parse(code)) or "").split())
            answers.append(WrongAnswer(path.stem, f"{self.solution}\n\n{code}", hint))
        return answers

    def read(self, name: str) -> str:
        """A file's text. The comments in Markdown are for the instructor alone."""
        text = (self.folder / name).read_text(encoding="utf-8-sig")
        return COMMENT.sub("", text) if name.endswith(".md") else text

    def _parse(self, code: str) -> ast.Module:
        try:
            return ast.parse(code)
        except SyntaxError as error:
            line = (error.text or "").strip()
            raise ValueError(f"{self.folder}: {error.msg} in `{line}`") from None

    @cached_property
    def _sections(self) -> list[str]:
        title, _, rest = self.read("statement.md").strip().partition("\n")
        if not title.startswith("# "):
            raise ValueError(
                f"{self.folder / 'statement.md'} must begin with `# Title`"
            )
        parts = re.split(r"^## Hint\b.*$", rest, flags=re.MULTILINE)
        return [part.strip() for part in (title[2:], *parts)]


def _sign_of_a_blank(node: ast.stmt) -> str:
    # A base class that is given to the student may raise NotImplementedError too.
    is_class = isinstance(node, ast.ClassDef)
    return _INVITATION if is_class else "raise NotImplementedError"


def split_off_run(code: str) -> tuple[str, str]:
    """The code before a final `if __name__ == "__main__":`, and that block's body."""
    if block := _MAIN_BLOCK.search(code):
        return code[: block.start()].strip(), block[1].strip("\n")
    return code.strip(), ""


class Handout(NamedTuple):
    """The students' copy of an exercise."""

    files: dict[str, bytes]  #: By their path in its folder.
    possible: float  #: Without the hidden checks.


def find_exercises(
    folder: Path | None = None, ids: Sequence[str] = ()
) -> list[Exercise]:
    """The exercises in `folder`, or the book's; only those in `ids` if it names any."""
    folder = (folder or _BOOK).resolve()
    statements = [*folder.glob("statement.md")] or folder.glob("*/statement.md")
    found = {path.parent.name: Exercise(path.parent) for path in sorted(statements)}
    if not found:
        raise ValueError(
            f"{folder} holds no exercise: no folder there has statement.md"
        )
    for name in ids:
        if name not in found:
            choices = get_close_matches(name, found, n=1) or found
            raise ValueError(f"there is no exercise {name!r}; try {', '.join(choices)}")
    return [found[name] for name in dict.fromkeys(ids or found)]
