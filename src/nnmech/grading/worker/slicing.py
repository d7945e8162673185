"""Which statements of a file an answer depends on. No others are run.

A notebook is mostly experiments, plots and full-size training runs. Leaving those out
makes a check quick, and independent of whatever goes wrong in them.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nnmech.grading.worker.script import Statement

_MAIN = "__name__ == '__main__'"
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass
class _Names:
    binds: set[str]  #: Given a value by the statement itself.
    reads: set[str]  #: Mentioned anywhere in it, inside its functions too.
    declares: set[str]  #: Declared `global` by its functions.


class Script:
    """The statements of one file, with the global names that each one touches."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements: list[Statement] = []
        self._under_main: set[int] = set()  # Those under `if __name__ == "__main__":`.
        for statement in statements:
            node = statement.node
            if isinstance(node, ast.If) and ast.unparse(node.test) == _MAIN:
                for inner in node.body:
                    self._under_main.add(len(self.statements))
                    self.statements.append(
                        Statement(statement.place, inner.lineno, inner)
                    )
            else:
                self.statements.append(statement)
        self._names = [_names(statement) for statement in self.statements]
        # The main block counts only for a name that nothing else defines.
        outside = (n for i, n in enumerate(self._names) if i not in self._under_main)
        self._bound_outside_main: set[str] = set().union(
            *(names.binds for names in outside)
        )
        for number in self._under_main:
            self._names[number].binds -= self._bound_outside_main

    def definition(self, name: str, blank: str) -> tuple[int, Statement] | None:
        """The last statement to define `name`, ranked by how much it is an answer.

        The starter's `blank` ranks 0, an import or a variable 1, and a function 2.
        """
        found = None
        for statement, names in zip(self.statements, self._names, strict=True):
            if name in names.binds:
                rank = _rank(statement, blank)
                if rank != 1 or found is None or found[0] < 2:
                    found = rank, statement
        return found

    @property
    def names(self) -> set[str]:
        """Everything that the file defines."""
        return set().union(*(names.binds for names in self._names))

    @property
    def mentions(self) -> set[str]:
        """Every word that could name something in another of the student's files."""
        nodes = (n for s in self.statements if s.node for n in ast.walk(s.node))
        fields = ("id", "attr", "name")
        return {getattr(node, field, "") for node in nodes for field in fields}

    def needed_for(self, wanted: Iterable[str]) -> list[Statement]:
        """The statements that define `wanted` or may change what they use, in order."""
        needed, chosen = {*wanted, "*"}, set[int]()
        while (
            more := {i for i, e in enumerate(self._all_effects) if e & needed} - chosen
        ):
            chosen |= more
            needed = needed.union(*(self._names[i].reads for i in more))
        return [self.statements[i] for i in sorted(chosen)]

    @cached_property
    def _all_effects(self) -> list[set[str]]:
        pairs = list(zip(self.statements, self._names, strict=True))
        changeable = set().union(*(n.binds for s, n in pairs if _changeable(s.node)))
        effects = [self._effects(s, n, changeable) for s, n in pairs]
        return [
            e - self._bound_outside_main if i in self._under_main else e
            for i, e in enumerate(effects)
        ]

    @cached_property
    def _code(self) -> dict[str, _Names]:
        """For each name, what all the statements that define it touch."""
        merged: dict[str, _Names] = {}
        for names in self._names:
            for name in names.binds:
                entry = merged.setdefault(name, _Names({name}, set(), set()))
                entry.reads |= names.reads
                entry.declares |= names.declares
        return merged

    def _effects(self, one: Statement, names: _Names, changeable: set[str]) -> set[str]:
        """The names whose values running a statement may set or alter."""
        if isinstance(one.node, ast.FunctionDef) and not one.node.decorator_list:
            return names.binds
        reached, declared, waiting = set[str](), set[str](), names.reads
        while waiting:
            reached |= waiting
            called = [self._code[name] for name in waiting & self._code.keys()]
            declared = declared.union(*(other.declares for other in called))
            waiting = set().union(*(other.reads for other in called)) - reached
        return names.binds | declared | (reached & changeable)


def _names(statement: Statement) -> _Names:
    node = statement.node
    if node is None:
        return _Names(statement.meant, set(), set())
    declared = (n.names for n in ast.walk(node) if isinstance(n, ast.Global))
    return _Names(set(_bound(node)), _read(node), set().union(*declared))


def _bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.ImportFrom(module="__future__"):
            yield "*"
        case ast.alias(name=name, asname=alias):
            yield alias or name.partition(".")[0]
        case ast.Name(id=name, ctx=ast.Store()):
            yield name
        case ast.Attribute(value=ast.Name(id=name), ctx=ast.Store()):
            yield name
        case _ if not isinstance(node, _FUNCTIONS | _COMPREHENSIONS):
            for child in ast.iter_child_nodes(node):
                yield from _bound(child)


def _read(node: ast.AST) -> set[str]:
    """The names that `node` looks up, less the local variables of its functions."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    if isinstance(node, ast.Global):
        return set(node.names)
    if not isinstance(node, _FUNCTIONS):
        return set().union(*map(_read, ast.iter_child_nodes(node)))
    body = [node.body] if isinstance(node, ast.Lambda) else node.body
    local = {n.arg for n in ast.walk(node.args) if isinstance(n, ast.arg)}
    local = local.union(*map(_bound_locally, body))
    local -= set().union(
        *(n.names for n in ast.walk(node) if isinstance(n, ast.Global))
    )
    header = [child for child in ast.iter_child_nodes(node) if child not in body]
    return (set().union(*map(_read, body)) - local).union(*map(_read, header))


def _bound_locally(node: ast.AST) -> set[str]:
    altered = {
        n.value.id
        for n in ast.walk(node)
        if isinstance(n, ast.Attribute)
        and isinstance(n.ctx, ast.Store)
        and isinstance(n.value, ast.Name)
    }
    return set(_bound(node)) - altered


def _changeable(node: ast.stmt | None) -> bool:
    """Whether what a statement defines can be altered by merely passing it about."""
    match node:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            fixed = ast.Constant | ast.Tuple | ast.BinOp | ast.UnaryOp | ast.Load
            parts = ast.walk(value)
            return not isinstance(value, ast.Lambda) and not all(
                isinstance(part, fixed | ast.operator | ast.unaryop) for part in parts
            )
    return not isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom | None)


def _rank(statement: Statement, blank: str) -> int:
    match node := statement.node:
        case ast.FunctionDef(body=body):
            code = body[1:] if ast.get_docstring(node) else body
            empty = all(isinstance(line, ast.Pass | ast.Raise) for line in code)
            return 0 if empty or ast.unparse(node) == blank else 2
        case None:
            return 2 if statement.meant_as_function else 1
    return 2 if isinstance(getattr(node, "value", None), ast.Lambda) else 1
