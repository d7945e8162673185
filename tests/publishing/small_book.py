"""A three-page book with the real settings and a copy of the library."""

import multiprocessing
import os
import runpy
import sys
from tempfile import NamedTemporaryFile

HEAD = (
    "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python}\n---\n"
)
INDEX = "# Book\n\nSee {ref}`target`.\n\n```{toctree}\n:glob:\n\nchapters/*\n```\n"
BEAM = f"""{HEAD}(target)=
# Beam

```{{code-cell}}
from nnmech.mechanics.beam import bending_stress

stress = bending_stress(1, 10, 1, 1);
```

The stress is {{eval}}`f"{{stress:.0f}} MPa"`.
"""
COUNT = f"""{HEAD}# Count

```{{code-cell}}
from nnmech import nn

print(nn.count_parameters([4, 1]))
```
"""
#: Importing these is half of a small build, so a fork server does it once. Nothing of
#: ours is among them, since each project has a copy of its own.
PRELOADED = [
    "myst_nb.sphinx_ext",
    "pydata_sphinx_theme",
    "pytest",
    "sphinx.builders.html",
    "sphinx.builders.latex",
    "sphinx.cmd.build",
    "sphinx.ext.autodoc",
    "sphinxcontrib.bibtex",
]


def run_command(root, arguments, variables, console):
    """`python -m nnmech` with the library in `root`, in a process forked for it."""
    os.chdir(root)
    os.environ.update(variables, PYTHONPATH=str(root / "src"))
    sys.path.insert(0, str(root / "src"))
    sys.argv[1:] = arguments
    for stream in 1, 2:
        os.dup2(os.open(console, os.O_WRONLY | os.O_APPEND), stream)
    runpy.run_module("nnmech", run_name="__main__")


class Project:
    def __init__(self, root):
        self.root = root

    def build(self, *options, **variables):
        arguments = ["book", "--out", "out", "--cache", "cache", *options]
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        with NamedTemporaryFile("r", encoding="utf-8") as console:
            settings = self.root, arguments, variables, console.name
            process = context.Process(target=run_command, args=settings)
            process.start()
            process.join()
            self.console = console.read()
        self.executed = {
            page
            for page in ("beam", "count")
            if f"{page}.md: Starting inline execution" in self.console
        }
        return process.exitcode

    def edit(self, name, old, new):
        """Change a file but keep its date, as unpacking an archive can."""
        path = self.root / name
        text, before = path.read_text("utf-8"), path.stat()
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def read(self, name):
        return (self.root / "out" / name).read_text("utf-8")
