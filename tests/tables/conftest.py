import pytest

from nnmech.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes, and reads the file as a table."""

    def read(content, **settings):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / "table").write_bytes(data)
        return read_table(tmp_path / "table", **settings)

    return read
