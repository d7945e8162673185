"""The rules of confinement, where the system cannot enforce them.

With these, a self-check on Windows or macOS refuses what the instructor's run would
refuse. They live inside the student's own Python, so they are no protection.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nnmech.locations import PACKAGE

_REFUSED = (
    "os.exec",
    "os.fork",
    "os.posix_spawn",
    "os.spawn",
    "os.startfile",
    "os.system",
    "socket.bind",
    "socket.connect",
    "socket.getaddrinfo",
    "socket.sendto",
    "subprocess.Popen",
)
_WRITING = os.O_WRONLY | os.O_RDWR


def refuse_by_audit(secrets: Sequence[Path]) -> None:
    """From now on refuse programs, the network, `secrets`, and writing elsewhere."""
    scratch = Path.cwd().resolve()
    # Python may well be installed below the folder of the submissions.
    needed = Path(sys.prefix).resolve(), PACKAGE
    secrets = [s for s in secrets if not any(n.is_relative_to(s) for n in needed)]

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _REFUSED:
            raise PermissionError(f"{event} is not allowed during a check")
        if event == "open" and not isinstance(arguments[0], int):
            name = os.fsdecode(arguments[0])
            path = Path(name).resolve()
            if name == os.devnull or path.is_relative_to(scratch):
                return
            if arguments[2] & _WRITING or any(map(path.is_relative_to, secrets)):
                raise PermissionError(f"{name} cannot be used during a check")

    sys.addaudithook(hook)
