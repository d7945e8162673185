"""Folders, zips and gradebooks as course sites make them."""

import csv
import io
from types import SimpleNamespace
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from nnmech.grading import listing, uploads
from nnmech.grading.course.download.roster import open_class
from nnmech.grading.course.gradebook import Gradebook
from nnmech.grading.course.marks import Mark
from nnmech.grading.course.stored import HandIn, MarksFolder
from nnmech.grading.listing import from_disk
from nnmech.grading.uploads import read_work
from tests.grading.course import ADDED, AREA, MODULUS, RIGHT, write


def zipped(files, method=ZIP_DEFLATED):
    data = io.BytesIO()
    with ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def read_class(path):
    with open_class(path, path / "out", ("area", "modulus")) as students:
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
            "doejane": ("11", ["hw_1-1.py"]),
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
    "canvas groups": (
        "ann_101_900_a.py bo_102_900_a.py red_1_103_901_a.py red_2_104_902_a.py "
        "cy_105_903_2024001_a.py",
        {
            "ann": ("101", ["a.py"]),
            "bo": ("102", ["a.py"]),
            "cy": ("105", ["2024001_a.py"]),
            "red_1": ("103", ["a.py"]),
            "red_2": ("104", ["a.py"]),
        },
    ),
    "one student from canvas": (
        "ann_101_900_hw.py ann_101_901_beam.py",
        {"ann": ("101", ["beam.py", "hw.py"])},
    ),
    "blackboard": (
        "HW_1_a_lee_attempt_2027-03-01-10-00-00_old.py "
        "HW_1_a_lee_attempt_2027-03-02-09-00-00_new.py "
        "HW_1_a_lee_attempt_2027-03-02-09-00-00.txt "
        "HW_1_b_lee_attempt_2027-03-01-11-00-00_hw.py",
        {"a_lee": ("HW_1_a_lee", ["new.py"]), "b_lee": ("HW_1_b_lee", ["hw.py"])},
    ),
}
for names in [
    "hw_1_2_ann hw_1_2_bo",
    "hw_1_2024001_ann hw_1_2024002_bo lab_2_2024003_cy",
    "statik_1_2024001_ann statik_1_2024002_bo",
    "me_101_2024001_hw me_101_2024002_hw",
    "ann_2027_3_hw bo_2027_4_hw",
    "group_1_2024001_ann group_1_2024002_bo group_2_2024003_cy",
]:
    LAYOUTS[f"only like canvas: {names}"] = (
        " ".join(f"{name}.py" for name in names.split()),
        {name: ("", [f"{name}.py"]) for name in names.split()},
    )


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
    ("files", "counted", "doubted"),
    [
        ({"101_1_hw.py": RIGHT, "101_2_hw-1.py": ADDED}, "hw-1.py", False),
        ({"101_1_hw.py": RIGHT, "101_2_hw-1.pyw": ADDED}, "hw-1.pyw", False),
        ({"101_1_hw.py": RIGHT, "LATE_101_2_final.py": ADDED}, "final.py", False),
        ({"101_1_hw.py": RIGHT, "LATE_101_2_final.py": AREA}, "final.py", True),
        ({"101_1_hw.py": RIGHT, "LATE_101_2_b.zip": "cut"}, "b.zip", False),
        ({"101_1_a.py": MODULUS, "LATE_101_2_b.py": AREA}, "a.py b.py", False),
        ({"101_1_q-1.py": MODULUS, "101_2_q-2.py": AREA}, "q-1.py q-2.py", False),
        (
            {"101_1_hw.py": RIGHT, "101_2_k.py": "", "LATE_101_3_hw-1.py": ADDED},
            "hw-1.py k.py",
            False,
        ),
        (
            {"101_1_k.py": "", "101_2_k-1.py": "", "101_3_hw.py": "import k"},
            "hw.py k.py",
            False,
        ),
    ],
)
def test_the_latest_upload_counts(tmp_path, files, counted, doubted):
    write(tmp_path, {f"ann_{name}": code for name, code in files.items()})
    with open_class(tmp_path, tmp_path / "out", ("area", "modulus")) as (ann,):
        assert sorted(str(upload.path) for upload in ann.uploads) == counted.split()
        assert bool(ann.doubts) == doubted


def test_a_download_inside_the_folder_is_not_one_student(tmp_path):
    write(tmp_path, {"a/ann_101_900_a.py": RIGHT, "a/bo_102_901_a.py": RIGHT})
    with pytest.raises(ValueError, match="several students"):
        read_class(tmp_path)


@pytest.mark.parametrize(
    "name", ["../a.py", "/a.py", "b/../../a.py", "..\\a.py", "C:a"]
)
def test_a_zip_with_an_escaping_path_is_refused(tmp_path, name):
    write(tmp_path, {"a.zip": zipped({"ann.py": RIGHT, name: ""})})
    with pytest.raises(ValueError, match="leads out of it"):
        read_class(tmp_path / "a.zip")


def test_a_zip_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    write(tmp_path, {"a.zip": zipped({"ann.py": bytes(2**20 + 1)})})
    monkeypatch.setattr(listing, "LARGEST_ZIP_MB", 1)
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


def filled(tmp_path, sheet, students, column=None, encoding=None):
    """The bytes and the remarks, for totals of 2, none and 3 out of 3."""
    write(tmp_path, {"sheet.csv": sheet})
    stored, written = MarksFolder(tmp_path), {}
    stored.hand_ins = {student.name: student for student in students}
    marks = Mark({}, 2, "graded"), Mark({}, None, "grader fault"), Mark({}, 3, "graded")
    records = SimpleNamespace(
        rows=dict(zip(stored.hand_ins, marks, strict=False)),
        scheme=SimpleNamespace(possible=3),
        stored=stored,
        write=written.__setitem__,
    )
    gradebook = Gradebook(tmp_path / "sheet.csv", column, encoding)
    gradebook.match(students)
    remarks = gradebook.fill(records, "out")
    return written["out"], [text.removeprefix("not entered: ") for text in remarks]


def fill(tmp_path, sheet, students, column=None, delimiter=","):
    data, remarks = filled(tmp_path, sheet, students, column)
    return list(csv.reader(data.decode().splitlines(), delimiter=delimiter)), remarks


def student(name, number="", site=""):
    return HandIn(name, name, site, number, checks="today's")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize(
    ("site", "sheet", "column"), [("Canvas", CANVAS, "Beams"), ("Moodle", MOODLE, None)]
)
def test_gradebook(tmp_path, site, sheet, column, by_name, encoding):
    people = [("jane_doe", "11"), ("Jörg Müller", "12"), ("nobody", "1")]
    students = [student(n) if by_name else student(n, i, site) for n, i in people]
    data = sheet.replace("\n", "\r\n").encode(encoding)
    named = encoding if encoding == "cp1252" and by_name else None
    result, left_out = filled(tmp_path, data, students, column, named)
    expected = {
        "Canvas": """\
Student,ID,SIS User ID,SIS Login ID,Section,Beams (77)
    Points Possible,,,,,20.00
"Doe, Jane",11,s1,jdoe,A,13.33
"Müller, Jörg",12,s2,jm,A,4
=1+1,13,s3,x,A,
""",
        "Moodle": MOODLE.replace("Submitted,,", "Submitted,13.33,", 1),
    }
    assert result == expected[site].replace("\n", "\r\n").encode(encoding)
    assert left_out == [
        "Jörg Müller (grader fault; the sheet's 4 is kept)",
        "nobody (not in the sheet)",
    ]


@pytest.mark.parametrize("encoding", [None, "cp932"])
def test_every_other_byte_stays(tmp_path, encoding):
    """Python would write the first letter of this name back as EE E0."""
    sheet = (
        b'sep=;\rLastName;FirstName;ID;Section;"HW (7)"\r\r'
        b'Points Possible;;;;3,00\r\xfb\xfc\x8b\xb4;"A ""B""";11;" -x\ny ";'
    )
    students = [student("髙橋ab", "11", "Canvas")]
    assert filled(tmp_path, sheet, students, None, encoding) == (sheet + b"2", [])


def test_the_points_possible_are_found_under_any_name(tmp_path):
    sheet = CANVAS.replace("Points Possible", "Mögliche Punkte")
    rows, _ = fill(tmp_path, sheet, [student("jdoe")], "beams")
    assert rows[2][5] == "13.33"


def test_names_in_an_unknown_code_page_are_asked_for(tmp_path):
    with pytest.raises(ValueError, match="--encoding"):
        filled(tmp_path, CANVAS.encode("cp1252"), [student("Jörg Müller")], "Beams")


@pytest.mark.parametrize(
    ("sheet", "column", "who"),
    [
        (MOODLE, None, student("Team Red", "11", "Moodle")),
        (CANVAS, "Beams", student("jane", "13", "Canvas")),
        (CANVAS, "Beams", student("anon 11", "11", "Canvas")),
        (CANVAS, "Beams", student("Jane Doe 13")),
    ],
)
def test_a_number_is_not_enough(tmp_path, sheet, column, who):
    data, remarks = filled(tmp_path, sheet, [who], column)
    assert b"13.33" not in data
    assert len(remarks) == 1


def test_a_translated_worksheet_with_decimal_commas(tmp_path):
    sheet = (
        "ID;Name;Gruppe;Bewertung;Bestwertung\n"
        "Teilnehmer/in11;Jane Doe;Rot_1;;10,00\nTeilnehmer/in12;Bo Birch;Blau;;10,00\n"
    )
    rows, _ = fill(
        tmp_path, sheet, [student("Rot 1", "12", "Moodle")], "Bewertung", ";"
    )
    assert [row[3] for row in rows[1:]] == ["6,67", ""]


def test_a_sheet_that_has_been_through_a_spreadsheet(tmp_path):
    sheet = CANVAS.replace("Points Possible", "Points\xa0Possible").replace(
        ",11,", ",11.0,"
    )
    students = [
        student(*who, "Canvas")
        for who in [("doejane", "11"), ("müllerjörg", "12"), ("11", "13")]
    ]
    rows, _ = fill(
        tmp_path, sheet.replace("Student,ID", "STUDENT,Id"), students, "Beams"
    )
    assert [row[5] for row in rows[2:]] == ["13.33", "4", "20"]


def test_a_cell_of_a_worksheet_may_look_like_rows(tmp_path):
    essay = "My inputs:\n" + ", ".join("123456789")
    sheet = MOODLE.replace("Submitted,4", f'"{essay}",4')
    rows, _ = fill(tmp_path, sheet, [student("Jane Doe", "11", "Moodle")])
    assert rows[1][4] == "13.33"
    assert rows[2][3].endswith("8, 9")


def test_namesakes_are_not_guessed(tmp_path):
    students = [student(name) for name in ("Jane Doe", "b", "s3")]
    rows, left_out = fill(tmp_path, CANVAS + "Jane Doe,14\n", students, "Beams (77)")
    assert ["".join(row[5:]) for row in rows[2:]] == ["", "4", "20", ""]
    assert left_out[0] == "Jane Doe (ambiguous)"


@pytest.mark.parametrize(
    ("sheet", "words"),
    [(CANVAS, "choices are: 'Quiz"), ("a,b\n1,2", "neither"), ("", "neither")],
)
def test_an_unusable_gradebook_is_explained(tmp_path, sheet, words):
    with pytest.raises(ValueError, match=words):
        Gradebook(write(tmp_path, {"sheet.csv": sheet}) / "sheet.csv")
