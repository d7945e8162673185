"""Outside `publishing`, the library uses no private name of another package.

Without types, the owner of `thing._name` is not known. So the name counts as ours only
if one of our classes defines it, and never where `thing` is imported from elsewhere.
"""

import ast
import inspect
from importlib import import_module

import pytest

from nnmech.locations import PACKAGE

#: Public in Python's documentation. The underscore only avoids a clash of names.
PUBLIC = {"os._exit"}
NAMED_TUPLE = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}
#: Where packages keep their copies of other packages.
VENDORED = {"extern", "externals", "vendor", "vendored"}
TREES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes())
    for path in sorted(PACKAGE.rglob("*.py"))
    if not path.is_relative_to(PACKAGE / "publishing")
}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def foreign_imports(tree):
    """The full name of each thing from another package, by its name in the file."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (prefix + alias.name).split(".")[0] != "nnmech":
                    yield alias.asname or alias.name.split(".")[0], prefix + alias.name


def own_attributes(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                yield name
            case ast.ClassDef(body=body):
                for member in body:
                    match member:
                        case (
                            ast.FunctionDef(name)
                            | ast.AnnAssign(ast.Name(name))
                            | ast.Assign([ast.Name(name)])
                        ):
                            yield name


def attribute_uses(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner, name) | ast.Call(
                ast.Name("getattr" | "hasattr" | "setattr" | "delattr"),
                [owner, ast.Constant(str(name)), *_],
            ):
                yield ast.unparse(owner), name


def private_names(tree, own):
    imports, own = list(foreign_imports(tree)), {*own, *NAMED_TUPLE}
    found = {
        full
        for _, full in imports
        if any(is_private(part) or part in VENDORED for part in full.split("."))
    }
    for owner, name in attribute_uses(tree):
        imported = owner.split(".")[0] in dict(imports)
        if is_private(name) and (imported or name not in own):
            found.add(f"{owner}.{name}")
    return found - PUBLIC


def private_overrides(cls):
    bases = [
        base for base in cls.__mro__[1:] if not base.__module__.startswith("nnmech")
    ]
    return {
        name
        for name, member in vars(cls).items()
        if is_private(name)
        and inspect.isfunction(member)
        and member.__module__ == cls.__module__
        and any(name in vars(base) for base in bases)
    }


def test_the_library_uses_no_private_name_of_another_package():
    own = {name for tree in TREES.values() for name in own_attributes(tree)}
    assert own
    found = {str(path): private_names(tree, own) for path, tree in TREES.items()}
    assert {path: names for path, names in found.items() if names} == {}


def test_no_class_overrides_a_private_method_of_another_package():
    found = {}
    for path, tree in TREES.items():
        module = ".".join(["nnmech", *path.with_suffix("").parts])
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and node.bases:
                cls = getattr(
                    import_module(module.removesuffix(".__init__")), node.name
                )
                found[cls] = private_overrides(cls)
    assert found
    assert {cls: names for cls, names in found.items() if names} == {}


def test_an_override_is_found():
    class Base:
        def _load(self): ...

    class Derived(Base):
        def _load(self): ...
        def _other(self): ...

    assert private_overrides(Derived) == {"_load"}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import _thread", "_thread"),
        ("import a._b as c", "a._b"),
        ("from a._b import C", "a._b.C"),
        ("def f():\n    from a import _b as c", "a._b"),
        ("from joblib.externals import loky", "joblib.externals.loky"),
        ("import a\ndef f(x: a._B[int]): ...", "a._B"),
        ("item._reset()", "item._reset"),
        ("item._state = 1", "item._state"),
        ("getattr(item, '_state', None)", "item._state"),
        ("class A(B):\n    def f(self): return self._state", "self._state"),
        ("import a\nclass A:\n    def _f(self): a.b._f()", "a.b._f"),
    ],
)
def test_each_kind_of_use_is_found(code, name):
    tree = ast.parse(code)
    assert private_names(tree, own_attributes(tree)) == {name}


def test_our_own_names_and_pythons_public_ones_are_let_through():
    code = """
from __future__ import annotations
import os
from nnmech.files import _helper

class A:
    _size: int
    def _f(self, other, row):
        self._x = other._x, other._size, other._f, row._asdict(), other.__dict__
        os._exit(1)
"""
    tree = ast.parse(code)
    assert not private_names(tree, own_attributes(tree))
