"""Which edits make a slow sweep solve every finished row again, and which do not."""

import os
import re
import runpy
import shutil
import sys
from functools import cache, partial
from hashlib import sha256
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest

from nnmech.mechanics import calculix
from nnmech.mechanics.cantilever import Cantilever
from nnmech.mechanics.sweep import rechecking, sweep
from nnmech.mechanics.sweep.digest import describe
from nnmech.mechanics.sweep.watching import Watched
from tests import programs
from tests.mechanics.studies import HARMLESS, SEEN, study

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs shell scripts")


@pytest.fixture
def solves_all(tmp_path, monkeypatch, caplog):
    """Write a study, sweep it as a new process would, and say if all were rechecked."""
    monkeypatch.setattr(rechecking, "monotonic", count(step=100).__next__)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def solves_all(files, version, folder=tmp_path, **options):
        monkeypatch.chdir(folder)
        for name in "YOUNG", "TEMP", "OLDPWD", "OMP_NUM_THREADS":
            monkeypatch.setenv(name, version)
        monkeypatch.setenv("STUDY", str(folder))
        monkeypatch.setenv("PYTHONPATH", str(folder / "shared"))
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        for name, text in files.items():
            path = Path(name.replace("@", version))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(re.sub(r"@(?![a-z])", version, text))
            path.chmod(0o755)
            os.utime(path, (0, 0))
        for place in folder, folder / "site-packages":
            monkeypatch.syspath_prepend(place)
        caplog.clear()
        model = runpy.run_path("study.py", run_name="__main__")["model"]
        options = {"out": "t.csv", "jobs": 1} | options
        try:
            table = sweep(model, {"x": (0, 1), "kind": "a"}, 10, **options)
        finally:
            for name in "helper", "parts", "parts.late", "ma", "bought":
                sys.modules.pop(name, None)
        assert set(table["sweep_status"]) == {"ok"}
        return "8 of the 10" not in caplog.text

    return solves_all


@pytest.mark.parametrize("name", SEEN | HARMLESS)
def test_every_row_is_solved_again_only_after_an_edit_to_the_model(name, solves_all):
    files = (SEEN | HARMLESS)[name]
    solves_all(files, "1")
    found = [solves_all(files, version) for version in "122"]
    assert found == [False, name in SEEN, False]


def test_workers_say_what_they_use(solves_all, caplog):
    files = SEEN["computed path"]
    solves_all(files, "1", jobs=2)
    assert not solves_all(files, "1")
    assert "Not checked: servers" in caplog.text
    assert solves_all(files, "2")
    assert "a.txt may have changed" in caplog.text


@pytest.mark.parametrize("out", ["t.csv", "results/t.csv"])
def test_a_copied_study_is_judged_by_its_own_files(out, solves_all, tmp_path_factory):
    solve = "(HERE / f'{kind}.txt').read_text()"
    files = study(solve, "HERE = Path(__file__).resolve().parent", a_txt="@")
    solves_all(files, "1", first := tmp_path_factory.mktemp("first"), out=out)
    for version in "12":
        copy = shutil.copytree(first, tmp_path_factory.mktemp("copy") / "study")
        assert solves_all(files, version, copy, out=out) == (version == "2")


def test_the_record_gives_away_no_home_folder_or_value(
    solves_all, tmp_path_factory, monkeypatch
):
    solve = "Path('~/steel.txt').expanduser().read_text(); os.environ['YOUNG']"
    for user in "first", "second":
        home = tmp_path_factory.mktemp(user)
        monkeypatch.setenv("HOME", str(home))
        (home / "steel.txt").write_text("1")
        os.utime(home / "steel.txt", (0, 0))
        assert solves_all(study(solve), "1234") == (user == "first")
        record = Path("t.csv.sources.jsonl").read_text()
        assert '"~/steel.txt"' in record
        assert '"$YOUNG"' in record
        assert sha256(b"1234").hexdigest() not in record


def test_caches_are_emptied_in_the_workers_and_not_here(solves_all):
    cached = "read = functools.cache(lambda k: open(k + '.txt').close())\nread('a')"
    files = study(
        "helper.read(kind); twice(3)",
        "import helper\n@functools.cache\ndef twice(n): return n and 2 + twice(n - 1)",
        helper_py=f"import functools\n{cached}",
        a_txt="@",
    )
    solves_all(files, "1", jobs=2)
    assert solves_all(files, "2")

    calls = cache(abs)
    calls(-1)
    describe(calls, str)
    assert calls.cache_info().currsize == 1


def test_a_module_edited_before_a_worker_is_replaced_is_refused(solves_all):
    solve = """
        helper.rows += 1
        if helper.rows == 4 and helper.A == 1:
            Path('helper.py').write_text('A, rows = 2.0, 0')
            os._exit(1)
        x *= helper.A
        """
    files = study(solve, "import helper", helper_py="A, rows = 1, 0")
    with pytest.raises(ValueError, match="had y = "):
        solves_all(files, "1", time_limit=60)


def test_a_lost_or_cut_record_of_sources_counts_as_an_edit(solves_all, caplog):
    files, record = SEEN["computed path"], Path("t.csv.sources.jsonl")
    solves_all(files, "1")
    record.write_bytes(record.read_bytes()[:-9])
    assert solves_all(files, "1")
    record.unlink()
    assert solves_all(files, "1")
    assert "t.csv.sources.jsonl is missing" in caplog.text
    assert not solves_all(files, "1")


def test_a_file_that_one_row_reads_is_compared_unread(solves_all):
    for row in range(10):
        Path("t.csv").unlink(missing_ok=True)
        solve = f"{row} == int(10 * x) and Path(kind + '.txt').read_text()"
        files = study(solve, a_txt="@")
        assert [solves_all(files, version) for version in "112"][1:] == [False, True]


def test_a_file_that_another_worker_has_just_made_is_not_taken_for_scratch(tmp_path):
    mesh = tmp_path / "mesh"

    def solve(raced):
        if raced:  # By a child, whose writing is as unseen as another worker's.
            os.system(f"sleep 0.05; touch '{tmp_path}'/me''sh")
        mesh.write_text("1")

    watched = Watched(solve, [])
    assert watched(raced=True).sources[str(mesh)] == "made"
    assert watched(raced=False).sources[str(mesh)] == "scratch"


@pytest.mark.parametrize("first_line", ["import sys", "#!/usr/bin/env python"])
def test_a_word_in_python_does_not_lead_all_over_the_disk(
    first_line, tmp_path, monkeypatch
):
    (tools := tmp_path / "bin").mkdir()
    (tools / "data").mkdir()
    (tools / "data" / "far").write_text("1")
    (tools / "open").write_text("#!/bin/sh\ncd data; cat far")
    (tools / "open").chmod(0o755)
    (tmp_path / "run.py").write_text(f"{first_line}\nsys.path.append('lib'); open(k)")
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    sources = Watched(lambda: os.system("true run.py"), [])().sources
    assert str(tmp_path / "run.py") in sources
    assert str(tools / "data" / "far") not in sources


@pytest.mark.parametrize("marker", ["site-packages", "lib/big-1.0.dist-info"])
def test_installed_packages_on_the_search_path_are_not_read_through(
    marker, tmp_path, monkeypatch
):
    (tmp_path / marker).mkdir(parents=True)
    packages = tmp_path / marker.partition("/")[0]
    (packages / "big.py").write_text("")
    (tmp_path / "run.py").write_text("import big")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    monkeypatch.chdir(tmp_path)
    sources = Watched(lambda: os.system("true run.py"), [])().sources
    assert [name for name in sources if ".py" in name[-3:]] == [
        str(tmp_path / "run.py")
    ]


def test_an_include_in_a_calculix_deck_is_followed(tmp_path):
    programs.find("ccx")
    steel = tmp_path / "steel.inp"
    steel.write_text("210000, 0.3\n")
    os.utime(steel, (0, 0))
    deck = calculix.deck(Cantilever(mesh_mm=20).model())
    deck = deck.replace("210000, 0.3", f"*INCLUDE, INPUT={steel}")
    sources = Watched(lambda: calculix.run(deck), [])().sources
    assert {str(steel), os.path.realpath(calculix.find_program())} == set(sources)


def test_an_edit_while_the_sweep_runs_is_refused(tmp_path):
    steel, rows = tmp_path / "steel.txt", count()
    steel.write_text("1")
    os.utime(steel, (0, 0))
    editor = os.open(steel, os.O_WRONLY)

    def model(x):
        modulus = float(steel.read_text())
        if next(rows) == 4:  # By someone else, and so unheard.
            os.write(editor, b"2")
        return {"y": modulus * x}

    with pytest.raises(ValueError, match="had y = "):
        sweep(model, {"x": (1, 2)}, 10, out=tmp_path / "t.csv", jobs=1)
    os.close(editor)


def test_an_edit_behind_the_recheck_is_refused(tmp_path):
    steel, solved = tmp_path / "steel.txt", []
    steel.write_text("1")
    os.utime(steel, (0, 0))
    editor = os.open(steel, os.O_WRONLY)

    def model(x):
        modulus = float(steel.read_text())
        solved.append(x)
        if len(solved) == 11:  # It changes only the row that has just been checked.
            os.write(editor, b"2")
            os.utime(steel, (0, 0))
        return {"y": modulus * x if [x] == solved[10:11] else x}

    again = partial(sweep, model, {"x": (1, 2)}, 10, out=tmp_path / "t.csv", jobs=1)
    again()
    with pytest.raises(ValueError, match="had y = "):
        again()
    os.close(editor)


def test_a_module_that_was_edited_since_it_was_imported_is_watched(tmp_path):
    for name in "new", "old":
        (file := tmp_path / f"{name}.py").write_text("A = 1")
        if name == "old":
            os.utime(file, (0, 0))
        spec = spec_from_file_location(name, file)
        with patch.dict(sys.modules, {name: module_from_spec(spec)}):
            named = describe(sys.modules[name], str)[1]
            assert (str(file) in named) == (name == "new")
