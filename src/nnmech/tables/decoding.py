"""The one place where a table's bytes become text.

Nothing is detected. A table has too few letters to tell code pages apart, so a
detector takes Korean for Chinese, and sometimes even UTF-8 for Windows-1252.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from io import IncrementalNewlineDecoder, StringIO
from typing import BinaryIO

import webencodings

from nnmech.tables.layout import (
    MAX_ROWS,
    option,
    require_rows,
    require_size,
)

#: A message shows how the doubtful word reads in each of these.
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "gbk", "big5", "cp932", "cp949")


def read_lines(file: BinaryIO, encoding: str | None = None) -> list[str]:
    """The lines of `read_text`, each with its end."""
    return StringIO(read_text(file, encoding)).readlines()


def read_text(
    file: BinaryIO, encoding: str | None = None, max_rows: int = MAX_ROWS
) -> str:
    """In the encoding of a byte-order mark, else `encoding`, else UTF-8.

    Every line end becomes a line feed.
    """
    parts, lines = [], 0
    try:
        for part in webencodings.iter_decode(_blocks(file), _codec(encoding), "strict")[
            0
        ]:
            if "\0" in part:
                line = lines + _line_ends(part.partition("\0")[0]) + 1
                raise ValueError(
                    f"line {line} holds a zero byte, as no table does. Save it as "
                    '"CSV UTF-8"; or, if it is UTF-16 without a byte-order mark, give '
                    f"{option('encoding')} as utf-16-le"
                )
            parts.append(part)
            lines += _line_ends(part)
            require_rows(lines - 1, max_rows)
    except UnicodeDecodeError as error:
        raise ValueError(_explain(error, lines)) from None
    if parts and not "".join(parts[-2:]).endswith(("\n", "\r")):
        require_rows(lines, max_rows)
    text = "".join(parts).replace("\ufeff", "")  # Joined files have a mark each.
    return IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def codec_of(data: bytes, encoding: str | None = None) -> str:
    """The name of the codec with which `read_lines` would read these bytes."""
    return str(webencodings.decode(data[:4], _codec(encoding))[1].codec_info.name)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    size = 0
    for block in iter(partial(file.read, 2**22), b""):
        require_size(size := size + len(block))
        yield block


def _codec(name: str | None) -> webencodings.Encoding:
    try:
        "".encode(name or "utf-8")  # It refuses codecs that are not for text, too.
    except LookupError:
        raise ValueError(
            f'there is no encoding "{name}"; try {", ".join(_CODE_PAGES)}'
        ) from None
    codec = codecs.lookup(name or "utf-8")
    return webencodings.Encoding(codec.name, codec)


def _line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _explain(error: UnicodeDecodeError, lines_before: int) -> str:
    before, after = (
        data.decode("latin-1")
        for data in (error.object[: error.start], error.object[error.start :])
    )
    ends = r"[\0- ,;\"]"
    word = re.split(ends, before[-20:])[-1] + re.split(ends, after[:30])[0]
    readings = ", ".join(_readings(word.encode("latin-1")))
    return (
        f"line {lines_before + _line_ends(before) + 1} is not text in "
        f"{error.encoding.upper().replace('CHARMAP', 'that encoding')}. Save the table "
        f'as "CSV UTF-8", or give its {option("encoding")}'
        + (f". A word there reads {readings}" if readings else "")
    )


def _readings(word: bytes) -> Iterable[str]:
    first: dict[str, str] = {}
    for name in _CODE_PAGES:
        first.setdefault(word.decode(name, "replace"), name)
    return (
        f'"{text}" in {name}'
        for text, name in first.items()
        if text.isprintable() and "\ufffd" not in text
    )
