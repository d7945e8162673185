"""From the site to a reader's computer, over HTTP and from the disk."""

import json
import os
import re
import shlex
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.request import urlopen
from zipfile import ZipFile

import pytest

from nnmech.grading.exercise import find_exercises


@pytest.fixture(params=["http", "file"])
def site(request, book, tmp_path):
    """The address of the book, below a folder with an awkward name."""
    folder = tmp_path / "ME 101 (Zoë's $1)"
    folder.symlink_to(book)
    if request.param == "file":
        yield folder.as_uri()
        return
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{folder.name}"
        server.shutdown()


@pytest.fixture
def reader(browser):
    with browser.new_context() as context:
        yield context.new_page()


def save(tab, link):
    with tab.expect_download() as saving:
        link.click()
    return saving.value.suggested_filename, saving.value.path().read_bytes()


def test_the_copied_command_installs_a_package_that_checks(reader, site, tmp_path):
    reader.goto(f"{site}/guides/students.html")
    reader.context.grant_permissions(["clipboard-read"])
    reader.locator(".install-command pre").hover()
    reader.locator(".install-command .copybtn").click()
    command = reader.evaluate("navigator.clipboard.readText()")
    command = command.replace("python", shlex.quote(sys.executable), 1)
    alone = "--isolated --no-index --no-deps --no-compile --target installed"
    subprocess.run(f"{command} {alone}", shell=True, cwd=tmp_path, check=True)

    def python(*arguments):
        path = {"PYTHONPATH": str(tmp_path / "installed")}
        options = {"cwd": tmp_path, "env": os.environ | path, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options)

    assert str(tmp_path) in python("-c", "import nnmech; print(nnmech.__file__)")
    (tmp_path / "mine.py").write_text(find_exercises(ids=["neuron"])[0].solution)
    checked = python("installed/bin/nnmech", "check", "mine.py", "--exercise=neuron")
    assert "Total: 5/5" in checked


def test_every_file_is_saved_and_not_opened(reader, site, book):
    reader.goto(f"{site}/downloads.html")
    links = reader.locator("article a[download]:visible:not([href$=ipynb])").all()
    saved = dict(save(reader, link) for link in links)
    files = (book / "downloads").iterdir()
    others = [f for f in files if f.suffix not in (".js", ".ipynb", ".pdf")]
    assert saved == {file.name: file.read_bytes() for file in others}
    assert reader.url.endswith("downloads.html")


def test_a_saved_notebook_knows_the_way_back_to_the_site(reader, site, book):
    reader.goto(f"{site}/chapters/11-extrapolation.html")
    name, content = save(reader, reader.locator(".notebook-download a"))
    assert name == "11-extrapolation.ipynb"
    sources = ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
    (wheel,) = re.findall(r'%pip install --quiet "(.*)"', sources[1])
    pages = re.findall(r"\]\(((?!attachment)[^)#]*)", "".join(sources))
    assert len(pages) > 5
    for address in {wheel, *pages}:
        assert address.startswith(site[:5])
        with urlopen(address) as reply:
            assert reply.read()


def test_the_downloads_page_lists_every_notebook(book):
    page = (book / "downloads.html").read_text("utf-8")
    chapters = sorted(path.stem for path in book.glob("chapters/*.html"))
    assert re.findall(r'href="downloads/(\S+)\.ipynb"', page) == chapters


def test_the_starters_are_those_of_the_command(book):
    with ZipFile(book / "downloads/starters.zip") as archive:
        for exercise in find_exercises():
            assert archive.read(f"{exercise.id}.py").decode() == exercise.starter


def test_without_scripts_the_command_names_a_file_to_download(browser, book):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((book / "chapters/01-why-networks.html").as_uri())
        (wheel,) = book.glob("downloads/*.whl")
        install = tab.locator(".install-command")
        assert f"pip install {wheel.name} jupyterlab" in install.inner_text()
        assert install.get_by_role("link").get_attribute("href").endswith(wheel.name)
