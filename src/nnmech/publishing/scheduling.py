"""A Sphinx extension that keeps every process busy until the last page is read.

Sphinx divides the pages among its processes beforehand, so some end long before
others. Here each process takes the next page from one queue.
"""

import multiprocessing
import os
import pickle
from collections.abc import Iterable
from functools import partial
from threading import Thread

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import ParallelTasks
from sphinx.util.typing import ExtensionMetadata

from nnmech.publishing.execution import count_cells


def _queue(env: BuildEnvironment, pages: Iterable[str]) -> list[list[str]]:
    """The jobs, with the quick ones last, where they fill the gaps."""
    ordered = sorted(pages, key=partial(count_cells, env), reverse=True)
    # The library's pages stay together, so that only one process imports it.
    api = [page for page in ordered if page.startswith("api/")]
    return [api, *([page] for page in ordered if page not in api)]


def _end_with_the_build() -> None:
    """If the build is killed, a reader would otherwise go on through the queue."""
    build = multiprocessing.parent_process()
    assert build
    build.join()
    os._exit(1)


def _read(app: Sphinx, pages: list[str], nproc: int) -> None:
    if len(pages) < 2:
        app.builder._read_serial(pages)
        return
    env, jobs = app.env, _queue(app.env, pages)
    taken = multiprocessing.get_context("fork").Value("i", 0)

    def work() -> tuple[list[str], bytes]:
        Thread(target=_end_with_the_build, daemon=True).start()
        done: list[str] = []
        while True:
            with taken.get_lock():
                job, taken.value = taken.value, taken.value + 1
            if job >= len(jobs):
                return done, pickle.dumps(env, pickle.HIGHEST_PROTOCOL)
            for page in jobs[job]:
                print("reading", page, flush=True)  # Sphinx's log comes only later.
                app.builder.read_doc(page, _cache=False)
                done.append(page)

    def merge(_: None, result: tuple[list[str], bytes]) -> None:
        env.merge_info_from(result[0], pickle.loads(result[1]), app)

    for page in pages:
        app.events.emit("env-purge-doc", env, page)
        env.clear_doc(page)
    tasks = ParallelTasks(min(nproc, len(pages)))
    for _ in range(tasks.nproc):
        tasks.add_task(work, None, merge)
    tasks.join()


def _install(app: Sphinx) -> None:
    vars(app.builder)["_read_parallel"] = partial(_read, app)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _install)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
