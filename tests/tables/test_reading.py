from io import StringIO

import numpy as np
import pandas as pd
import pytest

from nnmech.tables.packed.rows import Rows
from nnmech.tables.splitting import filled, split, split_csv

NAMES = ["load [N]", "support", "stress (MPa)"]
ROWS = [[1200, "fixed", 10.5], [30, "None", -0.25], [45, "pinned end", 1234.75]]
CLEAN = "load [N],support,stress (MPa)\n1200,fixed,10.5\n30,None,-0.25\n"
CLEAN += "45,pinned end,1234.75\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(ROWS, columns=NAMES).astype({"load [N]": float})

ANSYS = """\ufeff#
# 01/02/2027 10:00:00
# The parameters defined in the project are:
# ,P1 - height [mm],P4 - width [mm],P2 - Equivalent Stress Maximum [MPa]
#
# The following header line defines the name of the columns.
Name,P1,P2,P4
DP 0,10,147.5,22
DP 1,12,102.25,25
"""
COMSOL = ["Model,beam.mph", "Version,COMSOL 6.1", 'Date,"Jan 2 2027, 10:00"', "Table,T"]
COMSOL_NAMES = ["h (mm)", "von Mises stress (N/m^2), Point: 3"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1200", "1.200").replace("1234", "1.234"),
        GERMAN.replace(";", "\t"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "    "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        CLEAN.replace("1200", '"1,200"').replace("-", "−"),
        CLEAN.replace("10.5", "1.05D+01"),
        "Beam study, run 3\nAuthor,me,\n\n" + CLEAN,
        "sep=;\n" + GERMAN,
        "% Model: rig 2\n" + CLEAN,
        CLEAN.replace(")\n", ")\n____,____,____\n"),
        CLEAN.replace("10.5", "1.05d1").replace("30,", "3D+1,"),
        CLEAN.replace("30,", "# 9,old,1\n% 9,old,2\n//9,old,3\n30,"),
        CLEAN.replace("45,", "\ufeff" + CLEAN.partition("\n")[0] + "\n45,"),
        "Modulus,210000,MPa\n" + CLEAN,
        "Input,Input,Output\n" + CLEAN,
        "Three,title,cells\n\n" + CLEAN,
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("45,", CLEAN.partition("\n")[0] + "\n45,"),
        CLEAN.replace("0,", "0 N,").replace("45,", "45N,"),
        "# made by a script\n# " + CLEAN + "# the end\n",
        CLEAN.replace(")\n", ")\nN,,MPa\n"),
        "| " + CLEAN.replace(",", " | ").replace("\n", " |\n| ")[:-2],
    ],
)
def test_every_dialect_gives_the_clean_table(read, text):
    pd.testing.assert_frame_equal(read(text), EXPECTED)


@pytest.mark.parametrize("mark", ["", "#N/A", "#DIV/0!", "NaN"])
@pytest.mark.parametrize("cell", ["1200", "10,5"])
def test_a_failed_case_keeps_its_row(read, mark, cell):
    table = read(GERMAN.replace(cell, mark))
    pd.testing.assert_frame_equal(
        table, EXPECTED.replace(float(cell.replace(",", ".")), np.nan)
    )


@pytest.mark.parametrize("first", ["#1,x,2", "a,x,#N/A", "a,x,failed", "a,y,diverged"])
def test_an_odd_first_row_is_neither_header_nor_comment(read, first):
    table = read(f"job,kind,y\n{first}\nb,y,2\nc,y,4\n")
    assert (list(table), len(table)) == (["job", "kind", "y"], 3)


def test_ansys_design_points_get_their_names(read):
    names = ["height [mm]", "Equivalent Stress Maximum [MPa]", "width [mm]"]
    assert read(ANSYS)[names].to_numpy().tolist() == [[10, 147.5, 22], [12, 102.25, 25]]


@pytest.mark.parametrize("separator", [",", None])
def test_comsol_keeps_its_header_and_first_row(read, separator):
    if separator:
        lines = [f"% {line}" for line in COMSOL]
        lines += ['% {},"{}"'.format(*COMSOL_NAMES), "10,1.5E8", "12,1.25E8"]
    else:
        lines = [f"% {line.replace(',', ':   ', 1)}" for line in COMSOL]
        rows = ("% h (mm)", COMSOL_NAMES[1]), (10, "1.5E8"), (12, "1.25E8")
        lines += [f"{a:<25}{b}" for a, b in rows]
    table = read("\n".join(lines))
    assert list(table) == COMSOL_NAMES
    assert table.to_numpy().tolist() == [[10, 1.5e8], [12, 1.25e8]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1,234;5\n2,500;6\n", 'row 2, column "a": "1,234" could have a decimal'),
        ("a;b\n1.234;5\n2.500;6\n", 'row 2, column "a": "1.234" could have a decimal'),
        ("a;b\n1,5;5\n2;6.25\n", "decimal comma, but row 3.*decimal point"),
        (CLEAN.replace("10.5", "10,5"), "row 2 has 4 cells, but the header has 3"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "row 3 has 2 cells.*write NaN"),
        (CLEAN.replace("support", "load [N]"), "two columns are called"),
        (CLEAN.replace("fixed", '"fixed'), "quotation mark"),
        ("1,2\n3,4\n", "needs a header row"),
        ("", "no table found"),
        ('a,b,n\n1,2,x\n3,4,"big\n5,6', "row 3: a quotation mark"),
        ('mat,F\nsteel,1.5\n",2.5\n",3.5\n', "row 3: a quotation mark"),
        ("F;class\n1.200;8.8\n950;12.9\n", '"1.200" could have a decimal mark'),
        ("# F h s\n# run by me\n1 2 3\n", "rows 1 and 2 could each be the header"),
        ("# F h\n1 2\n# h F\n3 4\n", "row 3 puts the columns in another order"),
        ("F,h,s,note\n120.5,19.1,55.2\n", "row 2 has 3 cells.*--names"),
        ('"F" "h"\n"1" 120.5 19.1\n', "header"),
        ("F,100,200\n120.5,19.1,55.2\n", "needs a header row"),
        ("F\th\n2.729\t19\n643\t16\n", 'row 2, column "F": "2.729" could.*--decimal'),
        ("F  h\n2.729  19\n643  16\n", '"2.729" could have a decimal mark'),
        ("F\n2.729\n643\n", '"2.729" could have a decimal mark'),
        ("F\n2,729\n1,643\n", '"2,729" could have a decimal mark'),
        ("F\th\n2.729\t1.250\n1.643\t16.000\n", '"2.729" could have a decimal mark'),
        ("mat       F     h\noak       1.5   2\nAl 6061         3\n", "row 3 .*NaN"),
        ("mat      F    h   note\nRun 1    15   2\nRun 2    16   3\n", "row 2 .*NaN"),
        (
            "F    h    mat\n1    2    oak\n3         6061 T6\n5    6    ash\n",
            "row 3 .*NaN",
        ),
        ("Maß       F     h\nöööö      1.5   2\näää 606         3\n", "row 3 .*NaN"),
        ("F   h\n   1.0e+03 *\n\n  1.2000  0.0105\n", "row 2: .* factor that MATLAB"),
        ("   1.0e-04 *\n\nF  h\n  1.2000  0.0105\n", "row 1: .* factor that MATLAB"),
        ("F,A\n1,2 mm2\n3,4 mm2\n5,6 mm3\n", '"6 mm3" is not in mm2'),
        ("F,h\nload,height\n1,2\n3,4\n", "rows 1 and 2 could each be the header"),
        ("F,h\n1,2\n3,4\n\nh,F\n5,6\n", "row 5 has words.*another header"),
        ("F,h\n1,2 mm\n3,4 mm\n5,6 cm\n", 'row 4, column "h": "6 cm" is not in mm'),
        ("F,e\n1,2%\n3,4%\n5,0.06\n", 'row 4, column "e": "0.06" is not in %'),
        ("*****\nField Output Report, written today\n\nODB: a.odb\n", "Abaqus report"),
        (
            ANSYS
            + "# A non-parametric change invalidated the results\nDP 0,10,181,22\n",
            "line 10: a non-parametric change.*different models",
        ),
        (
            ANSYS + "# ,P1 - height [mm],P5 - mass [kg]\nName,P1,P5\nDP 0,10,3\n",
            "line 11: the parameters .* change",
        ),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_cause(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_ansys_names_may_start_straight_after_the_comment_sign(read):
    text = "# P1 - b [mm], P2 - Force, X [N], \n# P10 - s [MPa] \nName, P1, P10, P2\n"
    table = read(text + "DP 0, 2, 5, 7\n")
    assert list(table) == ["Name", "b [mm]", "s [MPa]", "Force, X [N]"]


@pytest.mark.parametrize("value", ["lambda=1", "t=0.5 s", "freq=10 Hz, L=2"])
def test_comsol_names_that_overflow_their_columns(read, value):
    names = ["x", "von Mises stress, top (N/m^2)"]
    names += [f"Flux{n} (1/(m^2*s)) @ {value}" for n in (1, 2)]
    header = "".join(f"{name:<24} " for name in ["% x", *names[1:]])
    table = read(f"% Model: a.mph\n{header}\n1    2    3    4\n")
    assert table.iloc[0].to_dict() == dict(zip(names, [1, 2, 3, 4], strict=True))


def test_comsol_names_that_run_together_can_be_given(read):
    text = "% Model: a.mph\n% a name of more than 25 letters and another\n1    2\n"
    with pytest.raises(ValueError, match=r"line 2: .* run together.*--names"):
        read(text)
    assert read(text, names=["a", "b"]).to_dict("list") == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("F,h,s\nlb,in,psi\n1,2,3\n", {"F": "lb", "h": "in", "s": "psi"}),
        ("# F h s\n# [N] (mm) W/(mK)\n1 2 3\n", {"F": "N", "h": "mm", "s": "W/(mK)"}),
        ("F;h;s\n$1;2,0 mm;300%\n", {"F": "$", "h": "mm", "s": "fraction"}),
        ("F,h,s\nkN,1e-3 m,1\n1,2,3\n", {"F": "kN", "h": "1e-3 m", "s": "1"}),
    ],
)
def test_units_are_kept_apart_from_numbers(read, text, units):
    table = read(text)
    assert table.to_dict("list") == {"F": [1], "h": [2], "s": [3]}
    assert table.attrs["units"] == units


@pytest.mark.parametrize(
    "labels",
    [
        ["1D2", "3D1"],
        ["1_2", "3_4"],
        ["304L", "316L"],
        ["3K", "12K"],
        ["0°/90°", "45°/90°"],
        ["10N", "10S"],
        ["6061 T6", "7075 T6"],
    ],
)
def test_labels_are_not_numbers(read, labels):
    table = read("mat,F\n{},1\n{},2\n".format(*labels))
    assert table.mat.tolist() == labels


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("F\th\n2.729\t19\n643\t16\n", {"decimal": ","}),
        ('F,h\n"2,729",19\n643,16\n', {"decimal": "."}),
        ("2729,19\n643,16\n", {"names": ["F", "h"]}),
        ("a,b\n2729,19\n643,16\n", {"names": ["F", "h"]}),
        ("1,2\n2729,19\n643,16\n", {"names": ["F", "h"], "header": 1}),
        ("a,b\nF,h\n2729,19\n643,16\n", {"header": 2}),
        ("F,h\nload,height\nN,mm\n2729,19\n643,16\n", {"header": 1}),
        ("F,h\nload,height\nN,mm\n2729,19\n643,16\n", {"columns": ["h"]}),
        ("Inputs,F,h\nF,h\n2729,19\n643,16\n", {"columns": ["F", "h"]}),
        ("F:h\n2729:19\n643:16\n", {"separator": ":"}),
        ("F h\n2729 19\n643 16\n", {"separator": " "}),
    ],
)
def test_the_user_can_settle_a_doubt(read, text, settings):
    assert read(text, **settings).to_dict("list") == {"F": [2729, 643], "h": [19, 16]}


def test_a_column_that_is_not_needed_cannot_spoil_the_others(read):
    text = "mat;F;note;note\n1.4301;2,5;a;1 mm\n1.0038;1.200;b;2 cm\n"
    table = read(text, columns=["F"])
    assert table.F.tolist() == [2.5, 1200]
    assert table.mat.tolist() == ["1.4301", "1.0038"]
    assert table["note (column 4)"].tolist() == ["1 mm", "2 cm"]
    assert read("F;h\n1.785;36,8\n", columns=["F"]).F.tolist() == [1785]
    with pytest.raises(ValueError, match=r'"1\.200" could have a decimal mark'):
        read(text.replace("2,5", "25"), columns=["F"])


@pytest.mark.parametrize(
    "rows",
    [
        "2.729e+00  1.250e+00\n1.643e+01  1.600e+01",
        "2.729  1.25\n16.43  16",
        "2.729 1.25\n16.43   16",
        "2.729      1.25\n16.4300000000 16",
    ],
)
def test_aligned_numbers_may_be_untidy(read, rows):
    table = read(f"F      h\n{rows}\n")
    assert table.to_dict("list") == {"F": [2.729, 16.43], "h": [1.25, 16]}


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("unit", ["", " N/mm2", "°C"])
def test_each_number_is_read_to_its_last_digit(read, mark, unit):
    random = np.random.default_rng(0)
    values = random.normal(size=300) * 10.0 ** random.integers(-9, 12, 300)
    forms = random.choice(["", ".2f", ",.1f", "+.4e", ".0f", ".15g", ".70f"], 300)
    cells = list(map(format, values.tolist(), forms))
    marks = str.maketrans(".,", ".," if mark == "." else ",.")
    rows = "".join(f"x;{cell.translate(marks)}{unit}\n" for cell in cells)
    expected = [float(cell.replace(",", "")) for cell in cells]
    assert read("a;b\n" + rows).b.tolist() == expected


@pytest.mark.parametrize("separator", [",", ", ", ";", " "])
def test_every_cell_may_be_quoted(read, separator):
    text = '"job"|"F"\n"r1"|"2"\n""|""\n"r2"|"3"\n'.replace("|", separator)
    assert read(text).to_dict("list") == {"job": ["r1", "r2"], "F": [2, 3]}


@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_an_inch_mark_stays(read, separator):
    text = 'F|bolt\n1|3/4"\n2|M8\n'.replace("|", separator)
    assert read(text).bolt.tolist() == ['3/4"', "M8"]


def test_long_cells_that_start_alike_stay_apart(read):
    notes = [f"{'cracked ' * 9}{end}" for end in ("left", "right", "left")]
    assert read("F,note\n" + "".join(f"1,{n}\n" for n in notes)).note.tolist() == notes


@pytest.mark.parametrize("separator", ",\t§")
def test_text_without_quotes_is_cut_as_the_csv_module_would(separator):
    random = np.random.default_rng(0)
    text = "".join(random.choice([*"1aé- \n", separator], 3000)) + "\n"
    rows = Rows.of(split_csv(text.splitlines(True), separator, by_hand=True))
    assert list(split(text, separator)) == list(filled(rows))


def test_a_wrong_decimal_mark_is_not_half_obeyed(read):
    with pytest.raises(ValueError, match=r'row 3.*"19\.05" does not have the decimal'):
        read("F,h\n1,2.729\n2,19.05\n", decimal=",")


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_survives_any_dialect(read, seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(3, 40), random.integers(2, 6)
    values = random.normal(size=(rows, width)) * 10.0 ** random.integers(-3, 7, width)
    table = pd.DataFrame(values.round(4), columns=[f"x{j} [N]" for j in range(width)])
    table.insert(random.integers(width), "kind", random.choice(["a b", "c"], rows))
    separator, decimal = [",.", ";,", ";.", "\t.", "\t,", "|,"][seed % 6]
    text = table.to_csv(sep=separator, decimal=decimal, index=False, quoting=seed % 3)
    pd.testing.assert_frame_equal(read("Study 3\n" * (seed % 2) + text), table)


@pytest.mark.parametrize(
    "first",
    ["40-50,2-3", "low,high", "5OOO,2O", "n.a.,broke", "(5.2),(3)", "(open),(open)"],
)
def test_a_first_case_in_words_is_not_lost(read, first):
    table = read(f"id,F,h\nQ1,{first}\nQ2,50,2\nQ3,60,3\n", columns=["F", "h"])
    assert table.id.tolist() == ["Q1", "Q2", "Q3"]


@pytest.mark.parametrize("text", ["F\th\n1.785\t36,8\n", 'F,nodes\n1.785,"1,2"\n'])
def test_a_comma_in_a_column_that_is_not_needed_raises_a_doubt(read, text):
    with pytest.raises(ValueError, match="could have a decimal mark"):
        read(text, columns=["F"])


@pytest.mark.parametrize("names", [["F", "10 Hz", "20 Hz"], ["% strain", "h", "s"]])
def test_names_may_look_like_quantities_or_comments(read, names):
    assert list(read(",".join(names) + "\n120.5,19.1,55.2\n")) == names


def test_a_logger_may_leave_out_its_empty_last_cells(read):
    table = read("F\th\tComment\n1\t2\n3\t4\tslip\n5\t6\n", header=1)
    assert table.fillna("").to_numpy().tolist() == [
        [1, 2, ""],
        [3, 4, "slip"],
        [5, 6, ""],
    ]


@pytest.mark.parametrize("ending", ["/16", "×10^6", "-T6"])
def test_a_common_ending_is_not_always_a_unit(read, ending):
    cells = [f"{n}{ending}" for n in range(1, 15)]
    assert read("a,b\n" + "".join(f"{cell},2\n" for cell in cells)).a.tolist() == cells


@pytest.mark.parametrize("first", ["A,", "NaN,NaN", "-,-"])
def test_a_row_without_values_is_not_lost(read, first):
    assert len(read(f"{first}\nB,2\nC,5\n", names=["x", "y"])) == 3
    assert len(read(f"x,y\n{first}\nB,2\nC,-\nD,5\n", columns=["y"])) == 4


@pytest.mark.parametrize("units", ["-,-", "[-],(-)", "\u2013,\u2212", "-,", " - , - "])
@pytest.mark.parametrize("settings", [{}, {"columns": ["y"]}, {"header": 1}])
def test_dashes_under_the_header_are_units(read, units, settings):
    table = read(f"x,y\n{units}\n1,2\n3,5\n", **settings)
    assert table.to_dict("list") == {"x": [1, 3], "y": [2, 5]}
    assert not table.attrs


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x,y\nmm,N\n-,-\n1,2\n3,5\n", [3, 4, 5]),
        ("x,y\n-,-\nmm,N\n1,2\n3,5\n", [4, 5]),
        ("x,y\n-,-\n1,2\n-,-\n3,5\n", [2, 3, 4, 5]),
        ("job,x,y\nA,-,-\nB,1,2\nC,3,5\n", [2, 3, 4]),
        ("x,y\n-,-\n" + "1,2\n" * 300 + "-,-\n", list(range(3, 304))),
    ],
)
def test_other_dashes_are_cases_without_values(read, text, rows):
    assert read(text, numbered=True, all_rows=True).index.tolist() == rows


@pytest.mark.parametrize(
    "form", ["%.3f", "%9.3f", "%.3f %.3f", "%9.3f %9.3f", "%d %.3f", "%.3f|%.3f"]
)
def test_three_decimals_from_a_program_are_decimals(read, form):
    width = form.count("%")
    values = np.array([[12, 1.25], [250, 16], [7, 125.375]])[:, -width:]
    header = ("|" if "|" in form else " ").join("Fh"[:width])
    np.savetxt(file := StringIO(), values, form, header=header)
    assert read(file.getvalue()).to_numpy().tolist() == values.tolist()


def test_a_percentage_is_rounded_once(read):
    cells = ["1.1", "-.7", "5.", "2.5E+3", "1e9999999"]
    table = read("e,F\n" + "".join(f"{cell}%,1\n" for cell in cells))
    assert table.e.tolist() == [0.011, -0.007, 0.05, 25, np.inf]


@pytest.mark.parametrize("separator", ", ")
def test_a_table_on_its_side_is_refused_for_its_width(read, separator):
    with pytest.raises(ValueError, match=r"3,000 columns .* must be a row"):
        read((separator.join(["1.5"] * 3000) + "\n") * 2)


def test_a_huge_first_cell_does_not_hide_the_separator(read):
    assert read(f"note,F\n{'x' * 600_000},1\ny,2\nz,7\n").F.tolist() == [1, 2, 7]


def test_a_long_title_and_empty_cells_are_no_columns(read):
    assert len(read("# " + "word " * 3000 + "\nF h\n1 2\n3 5\n")) == 2
    assert len(read("F,h\n1,2\n3,5\n".replace("\n", "," * 3000 + "\n"))) == 2


def test_a_note_may_have_commas_and_line_breaks(read):
    note = "cracked at weld, left side,\nrepeated"
    assert read(f'a,b,note\n1,2,"{note}"\n3,4,x\n').note.tolist() == [note, "x"]


@pytest.mark.parametrize("name", ["#", "# of cycles"])
def test_a_name_may_start_with_the_comment_sign(read, name):
    assert read(f"{name},a\n1,2\n# end\n", columns=[name])[name].tolist() == [1]


@pytest.mark.parametrize("last", ["\n7,8\n", "# end\n", "7,#N/A\n", '"1,000",8\n'])
def test_a_long_table_is_read_like_a_short_one(read, last):
    body = "".join(f"{n},{n % 97 / 8}\n" for n in range(5000))
    short, long = (
        read(f"Title\na,b\nN,mm\n{rows}{last}", numbered=True)
        for rows in ("".join(body.splitlines(True)[-9:]), body)
    )
    pd.testing.assert_frame_equal(long[4991:], short.set_axis(short.index + 4991))
    assert long.attrs == short.attrs == {"units": {"a": "N", "b": "mm"}}


def test_a_long_table_may_not_end_in_a_total(read):
    values = np.random.default_rng(0).random((5000, 2))
    text = pd.DataFrame([*values, values.sum(axis=0)], columns=["a", "b"]).to_csv(
        index=False
    )
    with pytest.raises(ValueError, match="row 5002 holds the sum"):
        read(text)
