"""A Sphinx extension that gives each exercise its editor, and lists them all.

The list takes the place of a container of the class ``all-exercises``.
"""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from docutils import nodes
from jinja2 import Environment, PackageLoader, StrictUndefined
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import getLogger
from sphinx.util.parallel import ParallelTasks, parallel_available
from sphinx.util.typing import ExtensionMetadata

from nnmech.files import write_atomically
from nnmech.grading.exercise import Exercise
from nnmech.publishing.exercises import answered_at, exercises_in, placed_exercises
from nnmech.publishing.inpage.runtime import Unavailable, obtain
from nnmech.publishing.inpage.site import FOLDER, Site, write_site
from nnmech.publishing.packing.archives import digest
from nnmech.publishing.packing.handouts import handouts_for

_LIST = "all-exercises"
_LIST_PAGE = "exercises"
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Editors:
    """The editors of one build."""

    def __init__(self) -> None:
        self.site: Site | None = None
        self.places: dict[Exercise, tuple[str, str]] = {}
        self.pages: set[str] = set()
        self.left_out = ""  #: Why there is no site, if there should be one.
        self.ahead = ParallelTasks(1)

    def work_ahead(self, app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
        """Fill the caches of `prepare` while the pages are read."""

        def work() -> str:
            # `prepare`, or the page, will meet the same fault and report it.
            with suppress(ValueError, OSError):
                texts = (env.doc2path(page).read_text("utf-8") for page in pages)
                if shown := [one for text in texts for one in exercises_in(text)]:
                    try:
                        obtain(Path(app.doctreedir, FOLDER))
                    except Unavailable as error:
                        return str(error)  # So as not to wait for the network twice.
                    handouts_for(app, shown)
            return ""

        def note(_: None, left_out: str) -> None:
            self.left_out = left_out

        if parallel_available and app.parallel > 1 and len(pages) > 1:
            self.ahead.add_task(work, None, note)

    def prepare(self, app: Sphinx, env: BuildEnvironment) -> set[str]:
        """Write the site's files, and name the pages that must be written again."""
        self.ahead.join()
        self.places = placed_exercises(env)
        if not self.places:
            return set()
        self.pages = {page for page, _ in self.places.values()}
        self.pages |= env.found_docs & {_LIST_PAGE}
        out = Path(app.outdir, "_static", FOLDER)
        try:
            if self.left_out:
                raise Unavailable(self.left_out)
            python = obtain(Path(app.doctreedir, FOLDER))
            self.site = write_site(python, handouts_for(app, [*self.places]), out)
        except Unavailable as error:
            self.left_out = str(error)
            shutil.rmtree(out, ignore_errors=True)
        except ValueError as error:
            getLogger(__name__).warning(str(error))
        stamp = self._stamp_file(app)
        if stamp.exists() and stamp.read_text() == self._stamp():
            return set()
        stamp.unlink(missing_ok=True)  # Until the build has ended.
        return self.pages

    def finish(self, app: Sphinx, error: Exception | None) -> None:
        if self.places and not error:
            write_atomically(self._stamp_file(app), self._stamp())
        if self.left_out:
            # Not a warning, which would fail the build.
            getLogger(__name__).info(
                "Left out: checking exercises in the page. It needs npm, and a network "
                f"the first time. Here {self.left_out}"
            )

    def insert(self, app: Sphinx, doctree: nodes.document, page: str) -> None:
        for node in list(doctree.findall(nodes.container)):
            if exercise := answered_at(node):
                html = self._render(app, page, "editor", **self._facts(exercise))
                node.insert(len(node) - 1, html)  # After any written questions.
            elif _LIST in node["classes"] and self.places:
                node[:] = [self._render(app, page, "list", rows=self._rows(app, page))]

    def link(self, app: Sphinx, page: str, *_: object) -> None:
        if self.site and page in self.pages:
            site = self.site
            data = {
                f"data-{name}": str(getattr(site, name))
                for name in ("worker", "runtime", "library", "size")
            }
            app.add_css_file(f"{FOLDER}/{site.style}")
            app.add_js_file(f"{FOLDER}/{site.script}", 500, "defer", **data)

    def _facts(self, exercise: Exercise) -> dict[str, Any]:
        listed = self.site.exercises[exercise.id] if self.site else None
        blanks = "".join(f"\n\n{question.blank}" for question in exercise.questions)
        starter = exercise.skeleton + blanks
        return {"exercise": exercise, "listed": listed, "starter": starter}

    def _rows(self, app: Sphinx, page: str) -> Iterator[dict[str, Any]]:
        order = [*app.env.collect_relations(), *sorted(self.pages)]  # Orphans last.
        labels = list(app.env.domains.standard_domain.labels.values())
        position = {label[:2]: number for number, label in enumerate(labels)}
        places = sorted(
            self.places.items(),
            key=lambda item: (order.index(item[1][0]), position[item[1]]),
        )
        for exercise, (chapter, anchor) in places:
            number = app.env.toc_secnumbers.get(chapter, {}).get("", ())
            is_project = chapter.startswith("projects/")
            yield self._facts(exercise) | {
                "chapter": "Project" if is_project else ".".join(map(str, number)),
                "address": f"{app.builder.get_relative_uri(page, chapter)}#{anchor}",
            }

    def _render(self, app: Sphinx, page: str, name: str, **facts: Any) -> nodes.raw:
        has_list = _LIST_PAGE in self.pages
        html = _TEMPLATES.get_template(f"{name}.html").render(
            facts,
            site=self.site,
            overview=has_list and app.builder.get_relative_uri(page, _LIST_PAGE),
        )
        return nodes.raw("", html, format="html")

    def _stamp(self) -> str:
        markup = [Path(__file__), *Path(__file__).parent.glob("templates/*")]
        files = {path.name: path.read_bytes() for path in markup}
        return digest(files | {"site": repr((self.site, sorted(self.pages))).encode()})

    def _stamp_file(self, app: Sphinx) -> Path:
        return Path(app.outdir, f".{FOLDER}")


def _connect(app: Sphinx) -> None:
    if app.builder.format == "html":
        editors = Editors()
        # Early, or its process would inherit the pipe that keeps the fork server alive.
        app.connect("env-before-read-docs", editors.work_ahead, priority=400)
        app.connect("env-get-updated", editors.prepare)
        app.connect("doctree-resolved", editors.insert)
        app.connect("html-page-context", editors.link)
        app.connect("build-finished", editors.finish)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _connect)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
