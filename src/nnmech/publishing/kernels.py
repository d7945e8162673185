"""A Sphinx extension that runs each page in a kernel, but only when it must.

``{eval}`` needs a live kernel while the prose is parsed, so MyST-NB would run a whole
chapter again to mend a comma. We record what a page asked of its kernel and what came
back. While its cells, the code that they import and the installed packages stay the
same, the recording is replayed instead.

MyST-NB has no hook for its client or for the kernel's options, so we replace two of
its functions.
"""

import gc
import json
import os
import sys
from contextlib import ExitStack
from copy import deepcopy
from functools import partial, partialmethod
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from uuid import uuid4

import myst_nb.sphinx_
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from myst_nb.core.execute.inline import ModifiedNotebookClient, NotebookClientInline
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.typing import ExtensionMetadata

from nnmech.files import write_atomically
from nnmech.publishing.build import GC_THRESHOLD
from nnmech.publishing.execution import count_cells
from nnmech.publishing.forking import fork_server
from nnmech.publishing.freshness import CODE_DIGEST

#: In a recording, whether the page's cells made any file in their working folder.
_WROTE = "wrote files"
#: With fewer pages to run, a fork server would import more than it saves.
_PAGES_FOR_A_SERVER = 4


def _recording(app: Sphinx, page: str) -> Path:
    return Path(app.doctreedir, "recordings", f"{page}.json")


class Results:
    """What a page's cells did when they last ran. Nothing, if they failed."""

    def __init__(self, app: Sphinx, page: str) -> None:
        file = _recording(app, page)
        self._replies = json.loads(file.read_bytes())[1] if file.exists() else {}
        self.wrote_files = bool(self._replies.get(_WROTE))

    def outputs(self, cell: int) -> list[dict[str, Any]]:
        """Those of a code cell, counted from 1."""
        return list(self._replies.get(f"cell {cell}", []))


class RecordingClient(NotebookClientInline):  # type: ignore[misc]
    """Replays the page's recording, up to the first request that is not in it."""

    def __init__(
        self, app: Sphinx, notebook: Any, source: str, config: Any, logger: Any, *_: Any
    ) -> None:
        super().__init__(notebook, Path(source), config, logger)
        self.file = _recording(app, app.env.docname)
        self.digest = app.env.current_document[CODE_DIGEST]
        self.recorded: dict[str, Any] = {}
        self.replies: dict[str, Any] = {}
        self.cells_done, self.last_cell, self.live = 0, -1, False

    def start_client(self) -> None:
        if self.file.exists():
            digest, replies = json.loads(self.file.read_bytes())
            self.recorded = nbformat.from_dict(replies) if digest == self.digest else {}
        self.notebook.metadata["language_info"] = {"name": "python"}

    def code_cell_outputs(self, cell_index: int) -> tuple[int | None, list[Any]]:
        self.cells_done += 1
        request = f"cell {self.cells_done}"
        if self._needs_kernel(request):
            _, self.recorded[request] = super().code_cell_outputs(cell_index)
        self.last_cell = cell_index
        self.replies[request] = self.recorded[request]
        # MyST-NB joins the pieces of a stream in place, which would alter the record.
        return self.cells_done, deepcopy(self.replies[request])

    def eval_variable(self, name: str) -> list[Any]:
        request = f"after cell {self.cells_done}: {name}"
        if self._needs_kernel(request):
            if self._cell_error:  # Report that, not each name that it left undefined.
                return [{"data": {"text/plain": "?"}}]
            # A bare expression shows nothing if the last cell ended in a semicolon.
            shown = f"if (_value := ({name})) is not None: display(_value)"
            self.recorded[request] = super().eval_variable(shown)
        self.replies[request] = self.recorded[request]
        return list(self.replies[request])

    def _needs_kernel(self, request: str) -> bool:
        """Whether the kernel must reply. If so, it starts and runs earlier cells."""
        if not self.live and request not in self.recorded:
            self.live = True
            super().start_client()
            os.utime(self._tmp_path, (0, 0))  # Even a file that is removed again shows.
            self.notebook.metadata["language_info"] = {"name": "python"}
            if self.last_cell >= 0:
                super().code_cell_outputs(self.last_cell)
        return self.live

    def finalise_client(self) -> None:
        """The pages have no widgets whose state needs keeping."""

    def close_client(self, *exception: Any) -> None:
        if not self.live:
            return
        wrote = Path(self._tmp_path).stat().st_mtime > 0
        super().close_client(*exception)
        outputs = [output for reply in self.replies.values() for output in reply]
        # MyST-NB reports that a cell warned, but not what it said.
        warned = "".join(o["text"] for o in outputs if o.get("name") == "stderr")
        if warned:
            self.logger.warning(warned, subtype="stderr")
        failed = warned or any("ename" in output for output in outputs)
        self.file.unlink(missing_ok=True)
        if not (any(exception) or self._cell_error or failed):
            recording = [self.digest, self.replies | {_WROTE: wrote}]
            write_atomically(self.file, json.dumps(recording))


def _kernel_manager(
    client: ModifiedNotebookClient, command: list[str]
) -> AsyncKernelManager:
    # With no folders to search, "python3" is this Python and not another that the
    # user once registered under that name.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert manager.kernel_spec
    manager.kernel_spec.argv = [*command, "-f", "{connection_file}"]
    client.shutdown_kernel = "immediate"
    client.startup_timeout = client.timeout  # The font scan below can be slow.
    client.extra_arguments = [
        "--colors=nocolor",  # Tracebacks go to logs.
        f"--IPKernelApp.exec_lines=__import__('gc').set_threshold({GC_THRESHOLD})",
        # Matplotlib scans the fonts at its first import ever, and if that takes long
        # says so on standard error. Inside a cell, that would fail the build.
        "--IPKernelApp.exec_lines=__import__('matplotlib.font_manager')",
        # Pyplot would draw each figure for a window, before it is drawn for the page.
        "--IPKernelApp.exec_lines=__import__('matplotlib.backend_bases')"
        ".backend_bases.FigureCanvasBase.draw_idle = lambda *_: None",
        # The figures lay themselves out, so trimming would only draw each twice.
        "--InlineBackend.print_figure_kwargs={'bbox_inches': None}",
    ]
    if os.name == "posix":  # Kernels that start together can race for a TCP port.
        manager.transport = "ipc"
        manager.ip = str(Path(gettempdir(), f"nnmech-{uuid4().hex[:12]}"))
    return manager


def _choose_kernels(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    command = [sys.executable, "-m", "ipykernel_launcher"]
    with_code = [page for page in pages if count_cells(env, page)]
    # Elsewhere there is no fork, or the system's libraries do not survive it.
    if sys.platform == "linux" and len(with_code) >= _PAGES_FOR_A_SERVER:
        server = ExitStack()
        command = server.enter_context(fork_server())
        app.connect("build-finished", lambda *_: server.close())
    ModifiedNotebookClient.create_kernel_manager = partialmethod(
        _kernel_manager, command
    )


def _install(app: Sphinx) -> None:
    # Pages run side by side, so each gets one thread.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # Otherwise glibc hands NumPy's temporaries back to the system in every step.
    os.environ["MALLOC_TOP_PAD_"] = str(64 * 2**20)
    # The pages' functions are so small that JAX spends longer compiling than running.
    os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # No one debugs these kernels.
    gc.set_threshold(GC_THRESHOLD)
    myst_nb.sphinx_.create_client = partial(RecordingClient, app)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", _install)
    app.connect("env-before-read-docs", _choose_kernels)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
