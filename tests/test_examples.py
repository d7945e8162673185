"""The examples in the library's docstrings run, and print what they say."""

import doctest
import re
from importlib import import_module
from pkgutil import resolve_name

import pytest

from nnmech.locations import PACKAGE
from nnmech.publishing.imports import Package

#: The public names that must have an example.
MAIN_NAMES = [
    "nnmech.discovery.find_formula",
    "nnmech.discovery.find_law",
    "nnmech.discovery.observe",
    "nnmech.grading.expect",
    "nnmech.grading.numbers",
    "nnmech.grading.require",
    "nnmech.mechanics.beam.bending_stress",
    "nnmech.mechanics.design.latin_hypercube",
    "nnmech.mechanics.sweep.sweep",
    "nnmech.nn.Network",
    "nnmech.nn.ScaledNetwork",
    "nnmech.nn.Scaler",
    "nnmech.nn.count_parameters",
    "nnmech.nn.train",
    "nnmech.surrogate.Surrogate",
    "nnmech.surrogate.check_physics",
    "nnmech.surrogate.fit_table",
    "nnmech.tables.csv_text",
    "nnmech.tables.read_table",
]
#: The modules whose source holds examples, with the number of prompts in each.
PROMPTS = {
    module: len(found)
    for module, path in sorted(Package(PACKAGE).modules.items())
    if (found := re.findall(rb"^ *>>> ", path.read_bytes(), re.MULTILINE))
}


def docstrings(module):
    """Those with examples. Each starts with no names, so it shows its own imports."""
    found = doctest.DocTestFinder().find(import_module(module), globs={})
    return [docstring for docstring in found if docstring.examples]


@pytest.mark.parametrize("module", PROMPTS)
def test_the_examples_print_what_they_say(module, tmp_path_factory, monkeypatch):
    runner, failures, tried = doctest.DocTestRunner(verbose=False), [], 0
    for docstring in docstrings(module):
        monkeypatch.chdir(tmp_path_factory.mktemp("example"))
        tried += runner.run(docstring, out=failures.append).attempted
    assert not failures, "".join(failures)
    assert tried == PROMPTS[module], "an example is skipped, or doctest cannot find it"


@pytest.mark.parametrize("name", MAIN_NAMES)
def test_a_main_name_has_an_example(name):
    target = resolve_name(name)
    assert target.__module__ in PROMPTS
    assert re.search(r"^ *Examples:\n(.*\n)*? *>>> ", target.__doc__, re.MULTILINE)
