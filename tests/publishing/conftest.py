import shutil

import pytest

from nnmech.locations import PACKAGE, project_folder
from tests.publishing.small_book import BEAM, COUNT, INDEX, Project


@pytest.fixture
def project(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "src/nnmech")
    shutil.copy(project_folder() / "conf.py", tmp_path)
    shutil.copytree(project_folder() / "book/_static", tmp_path / "book/_static")
    (tmp_path / "book/chapters").mkdir()
    pages = {"index.md": INDEX, "chapters/beam.md": BEAM, "chapters/count.md": COUNT}
    for name, text in (pages | {"references.bib": ""}).items():
        (tmp_path / "book" / name).write_text(text, "utf-8")
    return Project(tmp_path)
