"""The libraries that are imported for a student, and not on their time."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module

from nnmech.grading.sandbox.preloading import PRELOADED
from nnmech.grading.worker.diagnosis import SHARED
from nnmech.grading.worker.script import needs_ipython
from nnmech.grading.worker.slicing import imports
from nnmech.grading.worker.submission import Submission

_TRUSTED = (*SHARED, "IPython")


def import_shared(name: str) -> None:
    """Import a public module of a trusted library. The name comes from a student."""
    package, _, member = name.partition(".")
    public = member[:1] != "_" and "." not in member and "test" not in member
    if package in _TRUSTED and public:
        with suppress(Exception):
            import_module(package)
            import_module(name)


def libraries_for(
    submission: Submission, names: Mapping[str, str], whole: bool, may_ask: bool
) -> list[str]:
    """The trusted libraries that the answers `names` need, if not loaded yet.

    If the fork server may be asked, IPython comes first: it is needed to find the rest.
    """
    cells = (
        (n, *cell) for n, file in submission.files.items() for cell in file.items()
    )
    if (
        may_ask
        and "IPython" not in PRELOADED.asked
        and any(needs_ipython(*c) for c in cells)
    ):
        return ["IPython"]
    imported = {
        ".".join(module.split(".")[:2])
        for name, script in submission.scripts.items()
        if names.keys() & script.names or submission.is_imported(name)
        for statement in (
            script.statements
            if whole or submission.is_imported(name)
            else script.needed_for(names, main=False)
        )
        for module in imports(statement)
    }
    shared = (name for name in imported if name.partition(".")[0] in _TRUSTED)
    return sorted(name for name in shared if not _is_loaded(name))


def _is_loaded(name: str) -> bool:
    package, _, member = name.partition(".")
    known = vars(sys.modules[package]) if package in sys.modules else {}
    return name in sys.modules or member in known or (member == "*" and bool(known))
