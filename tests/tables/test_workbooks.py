from io import BytesIO

import openpyxl
import pytest

BEAMS = [["F", "h"], [2.729, 19], [643, 16.5]]
EXPECTED = {"F": [2.729, 643], "h": [19, 16.5]}


def workbook(merge=(), **sheets):
    book, file = openpyxl.Workbook(), BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
    book.save(file)
    return file.getvalue()


def test_a_title_and_a_sheet_of_notes(read):
    rows = [[None, *row] for row in ([], ["Beams"], [], *BEAMS)]
    table = read(workbook(Notes=[["Read me"]], Results=rows), numbered=True)
    assert (table.to_dict("list"), list(table.index)) == (EXPECTED, [5, 6])


def test_the_one_sheet_with_the_named_columns_is_taken(read):
    content = workbook(Materials=[["F", "E"], [1, 2], [3, 4]], Tests=BEAMS)
    assert read(content, columns=["h", "F"]).to_dict("list") == EXPECTED
    assert read(content, sheet="Tests").to_dict("list") == EXPECTED
    for settings, message in [
        ({}, '"Materials", "Tests" each hold a table.*--sheet'),
        ({"columns": ["F"]}, '"Materials", "Tests" each have the columns "F"'),
        ({"columns": ["E", "h"]}, "do not have all of the columns"),
        ({"sheet": "tests"}, 'no sheet "tests".*"Tests"'),
        ({"sheet": "Tests", "columns": ["H"]}, 'sheet "Tests".*Did you mean "h"'),
    ]:
        with pytest.raises(ValueError, match=message):
            read(content, **settings)


def test_merged_cells_speak_for_each_of_their_rows(read):
    rows = [["mat", "Inputs"], [None, "F", "h"], ["iron", 2.729, 19], [None, 643, 16.5]]
    table = read(workbook(["A1:A2", "B1:C1", "A3:A4"], Tests=rows))
    assert table.to_dict("list") == {"mat": ["iron", "iron"], **EXPECTED}


@pytest.mark.parametrize("settings", [{}, {"decimal": ","}])
def test_a_stored_number_does_not_depend_on_the_decimal_mark(read, settings):
    content = workbook(Tests=[["F", "h"], [2.729, 19], ["643", "16,5"]])
    assert read(content, **settings).to_dict("list") == EXPECTED


def test_a_damaged_workbook(read):
    with pytest.raises(ValueError, match="the workbook cannot be read"):
        read(workbook(Tests=BEAMS)[:-100])
