"""The commands, run as their users run them."""

import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from zipfile import ZipFile

import pytest

from nnmech.cli import main
from nnmech.grading.course.classroom import grade_class
from nnmech.grading.course.download.roster import open_class
from nnmech.grading.course.stored import MarksFolder
from nnmech.grading.exercise import find_exercises
from nnmech.grading.sandbox import limits
from nnmech.locations import project_folder
from tests.grading.course import (
    ADDED,
    CHECKS,
    RIGHT,
    area_after,
    nnmech,
    write,
    write_exercise,
)
from tests.grading.test_roster import CANVAS, zipped


def grades(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {
            row.pop("student"): list(row.values())[:3] for row in csv.DictReader(file)
        }


def test_start_then_check(tmp_path):
    write(tmp_path, {"neuron.py": find_exercises(ids=["neuron"])[0].solution})
    started = nnmech("start", tmp_path).stdout
    assert re.findall(r"kept .*?(\w+)\.py", started) == ["neuron"]
    assert len(list(tmp_path.iterdir())) == len(find_exercises())

    # As through a pipe on Windows, whose encoding has no Greek letters.
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    everything = nnmech("check", cwd=tmp_path, env=ascii_only)
    assert everything.returncode == 1
    assert re.search(r"\[5/5\].*Not started: .*Total: 5/", everything.stdout, re.DOTALL)
    one = nnmech("check", tmp_path / "neuron.py", "--exercise", "neuron", "--json")
    assert (one.returncode, json.loads(one.stdout)["total"]) == (0, 5)


def test_the_command_that_start_prints_checks_the_same_exercises(tmp_path):
    write_exercise(tmp_path / "week 1")
    started = nnmech("start", "work", "--from", "week 1", cwd=tmp_path).stdout
    (tmp_path / "work/section.py").write_text(RIGHT)
    command = shlex.split(started.rpartition("nnmech ")[2])
    assert "Total: 3/3" in nnmech(*command, cwd=tmp_path / "work").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("grade missing.zip --out marks", "missing.zip: No such file"),
        ("check --exercise nueron", "try neuron"),
        ("check missing.py", "missing.py"),
        ("check --from .", "holds no exercise"),
        ("check --time-limit 0", "time limit"),
        ("grade . --out out --unconfined", "holds no submissions"),
        ("grade missing.zip --out out --unconfined", "missing.zip"),
        ("grade . --out . --unconfined", "must not be"),
    ],
)
def test_bad_arguments(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_grade_a_class(confinable, section, tmp_path):
    markup = "<script>alert(1)</script>"
    files = {
        "doejane_11_901_hw.py": ADDED,
        "=1+1_13_902_hw.py": area_after(
            f"print({markup!r})\nraise ValueError({markup!r})"
        ),
        "<b>_14_903_hw.ipynb": "damaged",
        "looper_15_904_hw.py": area_after("while True: pass"),
        "müller_12_905_hw.py": RIGHT,
        "blank_16_906_hw.py": section[0].starter,
    }
    write(tmp_path, {"class.zip": zipped(files), "sheet.csv": CANVAS, "a.py": ADDED})
    common = "--from", section[0].folder.parent, "--time-limit", 0.3
    options = "--gradebook", "sheet.csv", "--column", "Beams", "--out", "out"
    result = nnmech("grade", "class.zip", *common, *options, cwd=tmp_path)
    out = tmp_path / "out"

    assert result.returncode == 0
    assert "6/6" in result.stderr
    assert grades(out) == {
        "<b>": ["", "", "needs a look"],
        "'=1+1": ["2", "2", "graded"],
        "blank": ["0", "0", "no answers"],
        "doejane": ["2", "2", "graded"],
        "looper": ["2", "2", "graded"],
        "müller": ["3", "3", "graded"],
    }
    pages = {p.name: p.read_text(encoding="utf-8") for p in out.rglob("*.html")}
    assert len(pages) == 7
    assert not re.search("<script|<b>", "".join(pages.values()))
    assert "&lt;script&gt;" in pages["1_1.html"]
    assert re.search(r"3 of 4.*1 × Multiply them", pages["summary.html"], re.DOTALL)
    assert "jdoe,A,13.33\n" in (out / "gradebook.csv").read_text(encoding="utf-8")

    seed = (out / "seed.txt").read_text().strip()
    own = nnmech("check", "a.py", *common, "--seed", seed, "--json", cwd=tmp_path)
    theirs = json.loads((out / "results/doejane.json").read_bytes())
    assert json.loads(own.stdout.replace("a.py", "hw.py")).items() <= theirs.items()


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_an_interrupted_run_loses_nothing(confinable, section, tmp_path, stop):
    write(tmp_path, {"in/ann.py": RIGHT, "in/bo.py": area_after("while True: pass")})
    arguments = ["grade", "in", "--out", "out", "--from", str(section[0].folder)]
    arguments += ["--jobs", "1", "--time-limit", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "nnmech", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        # A test run in the background would otherwise hand down a deaf ear.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while run.poll() is None and not (tmp_path / "out/summary.html").exists():
            time.sleep(0.01)
        run.send_signal(stop)
        assert b"Traceback" not in run.stderr.read()  # It ends when all of them have.
    out = tmp_path / "out"
    assert grades(out) == {
        "ann": ["3", "3", "graded"],
        "bo": ["", "", "not graded yet"],
    }

    # An earlier result is used again, as this mark shows, unless the files changed.
    kept = out / "results/ann.json"
    kept.write_text(kept.read_text().replace('"Area"', '"Marked"'))
    write(tmp_path, {"in/bo.py": ADDED})
    assert nnmech(*arguments, cwd=tmp_path).returncode == 0
    assert "Marked" in (out / "feedback/ann.html").read_text(encoding="utf-8")
    assert grades(out)["bo"] == ["2", "2", "graded"]


def test_grade_refuses_where_it_cannot_confine(section, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, {"in/ann.py": RIGHT, "in/bo.py": ADDED}))
    arguments = ["grade", "in", "--out", "out", "--from", str(section[0].folder)]
    darwin = type("sys", (), {"platform": "darwin"})
    monkeypatch.setattr(limits, "sys", darwin)
    assert main(arguments) == 2
    assert re.search("this is darwin.*--unconfined", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()
    assert main([*arguments, "--unconfined"]) == 0
    assert [row[1] for row in grades(tmp_path / "out").values()] == ["3", "2"]


def test_a_scorer_that_dies_is_a_status_and_the_class_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # It cannot remove its scratch folder.
    fatal = "import os\ndef test_end(answer): answer.area(2, 3) > 5 or os._exit(1)"
    exercises = write_exercise(tmp_path, CHECKS + fatal)
    write(tmp_path, {"in/ann.py": ADDED, "in/bo.py": RIGHT})
    out, isolation = tmp_path / "out", limits.Isolation(confine=False, fork=False)
    with open_class(tmp_path / "in", out) as students:
        grade_class(
            students, exercises, MarksFolder(out), 0, isolation, 1, source=tmp_path
        )
    assert grades(out) == {"ann": ["", "", "grader fault"], "bo": ["4", "4", "graded"]}


def test_the_recipe_for_a_private_variant(confinable, tmp_path):
    guide = (project_folder() / "book/guides/instructors.md").read_text(
        encoding="utf-8"
    )
    recipe = guide.partition("## A private variant")[2].partition("\n## ")[0]
    files = dict(re.findall(r":caption: (\S+)\n\n?(.*?)^```", recipe, re.S | re.M))
    handout, start, check, grade = re.findall(r"^\$ nnmech (.*)", recipe, re.MULTILINE)
    write(tmp_path, files)
    (exercise,) = find_exercises(tmp_path / "private")
    (secret,) = re.findall(r"return .*", exercise.solution)

    assert nnmech(*handout.split(), cwd=tmp_path).returncode == 0
    home = tmp_path / "home"
    home.mkdir()
    (tmp_path / "handout").rename(home / "handout")
    assert nnmech(*start.split(), cwd=home).returncode == 0
    received = [p.read_text(encoding="utf-8") for p in home.rglob("*") if p.is_file()]
    assert not any(secret.removeprefix("return ") in text for text in received)
    assert nnmech(*check.split(), cwd=home).returncode == 1

    (answer,) = home.glob("work/*.py")
    right = re.sub("raise NotImplementedError.*", secret, answer.read_text("utf-8"))
    answer.write_text(right, encoding="utf-8")
    assert nnmech(*check.split(), cwd=home).returncode == 0
    assert "seed 0 only" in nnmech(*check.split(), "--seed", 1, cwd=home).stderr

    wrong = exercise.wrong_answers[0]
    write(tmp_path, {"submissions.zip": zipped({"ann.py": right, "bo.py": wrong.code})})
    assert nnmech(*grade.split(), cwd=tmp_path).returncode == 0
    assert [row[1] for row in grades(tmp_path / "marks").values()] == ["5", "0"]
    assert wrong.hint in (tmp_path / "marks/feedback/bo.html").read_text("utf-8")


def test_a_flawed_exercise_is_not_handed_out(tmp_path):
    write_exercise(tmp_path, CHECKS + "def test_nothing(): pass")
    write(tmp_path, {"section/wrong/added.py": f'"""Other words"""\n{ADDED}'})
    result = nnmech("handout", "--from", tmp_path, "--out", tmp_path / "out")
    assert "starter does not score zero" in result.stderr
    assert "added.py gets no hint" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture
def autograder(section, tmp_path):
    """Gradescope's folders, with this environment in place of setup.sh's."""
    made = nnmech(
        "gradescope", "--from", section[0].folder, "--out", tmp_path / "a.zip"
    )
    assert "points to 3" in made.stdout
    root = tmp_path / "autograder"
    with ZipFile(tmp_path / "a.zip") as archive:
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, root / "source"), entry.external_attr >> 16)  # noqa: PTH101
    (root / "venv").symlink_to(sys.prefix)
    return root


def test_gradescope(confinable, autograder):
    source, results = autograder / "source", autograder / "results/results.json"
    subprocess.run(["bash", "-n", source / "setup.sh"], check=True)
    assert "\nnumpy==" in (source / "requirements.txt").read_text()
    peek = f"open({str(source / 'exercises/section/solution.py')!r})"
    write(autograder, {"submission/hw.py": area_after(peek)})
    environment = os.environ | {"AUTOGRADER_ROOT": str(autograder)}
    subprocess.run([source / "run_autograder"], env=environment, check=True)
    result = json.loads(results.read_bytes())
    assert result["score"] == 2
    summary = [(t["score"], t["max_score"], t["status"]) for t in result["tests"]]
    assert summary == [(0, 1, "failed"), (2, 2, "passed")]
    assert "PermissionError" in result["tests"][0]["output"]

    results.unlink()
    write(source, {"exercises/section/checks.py": "def test_slip(): 1 / 0"})
    run = subprocess.run(
        [source / "run_autograder"], env=environment, capture_output=True
    )
    assert b"ZeroDivisionError" in run.stderr
    assert not results.exists()


def test_gradescope_without_landlock_uses_another_user(confinable, autograder):
    if os.geteuid() != 0:
        pytest.skip("only root can change user, as it does on Gradescope")
    write(autograder, {"submission/hw.py": area_after("assert os.getuid() != 0")})
    script = (
        "import landlockpy, pathlib, sys; landlockpy.supported = lambda: False;"
        "from nnmech.grading.course.autograder import run;"
        "run(pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", script, autograder], check=True)
    assert json.loads((autograder / "results/results.json").read_bytes())["score"] == 3
    assert (autograder / "source/exercises").stat().st_mode & 0o077 == 0
