"""A three-page book with the real settings and a copy of the library."""

import os
import subprocess
import sys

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


class Project:
    def __init__(self, root):
        self.root = root

    def build(self, *options, **variables):
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "nnmech",
                "book",
                "--out",
                "out",
                "--cache",
                "cache",
                *options,
            ],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root / "src")} | variables,
            capture_output=True,
            text=True,
        )
        self.console = done.stdout + done.stderr
        self.executed = {
            page
            for page in ("beam", "count")
            if f"{page}.md: Starting inline execution" in self.console
        }
        return done.returncode

    def edit(self, name, old, new):
        """Change a file but keep its date, as unpacking an archive can."""
        path = self.root / name
        text, before = path.read_text("utf-8"), path.stat()
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def read(self, name):
        return (self.root / "out" / name).read_text("utf-8")
