import re
import tracemalloc

import pytest

from nnmech.tables import layout, read_table

CODE_PAGES = {
    "cp1252": "T[°C]",
    "cp1250": "Siła",
    "cp1251": "Нагрузка",
    "gbk": "应力（N/㎡）",
    "big5": "載荷",
    "cp932": "荷重",
    "cp949": "하중",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", CODE_PAGES.values())
def test_unicode_needs_no_help(read, encoding, name):
    assert list(read(f"{name},h\r\n1,2\r\n".encode(encoding))) == [name, "h"]


@pytest.mark.parametrize(("encoding", "word"), CODE_PAGES.items())
def test_a_code_page_is_never_guessed_and_the_message_offers_it(read, encoding, word):
    content = f"mat,h\nsteel,1\n{word},2\n".encode(encoding)
    offer = re.escape(f'"{word}" in {encoding}')
    with pytest.raises(ValueError, match=f"line 3 is not text in UTF-8.*{offer}"):
        read(content)
    assert read(content, encoding=encoding).mat.tolist() == ["steel", word]


def test_a_byte_order_mark_outranks_the_setting(read):
    assert list(read("Länge\n1\n".encode("utf-8-sig"), encoding="cp1252")) == ["Länge"]


def test_the_line_is_right_far_down_a_file(read):
    with pytest.raises(ValueError, match="line 1200002 is not"):
        read(b"a,b\n" + b"1,2\n" * 1_200_000 + b"\xe4,2\n")


def test_utf_16_without_its_mark_must_be_named(read):
    content = "a,b\n1,2\n".encode("utf-16-le")
    with pytest.raises(ValueError, match=r"line 1 holds a zero byte.*utf-16-le"):
        read(content)
    assert read(content, encoding="utf-16-le").b.tolist() == [2]


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding(read, encoding):
    with pytest.raises(ValueError, match=f'no encoding "{encoding}"'):
        read("a\n1\n", encoding=encoding)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(layout.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 500 MB"):
        read_table(path)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, end):
    (path := tmp_path / "long.csv").write_bytes((b"1,2" + end) * 6_500_000)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit of 5,000,000 rows"):
            read_table(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * path.stat().st_size


def test_the_row_limit_is_exact(read):
    assert len(read("a\n1\n2\n", max_rows=2)) == 2
    with pytest.raises(ValueError, match="limit of 2 rows"):
        read("a\n1\n2\n4\n", max_rows=2)
