"""A Sphinx extension that puts an exercise into a chapter.

The empty directive ``{exercise} ID`` is replaced before the page is parsed, so the
worked solution's cells are cells of the chapter, and run in its kernel.
``{marking} ID`` shows the marking schemes of its written questions, as a table.
"""

import inspect
import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

from nnmech.grading.exercise import Exercise, find_exercises, split_off_run
from nnmech.grading.starters import answer_cells

# The first alternative passes over a longer fence, inside which it is only an example.
_DIRECTIVE = re.compile(
    r"^````.*?^````|^```\{exercise\} +(\S+) *\n```$", re.MULTILINE | re.DOTALL
)
_FOLD = "worked-solution"
_ANSWER = "your-answer"
_LABEL = "exercise-"


def expand_exercises(text: str, solutions: bool = True) -> str:
    """A MyST page with each ``{exercise}`` written out as ordinary MyST."""

    def replace(found: re.Match[str]) -> str:
        return _write_out(_named(found[1]), solutions) if found[1] else found[0]

    return _DIRECTIVE.sub(replace, text)


def exercises_in(text: str) -> list[Exercise]:
    """Those that a MyST page shows."""
    return [_named(name) for name in _DIRECTIVE.findall(text) if name]


def worked_solution(exercise: Exercise) -> str:
    """The solution as a cell, and then `worked.md`."""
    code, _ = split_off_run(exercise.solution)
    return f"```{{code-cell}}\n{code}\n```\n\n{exercise.read('worked.md').strip()}"


def is_worked_solution(node: nodes.Element) -> bool:
    return _FOLD in node["classes"]


def answered_at(node: nodes.Element) -> Exercise | None:
    """The exercise, if `node` is the part of it that says where to write the answer."""
    if _ANSWER not in node["classes"]:
        return None
    (label,) = (name for name in node.parent["names"] if name.startswith(_LABEL))
    return _named(label.removeprefix(_LABEL))


def placed_exercises(env: BuildEnvironment) -> dict[Exercise, tuple[str, str]]:
    """The page and the anchor of each exercise that the book shows."""
    labels = env.domains.standard_domain.labels
    marked = {name: place for name, place in labels.items() if name.startswith(_LABEL)}
    return {
        exercise: place[:2]
        for exercise in (find_exercises() if marked else ())
        if (place := marked.get(f"{_LABEL}{exercise.id}".lower()))
    }


class Marking(SphinxDirective):
    """Each scheme must be a list, with one item for each point."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        try:
            exercise = _named(self.arguments[0])
            questions = exercise.questions
        except (ValueError, OSError) as error:
            raise self.error(str(error)) from error
        self.env.note_dependency(exercise.folder / "questions.md")
        rows = ["| Question | Points | One point each for |", "|---|---|---|"]
        for question in questions:
            items = re.split(r"(?m)^- ", question.scheme)[1:]
            if len(items) != question.points:
                raise self.error(
                    f"the scheme of {question.id} lists {len(items)} items for "
                    f"{question.points:g} points. Give each point a line `- item`"
                )
            text = "; ".join(" ".join(item.split()) for item in items)
            text = (text[:1].upper() + text[1:]).replace("|", r"\|")
            rows.append(f"| `{question.id}` | {question.points:g} | {text} |")
        table = [":::{table}", ":widths: 25 10 65", "", *rows, ":::"]
        return self.parse_text_to_nodes("\n".join(table))


def _named(name: str) -> Exercise:
    return find_exercises(ids=[name])[0]


def _write_out(exercise: Exercise, solutions: bool) -> str:
    task = [
        *(
            f"**Written question** (`{one.id}`, points: {one.points:g})\n\n{one.text}"
            for one in exercise.questions
        ),
        f"To work on your own computer, write your answer in `{exercise.id}.py`, and "
        "try it with "
        f"`nnmech check --exercise {exercise.id}`. The "
        "{doc}`guide for students </guides/students>` shows how to get that file.",
    ]
    parts = [
        f"({_LABEL}{exercise.id})=\n## Exercise: {exercise.title}",
        exercise.statement,
        "\n\n".join([f":::{{container}} {_ANSWER}", *task, ":::"]),
    ]
    for number, hint in enumerate(exercise.hints, start=1):
        title = f"Hint {number}" if len(exercise.hints) > 1 else "Hint"
        parts.append(f":::{{dropdown}} {title}\n{hint}\n:::")
    if solutions:
        parts.append(
            f":::{{dropdown}} Worked solution\n:class-container: {_FOLD}\n"
            "This is one way of several. The checks accept any that is right.\n:::"
        )
        parts.append(worked_solution(exercise))
    return "\n\n".join(parts)


def _expand(app: Sphinx, page: str, source: list[str]) -> None:
    try:
        for exercise in exercises_in(source[0]):
            folder = exercise.folder
            for file in "statement.md", "solution.py", "worked.md":
                app.env.note_dependency(folder / file)
            if (folder / "questions.md").exists():
                app.env.note_dependency(folder / "questions.md")
            app.env.note_dependency(inspect.getfile(answer_cells))
            app.env.note_dependency(inspect.getfile(Exercise))
        source[0] = expand_exercises(source[0], app.config.exercise_solutions)
    except (ValueError, OSError) as error:
        getLogger(__name__).warning(str(error), location=page)


def _with_new_questions(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> list[str]:
    """Sphinx cannot watch for a file that was not there when it read the page."""
    return [
        page
        for page, used in env.dependencies.items()
        for path in map(Path, used)
        if path.name == "statement.md"
        and (questions := path.with_name("questions.md")).exists()
        and questions not in map(Path, used)
    ]


def _fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Move the section's rest into the fold, where no cell can be written."""
    for fold in list(doctree.findall(nodes.container)):
        if _FOLD in fold.get("container_classes", ()):
            section = fold.parent
            rest = section.children[section.index(fold) + 1 :]
            for node in rest:
                # A label at the very end belongs to the next section.
                if not (node is rest[-1] and isinstance(node, nodes.target)):
                    section.remove(node)
                    fold.append(node)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("exercise_solutions", True, "env", bool)
    app.add_directive("marking", Marking)
    app.connect("env-get-outdated", _with_new_questions)
    app.connect("source-read", _expand)
    app.connect("doctree-read", _fold_solutions)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
