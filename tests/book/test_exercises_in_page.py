"""The editors and the list of exercises, used as a reader uses them."""

import csv
import re
from contextlib import contextmanager
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from nnmech.cli import main
from nnmech.grading.exercise import find_exercises, split_off_run
from tests.book.test_in_browser import STILL, serious_findings
from tests.serving import serve

NEURON, SOFTMAX = find_exercises(ids=["neuron", "stable_softmax"])
CHAPTER = "chapters/02-one-neuron.html"
LATE_BIAS = NEURON.solution.replace("weights + bias)", "weights) + bias")


class Reader:
    def __init__(self, tab, address):
        self.tab, self.address = tab, address
        self.editor = tab.get_by_label("Your answer", exact=True)
        self.status = tab.locator(".inpage").get_by_role("status")
        self.result = tab.locator(".inpage [data-part=result]")

    def open(self, page):
        self.tab.goto(f"{self.address}/{page}")

    def button(self, name):
        return self.tab.locator(".inpage").get_by_role("button", name=name, exact=True)

    def press(self, name, code=None):
        """The status, once the button's work is done."""
        if code is not None:
            self.editor.fill(code)
        self.button(name).click()
        return self.wait()

    def wait(self):
        expect(self.button("Stop")).to_be_hidden(timeout=120_000)
        return self.status.inner_text()

    def download(self, name, folder):
        with self.tab.expect_download() as download:
            self.button(name).click()
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def score(self, exercise):
        return self.tab.locator(f"tr[data-exercise={exercise.id}] [data-part=score]")


@contextmanager
def reading(browser, address, **options):
    """Fails on a script's error, and on any request that leaves the site."""
    with browser.new_context(**options) as context:
        faults, own = [], (address, "data:", "blob:")
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        yield Reader(context.new_page(), address)
    assert faults == []


@pytest.fixture(scope="module")
def site(book_with_python):
    with serve(book_with_python) as site:
        yield site


@pytest.fixture
def reader(browser, site):
    """A reader with no saved answers, who has opened no page yet."""
    with reading(browser, site.address) as reader:
        yield reader


@pytest.fixture
def writer(reader):
    """For the editor alone: Python, which typing starts to load, never arrives."""
    reader.tab.context.route("**/python-*/**", lambda request: None)
    reader.open(CHAPTER)
    return reader


@pytest.fixture(scope="module")
def at_work(browser, site):
    """One page for several tests, so that its Python is loaded once."""
    with reading(browser, site.address) as reader:
        reader.open(CHAPTER)
        yield reader


def test_check_shows_the_score_the_failure_and_the_hint(at_work):
    assert at_work.press("Check", LATE_BIAS) == "Score: 3 of 5. One check fails."
    failed = at_work.result.get_by_role("listitem").filter(has_text="Failed")
    expect(failed).to_contain_text("Add the bias before the activation, not after it.")
    expect(failed).to_contain_text("neuron.py, line 4")
    at_work.editor.fill(NEURON.solution)
    expect(at_work.status).to_contain_text("Before your last change")
    at_work.editor.press("Control+Enter")
    assert at_work.wait() == "Score: 5 of 5. Every check passes."


def test_feedback_suits_a_screen_reader_both_themes_and_a_phone(at_work):
    tab = at_work.tab
    tab.add_style_tag(content=STILL)
    for button, theme in ("Run", "dark"), ("Check", "dark"), ("Check", "light"):
        at_work.press(button, LATE_BIAS)
        tab.emulate_media(color_scheme=theme)
        expect(tab.locator("html")).to_have_attribute("data-theme", theme)
        assert serious_findings(tab, ".inpage") == []
    tab.set_viewport_size({"width": 320, "height": 700})
    tab.wait_for_function("document.documentElement.scrollWidth <= 320", timeout=5000)


def test_run_shows_what_is_printed_as_text_and_then_the_error(at_work):
    code = 'if __name__ == "__main__":\n    print("<b>σ</b>")\n    1 / 0'
    assert at_work.press("Run", code) == "It ended with an error."
    expect(at_work.tab.get_by_role("region", name="Output")).to_have_text("<b>σ</b>")
    expect(at_work.result).to_contain_text("neuron.py, line 3: 1 / 0")


@pytest.mark.parametrize("module", ["scipy.optimize", "nnmech.surrogate"])
@pytest.mark.parametrize("button", ["Run", "Check"])
def test_an_import_of_a_local_install_is_named_as_such(at_work, button, module):
    code = NEURON.solution.replace("weight = slope", f"import {module}")
    status = at_work.press(button, code)
    expect(at_work.result).to_contain_text("exists only in a local install")
    assert ("not final" in status) == (button == "Check")


def test_an_endless_loop_costs_only_its_check(at_work):
    code, _ = split_off_run(NEURON.solution)
    status = at_work.press("Check", code.replace("weight = slope", "while True: pass"))
    assert status.startswith("Score: 3 of 5")
    expect(at_work.result).to_contain_text("Look for a loop that never ends")
    expect(at_work.result).to_contain_text("neuron.py, line 11: while True: pass")


def test_stop_ends_a_run_whose_output_came_as_it_ran(at_work):
    at_work.editor.fill("while True:\n    print('epoch')")
    at_work.button("Run").press("Enter")
    expect(at_work.result).to_contain_text("The rest is left out", timeout=120_000)
    assert at_work.result.locator("pre").evaluate("p => p.childNodes.length") < 2000
    at_work.button("Stop").press("Enter")
    assert at_work.wait() == "Stopped."
    expect(at_work.button("Run")).to_be_focused()
    assert at_work.press("Check", NEURON.solution).startswith("Score: 5 of 5")


def test_reset_during_a_run_and_a_recursion_that_breaks_python(at_work):
    at_work.editor.fill("while True: pass")
    at_work.button("Run").click()
    at_work.tab.once("dialog", lambda question: question.accept())
    assert at_work.press("Reset") == "The starter is back."
    code = "from functools import cache\n@cache\ndef f(n): return f(n + 1)\nf(0)"
    said = at_work.press("Run", code) + at_work.result.inner_text()
    assert "keeps calling itself" in said


def test_python_loads_only_on_starting_with_progress_and_after_a_failure(
    browser, book_with_python
):
    # A server of its own, since the page of `at_work` may be fetching Python too.
    with serve(book_with_python) as site, reading(browser, site.address) as reader:
        reader.open(CHAPTER)
        reader.editor.focus()
        assert not [path for path, _ in site.log if re.search("python-|worker", path)]
        site.withheld.append(".wasm")
        assert "could not be loaded" in reader.press("Check")
        site.withheld.clear()
        reader.editor.press("#")
        progress = reader.tab.get_by_role("progressbar", name="Loading Python")
        expect(progress).to_be_visible()
        assert "Not started" in reader.press("Check", NEURON.skeleton)
        expect(reader.tab.get_by_role("progressbar")).to_be_hidden()


def test_an_answer_survives_a_reload_and_reset_asks_first(writer):
    expect(writer.editor).to_have_value(NEURON.skeleton)
    other = Reader(writer.tab.context.new_page(), writer.address)
    other.open(CHAPTER)
    writer.editor.fill("\n# σ </textarea>")
    expect(other.editor).to_have_value("\n# σ </textarea>")
    writer.tab.once("dialog", lambda question: question.dismiss())
    writer.button("Reset").click()
    writer.tab.reload()
    expect(writer.editor).to_have_value("\n# σ </textarea>")
    writer.tab.once("dialog", lambda question: question.accept())
    writer.button("Reset").click()
    writer.tab.reload()
    expect(writer.editor).to_have_value(NEURON.skeleton)


def test_a_browser_that_will_not_save_says_so(writer):
    writer.tab.evaluate("""() => {
      for (let size = 2 ** 23; size >= 1; size /= 2) {
        try { localStorage.setItem(size, "x".repeat(size)) } catch {}
      }
    }""")
    writer.editor.fill("x = 1")
    expect(writer.tab.get_by_role("alert")).to_contain_text("will not save your")
    notice, check = writer.tab.get_by_role("alert"), writer.button("Check")
    assert abs(notice.bounding_box()["y"] - check.bounding_box()["y"]) < 100
    writer.editor.click()
    with writer.tab.expect_event("dialog") as asked:
        writer.tab.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    expect(writer.editor).to_have_value("x = 1")


def test_the_keyboard_indents_and_is_never_trapped(writer):
    keys = writer.tab.keyboard
    writer.editor.focus()
    keys.press("Tab")
    expect(writer.button("Check")).to_be_focused()
    writer.editor.fill("")
    keys.type("if a:\nif b:  # why\nc\n")
    keys.press("Backspace")
    keys.type("d\n")
    keys.press("Shift+Tab")
    keys.type("e\n")
    keys.press("Tab")
    typed = "if a:\n    if b:  # why\n        c\n    d\ne\n"
    expect(writer.editor).to_have_value(f"{typed}    ")
    keys.press("Control+z")
    expect(writer.editor).to_have_value(typed)
    keys.press("Escape")
    keys.press("Tab")
    expect(writer.button("Check")).to_be_focused()


def test_on_a_phone_buttons_indent_and_the_colours_lie_under_the_text(browser, site):
    phone = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
    with reading(browser, site.address, is_mobile=True, **phone) as reader:
        reader.open(CHAPTER)
        expect(reader.editor).to_have_css("font-size", "16px")
        # The copy sets the height, so other line breaks would leave the text scrolling.
        assert reader.editor.evaluate("a => a.scrollHeight - a.clientHeight") <= 1
        reader.editor.fill("a\nb")
        reader.editor.select_text()
        for name in "Indent more", "Indent more", "Indent less":
            reader.button(name).tap()
        expect(reader.editor).to_have_value("    a\n    b")


def test_from_the_disk_it_says_how_to_serve(browser, book_with_python, tmp_path):
    with reading(browser, book_with_python.as_uri()) as reader:
        reader.open(CHAPTER)
        notice = reader.tab.locator("[data-part=from-disk]")
        expect(notice).to_be_visible()
        expect(notice).to_contain_text(str(book_with_python))
        served = f"http://127.0.0.1:8000/{CHAPTER}#exercise-neuron"
        expect(notice.get_by_role("link")).to_have_attribute("href", served)
        assert "python -m http.server" in reader.press("Check", "# σ")
        assert reader.download("Download", tmp_path).read_text("utf-8") == "# σ"


def test_the_list_says_where_each_exercise_stands(reader):
    reader.open("exercises.html")
    for name, place in ("neuron", re.compile(r"^\d+$")), ("lean_concrete", "Project"):
        row = reader.tab.locator(f"tr[data-exercise={name}]")
        expect(row.locator("td").first).to_have_text(place)


def test_files_are_loaded_checked_and_handed_in(reader, tmp_path):
    reader.open(CHAPTER)
    reader.editor.fill("# An earlier try")
    reader.open("exercises.html")
    expect(reader.tab.locator("tr[data-exercise]")).to_have_count(len(find_exercises()))
    expect(reader.score(NEURON)).to_have_text("Not checked")
    files = {"hw.py": f"# σ\n{LATE_BIAS}", "stable_softmax.py": SOFTMAX.solution}
    for name, code in files.items():
        (tmp_path / name).write_text(code, "utf-8-sig", newline="\r\n")

    def load(*paths):
        with reader.tab.expect_file_chooser() as chooser:
            reader.button("Load answers from files").click()
        chooser.value.set_files(paths)
        return reader.wait()

    reader.tab.once("dialog", lambda question: question.dismiss())
    assert load(*(tmp_path / name for name in files)) == "Loaded 1 answer."
    reader.tab.once("dialog", lambda question: question.accept())
    assert load(tmp_path / "hw.py") == "Loaded 1 answer."
    assert reader.press("Check all").startswith("Total: 8 of ")
    expect(reader.score(NEURON)).to_have_text("3 of 5")

    reader.tab.get_by_label("Your name").fill("../李 O'Neil")
    (tmp_path / "class").mkdir()
    archive = reader.download("Download all answers", tmp_path / "class")
    with ZipFile(archive) as contents:
        assert contents.read("answers/李 O'Neil/neuron.py").decode() == files["hw.py"]
    for number, handed_in in enumerate([archive, archive.parent]):
        marks = tmp_path / f"marks{number}"
        only = ["--exercise=neuron", "--exercise=stable_softmax"]
        assert main(["grade", str(handed_in), f"--out={marks}", *only]) == 0
        (row,) = csv.DictReader(
            (marks / "grades.csv").read_text("utf-8-sig").splitlines()
        )
        assert (row["student"], row["total"], row["status"]) == (
            "李 O'Neil",
            "8",
            "graded",
        )

    reader.tab.evaluate("localStorage.removeItem('nnmech.answer.neuron')")
    assert load(archive) == "Loaded 2 answers."
    # A later build of the book has other checks.
    reader.tab.route(
        "**/exercises.html",
        lambda route: route.fulfill(
            content_type="text/html",
            body=route.fetch().text().replace('data-version="', 'data-version="0'),
        ),
    )
    reader.tab.reload()
    expect(reader.score(NEURON)).to_have_text("Check again (was 3 of 5)")
    reader.open(CHAPTER)
    expect(reader.editor).to_have_value(files["hw.py"])


def test_a_loop_that_catches_its_interruption_is_stopped_too(at_work):
    """It comes last, so that no time goes into the Python that then starts afresh."""
    at_work.tab.clock.install()
    loop = "while True:\n  try:\n    while True: pass\n  except: pass"
    at_work.editor.fill(f"print('begun')\n{loop}")
    at_work.button("Run").click()
    expect(at_work.result).to_contain_text("begun", timeout=120_000)
    at_work.tab.clock.fast_forward("03:00")
    assert "had to be stopped" in at_work.wait()
