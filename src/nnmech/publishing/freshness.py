"""A Sphinx extension that keeps pages from going stale.

Sphinx repeats a page when its text is newer than its last reading. That misses a
change in the library, a file that arrives with an old date, a page that warned last
time, and a link whose target has moved. So we keep a manifest of the pages that
built cleanly, with a digest of everything each was made from, and repeat the others.
"""

import json
import logging
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.metadata import distributions
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import WarningStreamHandler
from sphinx.util.typing import ExtensionMetadata

from nnmech.files import write_atomically
from nnmech.locations import PACKAGE
from nnmech.publishing.downloads import pdf_date
from nnmech.publishing.execution import page_cells
from nnmech.publishing.imports import Package

#: Where the page being read keeps a digest of all that its results depend on.
CODE_DIGEST = "nnmech_code_digest"


class Manifest:
    """The pages that built cleanly, brought up to date in the course of one build."""

    def __init__(self, app: Sphinx) -> None:
        self.path = Path(app.doctreedir, "clean-pages.json")
        self.pages: dict[str, str] = {}
        self.links = ""
        if self.path.exists():
            self.pages, self.links = json.loads(self.path.read_bytes())
        self.package = Package(PACKAGE)
        self.digest = cache(_digest_file)
        self.read: list[str] = []
        self.warning_locations: list[str] = []
        tools = [*Path(__file__).parent.rglob("*.py"), Path(app.confdir, "conf.py")]
        self.toolchain = _digest(
            sorted(map(self.digest, tools)),
            sorted(f"{found.name}=={found.version}" for found in distributions()),
        )

    def record_warning(self, record: logging.LogRecord) -> bool:
        self.warning_locations.append(str(getattr(record, "location", "")))
        return True

    def fingerprint(self, env: BuildEnvironment, page: str) -> str:
        paths = [env.doc2path(page), *env.dependencies.get(page, ())]
        digests = {self.digest(Path(env.srcdir, path)) for path in paths}
        return _digest(self.toolchain, sorted(digests))

    def find_outdated(
        self,
        app: Sphinx,
        env: BuildEnvironment,
        added: set[str],
        changed: set[str],
        removed: set[str],
    ) -> list[str]:
        # Digests are taken before any page runs, so an edit during the build counts.
        for path in self.package.files:
            self.digest(path)
        for page in removed:
            Path(app.outdir, f"{page}.html").unlink(missing_ok=True)
        return [
            page
            for page in env.found_docs
            if self.pages.get(page) != self.fingerprint(env, page)
        ]

    def begin_reading(
        self, app: Sphinx, env: BuildEnvironment, pages: list[str]
    ) -> None:
        self.read = list(pages)
        for page in pages:
            self.pages.pop(page, None)
        self.save(links="")  # If the build is killed, none of these counts as done.

    def note_code(self, app: Sphinx, page: str, source: list[str]) -> None:
        cells = page_cells(app.env, page, source[0]).values()
        used: set[Path] = set()
        for cell in cells:
            used |= self.package.files_used_by(cell.source)
            if "load" in cell.metadata:
                used.add(app.env.doc2path(page).parent / cell.metadata.load)
        for path in used:
            app.env.note_dependency(path)
        # Tags count too, since skip-execution and raises-exception change what runs.
        code = [(cell.source, cell.metadata.get("tags")) for cell in cells]
        digest = _digest(self.toolchain, code, sorted(map(self.digest, used)))
        app.env.current_document[CODE_DIGEST] = digest

    def find_relinked(self, app: Sphinx, env: BuildEnvironment) -> Iterable[str]:
        """Write every page again if a title, number or link target has changed."""
        before = self.links
        self.links = _digest(
            str(app.outdir),  # Pages read for another folder are not yet in this one.
            sorted(
                target for one in env.domains.sorted() for target in one.get_objects()
            ),
            # A page links to each style sheet and script by its checksum.
            sorted(map(self.digest, Path(app.srcdir, "_static").glob("*"))),
            pdf_date(app),
            sorted(env.toctree_includes.items()),
            sorted(env.toc_secnumbers.items()),
            sorted(env.toc_fignumbers.items()),
        )
        return env.found_docs if self.links != before else []

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if error:
            return
        warned: set[str] = set()
        for location in self.warning_locations:
            named = [
                p for p in app.env.found_docs if str(app.env.doc2path(p)) in location
            ]
            warned.update(named or self.read)
        for page in set(self.read) - warned:
            self.pages[page] = self.fingerprint(app.env, page)
        self.save(links="" if self.warning_locations else self.links)

    def save(self, links: str) -> None:
        write_atomically(self.path, json.dumps([self.pages, links]))


def _digest(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()


def _digest_file(path: Path) -> str:
    return _digest(path.name, path.read_bytes() if path.is_file() else None)


def _load_manifest(app: Sphinx) -> None:
    manifest = Manifest(app)
    for handler in logging.getLogger("sphinx").handlers:
        if isinstance(handler, WarningStreamHandler):
            # As the last filter, it sees each location as a file's path.
            handler.addFilter(manifest.record_warning)
    app.connect("env-get-outdated", manifest.find_outdated)
    app.connect("env-before-read-docs", manifest.begin_reading)
    # Late, to see cells that other extensions add and the numbers that Sphinx gives.
    app.connect("source-read", manifest.note_code, priority=900)
    app.connect("env-get-updated", manifest.find_relinked, priority=900)
    app.connect("build-finished", manifest.finish, priority=900)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _load_manifest)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
