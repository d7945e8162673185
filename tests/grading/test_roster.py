"""Folders, zips and gradebooks as course sites make them."""

import csv
import io
from types import SimpleNamespace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from nnmech.grading import uploads
from nnmech.grading.course.gradebook import Gradebook
from nnmech.grading.course.records import Row
from nnmech.grading.course.roster import Student, open_class
from nnmech.grading.uploads import from_disk, read_work
from tests.grading.course import RIGHT, write


def zipped(files, method=ZIP_DEFLATED):
    data = io.BytesIO()
    with ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def read_class(path):
    with open_class(path, path / "out") as students:
        return {s.name: (s.id, list(read_work(s.uploads).files)) for s in students}


LAYOUTS = {
    "plain": (
        "ann.py ann.lee.py bo/x/a.py cy.pdf marks.csv .DS_Store __MACOSX/._ann.py",
        {
            "ann": ("", ["ann.py"]),
            "ann.lee": ("", ["ann.lee.py"]),
            "bo": ("", ["x/a.py"]),
            "cy": ("", []),
        },
    ),
    "canvas": (
        "doejane_11_901_hw_1.py doejane_11_905_hw_1-1.py liwei_LATE_12_902_a.py "
        "liwei_13_903_a.py LATE_anon_x7Kq_904_a.py roemax_14_text.html",
        {
            "anon x7Kq": ("x7Kq", ["a.py"]),
            "doejane": ("11", ["hw_1.py", "hw_1-1.py"]),
            "liwei (12)": ("12", ["a.py"]),
            "liwei (13)": ("13", ["a.py"]),
            "roemax": ("14", []),
        },
    ),
    "moodle": (
        "Zoë-Ng_7_assignsubmission_file_/a.py Bo_8_assignsubmission_file/b.py "
        "Cy_9_assignsubmission_file_c_1.py Cy_9_assignsubmission_onlinetext_/t.html",
        {"Bo": ("8", ["b.py"]), "Cy": ("9", ["c_1.py"]), "Zoë-Ng": ("7", ["a.py"])},
    ),
    "only like canvas": (
        "hw_1_2_ann.py hw_1_2_bo.py",
        {name: ("", [f"{name}.py"]) for name in ("hw_1_2_ann", "hw_1_2_bo")},
    ),
}


@pytest.mark.parametrize("packing", ["folder", "zip", "zipped folder"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, layout, packing):
    names, expected = LAYOUTS[layout]
    prefix = "" if packing == "zip" else "week 3/"
    files = {prefix + name: RIGHT for name in names.split()}
    if packing == "folder":
        assert read_class(write(tmp_path, files) / prefix) == expected
    else:
        assert (
            read_class(write(tmp_path, {"a.zip": zipped(files)}) / "a.zip") == expected
        )


@pytest.mark.parametrize(
    "name", ["../a.py", "/a.py", "b/../../a.py", "..\\a.py", "C:a"]
)
def test_a_zip_with_an_escaping_path_is_refused(tmp_path, name):
    write(tmp_path, {"a.zip": zipped({"ann.py": RIGHT, name: ""})})
    with pytest.raises(ValueError, match="leads out of it"):
        read_class(tmp_path / "a.zip")


def test_a_zip_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    write(tmp_path, {"a.zip": zipped({"ann.py": bytes(2**20 + 1)})})
    monkeypatch.setattr(uploads, "LARGEST_ZIP_MB", 1)
    monkeypatch.delattr(ZipFile, "open")
    with pytest.raises(ValueError, match="the limits are 1 MB"):
        read_class(tmp_path / "a.zip")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.ipynb", "{", "damaged"),
        ("a.ipynb", "[" * 10**5, "not read"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": 1}]}', "damaged"),
        ("a.py", "#" * (uploads.MOST_CODE + 1), "characters in all"),
        ("a.zip", "no zip", "not a zip"),
        ("a.zip", zipped({"../a.py": ""}), "leads out"),
        ("a.zip", zipped({"a.py": bytes(26 * 2**20)}), "larger than 25 MB"),
        ("a.zip", zipped({"a.py": ""}, ZIP_BZIP2), "unusual method"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_noted_and_the_others_are_read(tmp_path, name, content, words):
    files = {name: content, "own.zip": zipped({"b.py": RIGHT})}
    work = read_work(from_disk(write(tmp_path, files)))
    assert list(work.files) == ["own.zip/b.py"]
    assert words in work.notes[0]


def test_links_are_not_followed(tmp_path):
    write(tmp_path, {"private/solution.py": RIGHT, "ann/a.txt": ""})
    (tmp_path / "ann/a.py").symlink_to(tmp_path / "private/solution.py")
    (tmp_path / "ann/folder").symlink_to(tmp_path / "private")
    work = read_work(from_disk(tmp_path / "ann"))
    assert not work.files
    assert "link" in work.notes[0]


def test_a_students_folder_cannot_be_a_link(tmp_path):
    write(tmp_path, {"private/solution.py": RIGHT, "class/bo.py": RIGHT})
    (tmp_path / "class/ann").symlink_to(tmp_path / "private")
    assert read_class(tmp_path / "class")["ann"] == ("", [])


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5),Beams (77),Current Score
    Points Possible,,,,,10.00,20.00,(read only)
"Doe, Jane",11,s1,jdoe,A,9,,90
"Müller, Jörg",12,s2,jm,A,8,4,80
=1+1,13,s3,x,A,-1,,70
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)
Participant 11,Jane Doe,j@example.org,Submitted,,20.00,-
Participant 12,Jörg Müller,m@example.org,Submitted,4,20.00,-
Participant 13,=1+1,x@example.org,Submitted,,20.00,-
"""


def fill(tmp_path, sheet, students, column=None, delimiter=",", encoding=None):
    """Totals of 2, none and 3 out of 3."""
    write(tmp_path, {"sheet.csv": sheet})
    totals = zip(students, [2, None, 3], strict=True)
    rows = {student.name: Row([], total, "grader fault") for student, total in totals}
    records, out = SimpleNamespace(rows=rows, possible=3), tmp_path / "filled.csv"
    gradebook = Gradebook(tmp_path / "sheet.csv", column, encoding)
    left_out = gradebook.fill(students, records, out)
    lines = out.read_text(encoding="utf-8-sig").splitlines()
    return list(csv.reader(lines, delimiter=delimiter)), left_out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    ("site", "sheet", "column"), [("Canvas", CANVAS, "Beams"), ("Moodle", MOODLE, None)]
)
def test_gradebook(tmp_path, site, sheet, column, by_name, encoding):
    people = [("jane_doe", "11"), ("Jörg Müller", "12"), ("nobody", "1")]
    students = [Student(n) if by_name else Student(n, i, site) for n, i in people]
    data = sheet.replace("\n", "\r\n").encode(encoding)
    named = encoding if encoding == "cp1252" else None
    rows, left_out = fill(tmp_path, data, students, column, encoding=named)
    expected = sheet.replace("9,,90", "9,13.33,90").replace("=1+1", "'=1+1")
    expected = expected.replace(
        "j@example.org,Submitted,", "j@example.org,Submitted,13.33"
    )
    assert rows == list(csv.reader(expected.splitlines()))
    assert left_out == ["Jörg Müller (grader fault)", "nobody (not in the sheet)"]


def test_a_translated_worksheet_with_decimal_commas(tmp_path):
    sheet = "ID;Name;Bewertung;Bestwertung\nTeilnehmer/in11;Jane Doe;;10,00\n"
    students = [
        Student(n, i, "Moodle") for n, i in [("a", "11"), ("b", "2"), ("c", "1")]
    ]
    rows, _ = fill(tmp_path, sheet, students, "Bewertung", ";")
    assert rows[1] == ["Teilnehmer/in11", "Jane Doe", "6,67", "10,00"]


def test_a_sheet_that_has_been_through_a_spreadsheet(tmp_path):
    sheet = CANVAS.replace("Points Possible", "Points\xa0Possible").replace(
        ",11,", ",11.0,"
    )
    students = [Student(name, name, "Canvas") for name in ("11", "12", "13")]
    rows, _ = fill(
        tmp_path, sheet.replace("Student,ID", "STUDENT,Id"), students, "Beams"
    )
    assert [row[6] for row in rows[2:]] == ["13.33", "4", "20"]


def test_a_cell_of_a_worksheet_may_look_like_rows(tmp_path):
    essay = "My inputs:\n" + ", ".join("123456789")
    sheet = MOODLE.replace("Submitted,4", f'"{essay}",4')
    rows, _ = fill(
        tmp_path, sheet, [Student(n, n, "Moodle") for n in ("11", "12", "13")]
    )
    assert rows[1][4] == "13.33"
    assert rows[2][3].endswith("8, 9")


def test_namesakes_are_not_guessed(tmp_path):
    students = [Student(name) for name in ("Jane Doe", "b", "s3")]
    rows, left_out = fill(tmp_path, CANVAS + "Jane Doe,14\n", students, "Beams (77)")
    assert [row[6] for row in rows[2:]] == ["", "4", "20", ""]
    assert left_out[0] == "Jane Doe (ambiguous)"


@pytest.mark.parametrize(
    ("sheet", "words"),
    [(CANVAS, "choices are: 'Quiz"), ("a,b\n1,2", "neither"), ("", "neither")],
)
def test_an_unusable_gradebook_is_explained(tmp_path, sheet, words):
    with pytest.raises(ValueError, match=words):
        Gradebook(write(tmp_path, {"sheet.csv": sheet}) / "sheet.csv")
