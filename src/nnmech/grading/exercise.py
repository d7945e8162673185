"""An exercise's folder, and the starter that is made from its solution."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from nnmech.grading.questions import Question, read_questions
from nnmech.locations import project_folder

_SECRET = re.compile(
    r"^( *)# BEGIN SOLUTION *\n(.*?)^ *# END SOLUTION *$\n?", re.MULTILINE | re.DOTALL
)
_MARKER = re.compile(r"#\s*(BEGIN|END)\s*SOLUTION", re.IGNORECASE)
_BLANK = 'raise NotImplementedError("replace this line with your answer")'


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
        return skeleton

    @property
    def starter(self) -> str:
        """The file that a student begins with."""
        own = "" if self.has_solution else " --from FOLDER"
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
        """The functions that the student writes, by name, as the starter has them."""
        names = {
            node.name: ast.unparse(node)
            for node in self._parse(self.skeleton).body
            if isinstance(node, ast.FunctionDef)
            and "raise NotImplementedError" in ast.unparse(node)
        }
        if not names:
            raise ValueError(
                f"{self.folder} asks for nothing: put `# BEGIN SOLUTION` and "
                "`# END SOLUTION` round the body of a function in solution.py"
            )
        return names

    @cached_property
    def questions(self) -> list[Question]:
        """Those that are answered in words, and marked by hand."""
        path = self.folder / "questions.md"
        return read_questions(self.read(path.name), path) if path.exists() else []

    @property
    def wrong_answers(self) -> list[WrongAnswer]:
        answers = []
        for path in sorted(self.folder.glob("wrong/*.py")):
            code = self.read(f"wrong/{path.name}")
            hint = " ".join((ast.get_docstring(self._parse(code)) or "").split())
            answers.append(WrongAnswer(path.stem, f"{self.solution}\n\n{code}", hint))
        return answers

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8-sig")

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


def find_exercises(
    folder: Path | None = None, ids: Sequence[str] = ()
) -> list[Exercise]:
    """The exercises in `folder`, or the book's; only those in `ids` if it names any."""
    folder = (folder or project_folder() / "exercises").resolve()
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


def write_starters(exercises: Sequence[Exercise], folder: Path) -> dict[Path, bool]:
    """Write each starter unless its file exists, and say which were written."""
    starters = {folder / f"{one.id}.py": one.starter for one in exercises}
    folder.mkdir(parents=True, exist_ok=True)
    written = dict.fromkeys(starters, True)
    for path, starter in starters.items():
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(starter)
        except FileExistsError:
            written[path] = False
    return written
