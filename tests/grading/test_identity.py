"""Work is neither lost nor given to someone else because of how it is named."""

import pytest

from nnmech.cli import main
from nnmech.grading.course.roster import open_class
from nnmech.grading.course.sites import has_words_of
from tests.grading.course import RIGHT, write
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
