"""Work is neither lost nor given to someone else because of how it is named."""

import pytest

from nnmech.cli import main
from nnmech.grading.course.download.roster import open_class
from nnmech.grading.course.download.sites import has_words_of
from tests.grading.course import ADDED, AREA, MODULUS, RIGHT, text, totals, write
from tests.grading.test_roster import zipped


def students_of(folder, files):
    write(folder, {"late.zip": zipped(files)})
    with open_class(folder / "late.zip", folder / "out", ["area"]) as students:
        return {
            s.name: (sorted(str(u.path) for u in s.uploads), s.doubts) for s in students
        }


def test_numbered_parts_of_one_hand_in_are_all_kept(tmp_path):
    files = {"doe_101_9001_part-1.py": RIGHT, "doe_101_9002_part-2.py": "def f(): pass"}
    assert students_of(tmp_path, files) == {"doe": (["part-1.py", "part-2.py"], [])}


def test_a_resubmission_that_loses_an_answer_is_held(tmp_path):
    files = {"doe_101_9001_hw.py": RIGHT, "doe_101_9002_hw-1.py": "x = 1"}
    assert "lacks area" in students_of(tmp_path, files)["doe"][1][0]


def test_a_moodle_group_and_a_person_may_share_a_number(tmp_path):
    files = {f"{n}_7_assignsubmission_file/hw.py": RIGHT for n in ("Team A", "Zed Two")}
    assert list(students_of(tmp_path, files)) == ["Team A", "Zed Two"]


def test_a_zip_of_one_students_folder(tmp_path):
    files = {"Jane Doe/hw.py": RIGHT, "Jane Doe/helper.py": ""}
    assert list(students_of(tmp_path, files)) == ["Jane Doe"]


def test_a_name_inside_another_is_not_that_person():
    assert has_words_of("Zoë Lee", "Group A-Zoe Lee")
    assert not has_words_of("Ann Lee", "Joanna Leeson")


@pytest.mark.parametrize("name", ["grades.csv", "by_hand.csv", "gradebook.csv"])
def test_an_export_in_the_marks_folder_is_not_overwritten(tmp_path, capsys, name):
    write(tmp_path, {"in/ann.py": RIGHT, f"out/{name}": "Student,ID,HW (1)\n"})
    out = tmp_path / "out"
    options = [f"--out={out}", f"--gradebook={out / name}", "--unconfined"]
    assert main(["grade", str(tmp_path / "in"), *options]) == 2
    assert "would be overwritten" in capsys.readouterr().err


def test_only_a_known_suffix_is_taken_off_a_name(tmp_path):
    names = "john.smith john.doe john.py ann.lee.py.txt ann.lee.PDF bo.tar.gz bo.ipynb"
    students = students_of(tmp_path, dict.fromkeys(names.split(), RIGHT))
    assert list(students) == ["ann.lee", "bo", "john", "john.doe", "john.smith"]


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ("ex_11_900_a helper_12_901_a helper_12_902_b doe_13_903_a", "doe ex helper"),
        ("lab1_101_900_a lab2_102_901_hw lab2_102_902_b", "lab1 lab2"),
        ("lab_1_101_900_a project_2_102_901_a", "lab_1 project_2"),
        ("main_LATE_11_900_a", "main"),
        (
            "doe_13_903_a hw_1_2024001_ann hw_1_2024002_bo",
            "doe hw_1_2024001_ann hw_1_2024002_bo",
        ),
        (
            "static_2_2024003_cy statik_1_2024001_ann statik_1_2024002_bo",
            "static statik_1_2024001_ann statik_1_2024002_bo",
        ),
    ],
)
def test_canvas_names_that_look_like_coursework(tmp_path, files, students):
    found = students_of(tmp_path, {f"{name}.py": RIGHT for name in files.split()})
    assert list(found) == students.split()


def test_moodle_copies_are_rivals_and_the_best_is_named(grade):
    folder = "in/Ann Ash_7_assignsubmission_file"
    rows = grade({f"{folder}/hw.py": RIGHT, f"{folder}/hw (1).py": ADDED})
    assert totals(rows) == {"Ann Ash": "3"}
    assert "counted is <code>hw.py" in text("out/feedback/Ann_Ash.html")


def test_one_students_zip_of_files_named_after_the_exercises(grade):
    files = {"Jane Doe/section.py": RIGHT, "Jane Doe/neuron.py": "x = 1"}
    assert totals(grade({"a.zip": zipped(files)}, source="a.zip")) == {"Jane Doe": "3"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"week3/ann.py": RIGHT, "week3/bo/a.py": ADDED}, {"week3": ""}),
        (
            {"Section A/ann.py": RIGHT, "Section A/bo.py": ADDED, "cy.py": ADDED},
            {"Section A": "", "cy": "2"},
        ),
        ({"ann/draft.py": ADDED, "ann/hw.py": RIGHT}, {"ann": "3"}),
        ({"ann/a.py": AREA, "ann/b.py": MODULUS}, {"ann": "3"}),
    ],
)
def test_a_folder_that_may_hold_a_class_gets_no_mark(grade, files, expected):
    assert totals(grade({f"in/{n}": code for n, code in files.items()})) == expected


def test_a_canvas_groups_other_members_are_named_in_the_summary(grade):
    sheet = (
        "Student,ID,Section,HW (7)\nAnn Ash,101,A,\nBo Birch,102,A,\nCy Cedar,103,A,\n"
    )
    files = {"in/reds_101_900_a.py": RIGHT, "in/cedarcy_103_901_a.py": ADDED}
    grade(files | {"sheet.csv": sheet}, "--gradebook=sheet.csv")
    assert text("out/gradebook.csv").endswith(
        "A,3\nBo Birch,102,A,\nCy Cedar,103,A,2\n"
    )
    for said in grade.said, text("out/summary.html"):
        assert "entered for Ann Ash alone: reds" in said
        assert "may be among those without a mark: Bo Birch\n" in said.replace(
            "<", "\n"
        )


def test_a_zip_may_list_its_own_root(tmp_path):
    assert list(students_of(tmp_path, {"/": "", "ann.py": RIGHT})) == ["ann"]


@pytest.mark.parametrize("source", ["in", "in.zip"])
def test_code_beside_a_virtual_environment_is_found(grade, source):
    files = {"ann/hw.py": ADDED, "ann/pyvenv.cfg": "", "ann/bin/tool.py": RIGHT}
    files["bo.py"] = RIGHT
    files = {f"in/{n}": code for n, code in files.items()} | {"in.zip": zipped(files)}
    assert totals(grade(files, source=source)) == {"ann": "2", "bo": "3"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"late/kim.py": RIGHT}, {"kim": "3"}),
        ({"kim/mine.py": RIGHT}, {"kim": "3"}),
        ({"kim/mine.py": RIGHT, "kim/mine.ipynb": ADDED}, {"kim": "3"}),
        ({"kim/one.py": AREA, "kim/two.py": MODULUS}, {"kim": "3"}),
        ({"Statik/kim.py": RIGHT, "Statik/bo.py": AREA}, {"bo": "1", "kim": "3"}),
    ],
)
def test_a_zip_of_one_folder_is_a_class_or_a_person(grade, files, expected):
    assert totals(grade({"a.zip": zipped(files)}, source="a.zip")) == expected


def test_a_classs_zip_in_the_folder_is_not_a_student(grade):
    plain = zipped({"ann.py": RIGHT, "bo.py": ADDED})
    rows = grade({"in/submissions.zip": plain, "in/cy.py": RIGHT})
    assert totals(rows) == {"cy": "3", "submissions": ""}
    canvas = zipped({"ann_101_900_a.py": RIGHT, "bo_102_901_a.py": ADDED})
    grade({"in/x.zip": canvas}, code=2)
    assert "x.zip holds the work of several students" in grade.said


def test_a_folders_number_is_not_taken_for_a_short_one_of_canvass(grade):
    sheet = "Student,ID,Section,HW (7)\nAnn Ash,11,A,\n"
    grade({"in/11/a.py": RIGHT, "sheet.csv": sheet}, "--gradebook=sheet.csv")
    assert text("out/gradebook.csv") == sheet
