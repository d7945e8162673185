"""Checking in the page, in Chromium, with the built book served on this computer."""

import shutil
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from nnmech.grading.exercise import find_exercises
from nnmech.locations import project_folder
from tests.benchmarks.measure import report, skip, timed
from tests.serving import ASK, serve

BOOK = project_folder() / "_build/html"


def main():
    chromium = shutil.which("chromium")
    if not chromium or not (BOOK / "_static/inpage").exists():
        return skip(
            "checking in the page", "it needs Chromium, and `make html` with npm"
        )
    with serve(BOOK) as site, sync_playwright() as playwright:
        launch = playwright.chromium.launch_persistent_context
        firsts = []
        for _ in range(3):
            with (
                TemporaryDirectory() as profile,
                launch(profile, executable_path=chromium) as context,
            ):
                firsts.append(first_check(context.new_page(), site))
        seconds, megabytes = map(median, zip(*firsts, strict=True))
        report("first check, with an empty cache", seconds, at_most=10, unit=" s")
        report("downloaded for it", megabytes, at_most=25, unit=" MB")
        with TemporaryDirectory() as profile:
            with launch(profile, executable_path=chromium) as context:
                first_check(context.new_page(), site)
            with launch(profile, executable_path=chromium) as context:
                tab = context.new_page()
                seconds, megabytes = first_check(tab, site)
                report("first check of a later visit", seconds, at_most=10, unit=" s")
                report("downloaded for it", megabytes, at_most=0, unit=" MB")
                later_checks(tab)
    return None


def first_check(tab, site):
    """The seconds from typing to the score, and the megabytes that were sent."""
    (neuron,) = find_exercises(ids=["neuron"])
    tab.goto(f"{site.address}/chapters/02-one-neuron.html", wait_until="networkidle")
    site.log.clear()

    def answer():
        tab.get_by_label("Your answer", exact=True).fill(neuron.solution)
        tab.get_by_role("button", name="Check", exact=True).click()
        done = "document.querySelector('.inpage-checks')"
        tab.wait_for_function(done, timeout=120_000)

    seconds, _ = timed(answer)
    assert "5 of 5" in tab.locator(".inpage-status").inner_text()
    sent = [BOOK / path[1:] for path, status in site.log if status == 200]
    return seconds, sum(path.stat().st_size for path in sent) / 1e6


def later_checks(tab):
    def ask(button, exercise):
        request = {button: exercise.id, "code": exercise.solution}
        return timed(lambda: tab.evaluate(ASK, request))

    exercises = find_exercises()
    ask("check", exercises[0])
    checks, replies = zip(*(ask("check", one) for one in exercises), strict=True)
    assert all(reply["points"] == reply["possible"] for reply in replies)
    report("a later check, median exercise", median(checks), at_most=1, unit=" s")
    report("a later check, slowest exercise", max(checks), unit=" s")
    tried = [ask("run", one) for one in exercises]
    runs = [seconds for seconds, reply in tried if not reply["error"]]
    local = sum("local install" in reply["hint"] for _, reply in tried)
    report("solutions whose last block needs a local install", local)
    report(
        "solutions that fail in another way", len(tried) - len(runs) - local, at_most=0
    )
    report("a run, median exercise", median(runs), unit=" s")
    report("a run, slowest exercise", max(runs), unit=" s")
