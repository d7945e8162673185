"""What the page's script calls. Requests and replies are JSON."""

import json
import signal
import sys
from base64 import b64decode
from collections.abc import Callable
from importlib import import_module

from nnmech.grading.browser.checking import check, for_the_page
from nnmech.grading.browser.files import find_answers
from nnmech.grading.browser.running import RUN_LIMITS, run
from nnmech.grading.browser.surroundings import shared_namespaces
from nnmech.grading.browser.workers import Watchdog
from nnmech.grading.exercise import Exercise, find_exercises
from nnmech.grading.sandbox.limits import Limits
from nnmech.locations import HANDOUTS, PACKAGE

_FOLDER = PACKAGE.parent / HANDOUTS


def prepare() -> None:
    """Do now what would otherwise delay the first check."""
    # The page interrupts all the time, so that a timer can look at its clock.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    shared_namespaces()
    # Each check imports the library anew, and should not compile it anew.
    sys.dont_write_bytecode = False
    import_module("nnmech.reference")


def respond(request: str, show: Callable[[str], object], watchdog: Watchdog) -> str:
    """`show` is given what a run prints, as it is printed."""
    match json.loads(request):
        case {"check": name, "code": code}:
            report = check(Exercise(_FOLDER / name), code, Limits(), watchdog)
            return json.dumps(for_the_page(report))
        case {"run": name, "code": code}:
            watchdog(RUN_LIMITS.seconds + 10)
            failure = run(Exercise(_FOLDER / name), code, RUN_LIMITS, show)
            return json.dumps(failure._asdict())
        case {"load": files}:
            decoded = [(name, b64decode(data)) for name, data in files]
            answers, notes = find_answers(decoded, find_exercises(_FOLDER))
            return json.dumps({"answers": answers, "notes": notes})
    raise ValueError(f"not a request: {request[:100]}")
