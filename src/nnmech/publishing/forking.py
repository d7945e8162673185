"""Kernels that are forked from a server which has imported the large libraries.

Those imports take a second or two, and every page would repeat them. The library
itself is not among them, so what its import prints or raises still belongs to a page.

Jupyter wants a program to start, watch and kill. This file is that program too: it
asks the server for a kernel, and keeps a connection to it. If one ends, so does the
other.
"""

import gc
import json
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from select import select
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from threading import Thread

#: None of these starts a thread, which a fork would lose. JAX does.
_PRELOADED = (
    "ipykernel.debugger",
    "ipykernel.kernelapp",
    "matplotlib.backends.backend_agg",
    "matplotlib.pyplot",
    "pandas",
    "scipy.signal",
    "skfem",
    "sklearn.ensemble",
    "sklearn.gaussian_process",
    "sklearn.neural_network",
    "sklearn.pipeline",
)


@contextmanager
def fork_server() -> Iterator[list[str]]:
    """Gives a command that stands for ``python -m ipykernel_launcher``."""
    program = [sys.executable, "-P", __file__]
    # A kernel sets this before Matplotlib is imported, which is now too late.
    backend = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    with TemporaryDirectory(prefix="nnmech-") as folder:
        address = str(Path(folder, "kernels"))
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            server = Popen(
                [*program, "serve", str(listener.fileno())],
                stdin=PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | backend,
                start_new_session=True,
            )
        with server:
            try:
                yield [*program, "ask", address]
            finally:
                server.kill()


def _ask(address: str, *options: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter sends it before it kills.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps([str(Path.cwd()), options]).encode() + b"\n")
        connection.recv(1)


def _serve(descriptor: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    gc.disable()
    for name in _PRELOADED:
        import_module(name)
    gc.freeze()  # Or each kernel's collector would touch, and so copy, all of it.
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Leaves no zombies.
    # Standard input closes when the build ends, even if it is killed.
    while sys.stdin not in select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                listener.close()
                _be_kernel(connection)
                return


def _be_kernel(connection: socket.socket) -> None:
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()  # The page's own workers then end with it.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    folder, options = json.loads(connection.makefile("rb").readline())
    os.chdir(folder)
    Thread(target=_end_with, args=[connection.fileno(), os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Or a cell could wait for input.
    # With a parent's handle, a kernel does not print how to connect to it.
    IPKernelApp.launch_instance([*options, "--IPKernelApp.parent_handle=1"])


def _end_with(*pipes: int) -> None:
    """Kill this process group once Jupyter's program or the build has gone."""
    select(pipes, [], [])
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    role: Callable[..., None] = _serve if sys.argv[1] == "serve" else _ask
    role(*sys.argv[2:])
