"""Imports point one way: see "Where things are" in the maintainers' guide."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from nnmech.locations import PACKAGE
from nnmech.publishing.imports import Package, imported_names

#: Each folder, with the folders that its modules may import from. The key "" stands
#: for the few modules at the top, which all may use.
MAY_IMPORT = {
    "": set(),
    "nn": set(),
    "tables": {"tables.packed", "tables.summaries"},
    "tables.packed": {"tables"},
    "tables.summaries": set(),
    "measurements": set(),
    "mechanics": {"tables", "mechanics.sweep"},
    "mechanics.sweep": {"tables", "mechanics"},
    "plots": {"mechanics"},
    "reference": {"nn", "mechanics"},
    "surrogate": {
        "nn",
        "tables",
        "mechanics",
        "surrogate.models",
        "surrogate.training",
        "surrogate.domain",
    },
    "surrogate.models": {"nn", "surrogate"},
    "surrogate.training": {"nn", "surrogate", "surrogate.models"},
    "surrogate.domain": {"nn", "tables", "surrogate", "surrogate.models"},
    "surrogate.report": {"nn", "plots", "surrogate"},
    "discovery": {"nn", "discovery.formulas", "discovery.dynamics"},
    "discovery.formulas": {"nn", "discovery", "discovery.formulas.searching"},
    "discovery.formulas.searching": {"nn", "discovery"},
    "discovery.dynamics": {"nn", "discovery"},
    "grading": set(),
    "grading.sandbox": set(),
    "grading.worker": {"grading.sandbox"},
    "grading.checking": {"grading", "grading.sandbox"},
    "grading.course": {
        "tables",
        "grading",
        "grading.sandbox",
        "grading.checking",
        "grading.course.download",
    },
    "grading.course.download": {"grading"},
    "grading.browser": {
        "grading",
        "grading.sandbox",
        "grading.worker",
        "grading.checking",
    },
    "publishing": {"grading", "publishing.installing", "publishing.packing"},
    "publishing.inpage": {
        "publishing",
        "publishing.packing",
        "grading",
        "grading.course",
    },
    "publishing.installing": {"grading", "publishing", "publishing.packing"},
    "publishing.packing": {"grading", "grading.course"},
    "publishing.lookup": set(),
}
ON_TOP = {"cli", "__main__"}
package = Package(PACKAGE)


def folder(module):
    name = module.removeprefix("nnmech").lstrip(".")
    inside = package.modules[module].stem != "__init__"
    own = name in MAY_IMPORT or name in ON_TOP or not inside
    return name if own else name.rpartition(".")[0]


def imports(module):
    """The modules that it names, without the packages that merely hold them."""
    found = set()
    for name in imported_names(ast.parse(package.modules[module].read_bytes()), ""):
        while name and name not in package.modules:
            name = name.rpartition(".")[0]
        found.add(name)
    return found - {""}


def loaded_by(statement):
    probe = f"import sys; {statement}; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", probe], text=True)
    return set(printed.split())


def test_every_folder_has_a_rule():
    assert set(map(folder, package.modules)) == MAY_IMPORT.keys() | ON_TOP


@pytest.mark.parametrize("name", MAY_IMPORT)
def test_a_folder_imports_only_what_it_may(name):
    own = [module for module in package.modules if folder(module) == name]
    used = {folder(other) for module in own for other in imports(module)}
    assert used - {name, ""} <= MAY_IMPORT[name]


@pytest.mark.parametrize("name", MAY_IMPORT)
def test_a_folder_fits_in_the_head(name):
    assert sum(folder(module) == name for module in package.modules) <= 14


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imports(module) for module in package.modules}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_the_students_process_holds_nothing_of_the_checks():
    loaded = loaded_by("import nnmech.grading.worker.fork_server")
    ours = {name for name in loaded if name.startswith("nnmech.grading.")}
    assert {name.split(".")[2] for name in ours} == {"worker", "sandbox"}
    assert not {"pytest", "nnmech.grading.sandbox.launching"} & loaded


def test_the_network_needs_numpy_alone():
    trees = [ast.parse(path.read_bytes()) for path in PACKAGE.glob("nn/*.py")]
    used = {
        name.split(".")[0] for t in trees for name in imported_names(t, "nnmech.nn")
    }
    assert used - sys.stdlib_module_names == {"nnmech", "numpy"}


def test_the_command_line_starts_without_the_heavy_libraries():
    assert not {"numpy", "pandas", "pytest", "sphinx"} & loaded_by("import nnmech.cli")


@pytest.mark.parametrize("module", ["mechanics.sweep", "grading.course.gradebook"])
def test_sweeps_and_marks_start_without_pandas(module):
    assert "pandas" not in loaded_by(f"import nnmech.{module}")


def test_a_model_file_answers_without_scikit_learn():
    assert "sklearn" not in loaded_by("import nnmech.surrogate.storage")
