"""Several downloads into one folder of marks: whose work is whose, and which counts."""

import shutil
from pathlib import Path
from textwrap import indent
from zipfile import ZipFile, ZipInfo

import pytest

from tests.grading.course import (
    ADDED,
    AREA,
    CHECKS,
    MODULUS,
    RIGHT,
    by_hand,
    notebook,
    table,
    text,
    totals,
    write_exercise,
)

SECTIONS = {"in/li.py": ADDED, "in/ann.py": RIGHT, "b/li.py": RIGHT, "b/bo.py": ADDED}


def test_namesakes_from_two_folders_keep_a_row_each(grade):
    grade(SECTIONS | {"sheet.csv": "Student,ID,Section,HW (7)\nLi,1,B,\n"})
    expected = {"ann": "3", "bo": "2", "li": "2", "li (2)": ""}
    for source in "b", "in", "b":
        rows = grade({}, "--gradebook=sheet.csv", source=source)
        assert totals(rows) == expected
    assert "--resubmitted" in rows["li (2)"]["reason"]
    assert table("out/gradebook.csv")[0]["HW (7)"] == ""
    assert totals(grade(by_hand("li (2),total,3,"))) == expected | {"li (2)": "3"}


def test_the_instructor_says_that_it_is_one_person(grade):
    grade(SECTIONS)
    grade({}, source="b")
    expected = {"ann": "3", "bo": "2", "li": "3"}
    assert totals(grade({}, "--resubmitted", source="b")) == expected
    assert totals(grade({})) == totals(grade({}, source="b")) == expected


def test_another_section_may_have_the_path_of_the_first(grade):
    grade(SECTIONS | {"in/cy.py": RIGHT})
    shutil.rmtree("in")
    shutil.move("b", "in")
    for _ in range(2):
        rows = totals(grade({}))
        assert (rows["li"], rows["li (2)"], len(rows)) == ("2", "", 5)


def test_a_larger_download_of_the_same_name_never_removes_the_first(grade):
    grade({"in/ann_101_900_hw.py": RIGHT})
    shutil.rmtree("in")
    grade({"in/bo_102_901_hw.py": RIGHT, "in/cy_103_902_hw.py": RIGHT})
    assert list(grade({})) == ["ann", "bo", "cy"]


def test_namesakes_with_the_same_file_are_still_two(grade):
    grade(SECTIONS | {"in/li.py": RIGHT})
    assert list(grade({}, source="b")) == ["ann", "bo", "li", "li (2)"]


def test_a_class_is_known_again_in_another_place(grade):
    grade(SECTIONS | {"in/cy.py": RIGHT})
    shutil.move("in", "moved")
    rows = grade({"moved/li.py": RIGHT}, source="moved")
    assert totals(rows) == {"ann": "3", "cy": "3", "li": "3"}


def test_a_student_number_says_who_it_is(grade):
    grade({"in/2021003 Li.py": ADDED})
    rows = grade({"late/2021003 Li.py": RIGHT}, source="late")
    assert totals(rows) == {"2021003 Li": "3"}


def test_a_student_may_go_back_to_an_earlier_version(grade):
    for number, code in enumerate([RIGHT, ADDED, RIGHT], start=900):
        rows = grade({f"{number}/ann_101_{number}_hw.py": code}, source=str(number))
    assert totals(rows) == {"ann": "3"}


def test_blackboards_dates_decide_between_downloads(grade):
    name = "HW_ann_attempt_2027-03-0{}-10-00-00_hw.py".format
    grade({f"late/{name(2)}": RIGHT}, source="late")
    assert totals(grade({f"in/{name(1)}": ADDED})) == {"ann": "3"}


@pytest.mark.parametrize("late", ["950_data.csv", "950_notes.py", "text.html"])
def test_a_later_download_without_the_answer_is_held(grade, late):
    grade({"in/ann_101_900_hw.py": RIGHT})
    for _ in range(2):
        ann = grade({f"late/ann_LATE_101_{late}": "x = 1"}, source="late")["ann"]
        assert (ann["total"], ann["status"]) == ("", "needs a look")
        assert "earned 3" in ann["reason"]


@pytest.mark.parametrize(
    ("on_time", "late", "total"),
    [
        (RIGHT, {"report.pdf": "%PDF"}, "3"),
        (RIGHT, {"hw-1.py": RIGHT, "report.pdf": "%PDF"}, "3"),
        (ADDED, {"hw-1.py": RIGHT}, "1.5"),
        (AREA, {"more.py": MODULUS}, "1.5"),
        (RIGHT.replace("/ 6", "/ int(open('k.dat').read())"), {"k.dat": "6"}, "1.5"),
    ],
    ids=["report", "same code", "new code", "more code", "data"],
)
def test_only_what_is_run_makes_work_late(grade, on_time, late, total):
    files = {
        f"in/ann_LATE_101_{number}_{name}": late[name]
        for number, name in enumerate(late, start=950)
    }
    files["in/ann_101_900_hw.py"] = on_time
    assert totals(grade(files, "--late-penalty=50")) == {"ann": total}


def test_code_that_an_earlier_download_had_on_time_is_not_late(grade):
    grade({"in/ann_101_900_hw.py": RIGHT, "in/bo_102_901_hw.py": ADDED})
    files = {"ann_LATE_101_950_hw-1.py": RIGHT, "ann_LATE_101_951_a.pdf": "%PDF"}
    files["bo_LATE_102_952_hw-1.py"] = RIGHT
    files = {f"late/{name}": content for name, content in files.items()}
    for source in "late", "late", "in":
        rows = grade(files, "--late-penalty=50", source=source)
        assert totals(rows) == {"ann": "3", "bo": "1.5"}


def test_data_outside_the_exercises_folder_is_an_input_too(grade):
    checks = """\
from pathlib import Path
HEIGHT = float((Path(__file__).parents[1] / "height.txt").read_text())
def test_area(answer):
    assert answer.area(2, HEIGHT) == 2 * HEIGHT
"""
    files = {"private/section/checks.py": checks, "private/height.txt": "2"}
    grade(files | {"in/ann.py": ADDED, "late/bo.py": ADDED})
    assert totals(grade({}, source="late")) == {"ann": "1", "bo": "1"}
    assert totals(grade({"private/height.txt": "3"})) == {"ann": "0", "bo": ""}


def test_two_exercises_keep_their_own_helpers_and_questions(grade, tmp_path):
    write_exercise(tmp_path / "other")
    shutil.move("other/section", "private/twin")
    header = "import sys, os\nsys.path.insert(0, os.path.dirname(__file__))\nimport k\n"
    files = {}
    for name in "section", "twin":
        files[f"private/{name}/k.py"] = f"NAME = {name!r}"
        files[f"private/{name}/checks.py"] = (
            f"{header}assert k.NAME == {name!r}\n{CHECKS}"
        )
        files[f"private/{name}/questions.md"] = "## why (1 point)\nWhy?"
        files[f"in/ann/{name}.py"] = f"{RIGHT}why = 'For {name}'"
    assert grade(files)["ann"]["provisional"] == "6"
    assert text("out/written.html").count("For twin") == 1


def test_a_damaged_seed_is_named(grade):
    grade({"in/ann.py": RIGHT})
    grade({"out/seed.txt": "x"}, code=2)
    assert "seed.txt" in grade.said


def test_other_exercises_are_refused_even_for_the_same_students(grade):
    grade({"in/ann.py": RIGHT})
    shutil.copytree("private/section", "private/twin")
    assert totals(grade({}, code=2)) == {"ann": "3"}
    assert "holds marks for section. Name the same exercises" in grade.said


def test_a_mark_by_hand_is_held_once_the_exercise_is_worth_more(grade):
    grade({"in/ann.py": ADDED, "in/bo.py": ADDED})
    grade(by_hand("ann,section,3,", "bo,section,1,"))
    assert "more than the mark by hand, which counts: bo." in grade.said
    ann = grade({"private/section/checks.py": CHECKS.replace("(2)", "(9)")})["ann"]
    assert (ann["total"], ann["status"]) == ("", "needs a look")
    mended = text("out/by_hand.csv").replace("3,,3", "10,,10")
    assert grade({"out/by_hand.csv": mended})["ann"]["total"] == "10"


def from_moodle(name, day, code):
    with ZipFile(name, "w") as archive:
        entry = ZipInfo("Ann_7_assignsubmission_file/a.py", (2027, 3, day, 0, 0, 0))
        archive.writestr(entry, code)
    return name


@pytest.mark.parametrize(
    ("downloads", "total"),
    [
        ([(1, ADDED), (2, RIGHT)], "3"),
        ([(1, ADDED), (2, RIGHT), (1, ADDED)], "3"),
        ([(2, RIGHT), (1, ADDED)], ""),
        ([(1, RIGHT), (2, ADDED), (3, RIGHT)], ""),
    ],
)
def test_moodles_downloads_out_of_order_are_held(grade, downloads, total):
    for day, code in downloads:
        rows = grade({}, source=from_moodle(f"{day}.zip", day, code))
    assert totals(rows) == {"Ann": total}
    rows = grade({}, "--resubmitted", source=f"{max(downloads)[0]}.zip")
    assert totals(rows) == {"Ann": "3"}


def test_a_worksheets_lateness_counts_only_for_the_work_that_it_describes(grade):
    def run(source, files, ann, bo):
        header = "Identifier,Name,Status,Last modified (submission),Grade,Maximum\n"
        sheet = f"{header}Participant 1,Ann,{ann},,3\nParticipant 2,Bo,{bo},,3\n"
        files = {
            f"{source}/{n}_assignsubmission_file_a.py": c for n, c in files.items()
        }
        options = "--gradebook=sheet.csv", "--late-penalty=50"
        return totals(grade(files | {"sheet.csv": sheet}, *options, source=source))

    monday, late = "Submitted,Monday", "Submitted - 3 days late,Friday"
    overdue = "No submission - Assignment is overdue by: 1 day,-"
    assert run("in", {"Ann_1": ADDED}, monday, overdue) == {"Ann": "2"}
    run("b", {"Bo_2": RIGHT}, monday, overdue)
    assert "whether they were late: Bo." in grade.said
    assert run("b", {}, late, late) == {"Ann": "", "Bo": "1.5"}
    for _ in range(2):
        run("c", {"Ann_1": RIGHT}, monday, late)
        assert "whether they were late: Ann." in grade.said
    assert run("c", {}, late, late) == {"Ann": "1.5", "Bo": "1.5"}


def test_a_gradebook_that_was_not_renewed_cannot_be_uploaded_by_mistake(grade):
    files = {"in/li.py": ADDED, "sheet.csv": "Student,ID,Section,HW (7)\nLi,1,B,\n"}
    grade(files, "--gradebook=sheet.csv")
    grade({"in/li.py": RIGHT})
    assert not Path("out/gradebook.csv").exists()
    assert table("out/gradebook (out of date).csv")[0]["HW (7)"] == "2"


def test_data_that_may_not_be_as_the_student_had_them_hold_a_mark(grade):
    code = RIGHT.replace("/ 6", "/ int(open('k.txt').read())")
    files = {
        "private/section/given/k.txt": "6\n",
        "in/none/a.py": code,
        "in/old/a.py": code,
        "in/old/k.txt": "5\n",
        "in/own error/a.py": code.replace("**2", ""),
        "in/own error/k.txt": "6\r\n",
        "in/shell/a.ipynb": notebook("!cp k.txt j.txt", code.replace("k.txt", "j.txt")),
        "in/shell/j.txt": "5",
    }
    assert totals(grade(files)) == {
        "none": "3",
        "old": "",
        "own error": "1",
        "shell": "",
    }


def test_a_script_from_colab_runs_its_magics(grade):
    marker = "# Commented out IPython magic to ensure Python compatibility.\n"
    uses_k = RIGHT.replace("/ 6", "/ K")
    files = {
        "in/cell.py": marker + "# %%time\n" + indent(RIGHT, "# "),
        "in/constant.py": f"K = 1\n{marker}# %%time\n# K = 6\n\n{uses_k}",
        "in/run/a.py": f"{marker}# %run k.py\n{uses_k}",
        "in/run/k.py": "K = 6",
        "in/words.py": f"K = 1\n# %%time\n# K = 6\n\n{uses_k}",
    }
    assert totals(grade(files)) == {
        "cell": "3",
        "constant": "3",
        "run": "3",
        "words": "1",
    }
