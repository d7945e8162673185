"""A process that solves rows, and can be ended with all the programs that it started.

The pools of `multiprocessing` and joblib cannot end one task and keep the others, and
a Dask worker may not start one of them.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from time import monotonic
from typing import IO, Any

import psutil

from nnmech.mechanics.sweep.outcomes import attempt

#: How many seconds a process gets to delete its temporary files and exit.
GRACE = 2.0
#: What a process says besides outcomes and errors. `GONE` is said for it.
READY, SLOW, GONE = "ready", "ready, but the rows were slow", "gone"
#: After so many seconds a process gives back the rest of its rows, for all to share.
QUICK = 0.05

_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    f"from {__name__} import serve; serve(int(sys.argv[1]))"
)
_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")


class Process:
    """Loads a pickled function, and passes all that it has to say to `hear`."""

    def __init__(
        self, packed: bytes, threads: int, hear: Callable[["Process", Any], None]
    ) -> None:
        # Answers come on its standard output, so the function needs another to print
        # to. Windows cannot hand one down, and uses the standard error.
        printing = [os.dup(1)] if os.name == "posix" else []
        limits = {f"{name}_NUM_THREADS": str(threads) for name in _THREAD_COUNTS}
        self._popen = subprocess.Popen(
            [
                sys.executable,
                "-u",
                "-c",
                _START,
                *map(str, (printing or [2]) + sys.path),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=printing,
            env=limits | dict(os.environ),
            # In a group of its own, Ctrl-C does not fail its row, and `end` finds all.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        for descriptor in printing:
            os.close(descriptor)

        def listen(answers: IO[bytes]) -> None:
            with answers:
                for message in _messages(answers):
                    hear(self, message)
            hear(self, GONE)

        Thread(target=listen, args=[self._popen.stdout], daemon=True).start()
        self._loading = Thread(target=self.send, args=[(sys.argv, packed)], daemon=True)
        self._loading.start()  # A large function fills the pipe until Python is up.

    def send(self, message: object) -> None:
        assert self._popen.stdin
        with suppress(OSError):  # If it has died, `hear` is told.
            _send(self._popen.stdin, message)

    def close(self, idle: bool) -> None:
        """Let an idle process exit by itself, and end any other."""
        assert self._popen.stdin
        if idle:
            self.send(None)
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(GRACE)
        if self._popen.returncode is None:
            _end(self._popen.pid)
        self._popen.wait()
        self._loading.join()
        with suppress(OSError):
            self._popen.stdin.close()


def serve(printing: int) -> None:
    """The life of the process itself."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(printing, 1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32":  # The function may fork processes of its own.
        os.register_at_fork(after_in_child=answers.close)
        os.register_at_fork(
            after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL)
        )
    inbox: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        for message in _messages(orders):
            inbox.put(message)
            if message is None:
                return
        _end(os.getpid())  # The sweep was killed.

    Thread(target=listen, daemon=True).start()
    try:
        sys.argv, packed = inbox.get()
        try:
            function = pickle.loads(packed)
        except Exception as error:
            _send(answers, unusable(error))
        else:
            _send(answers, READY)
        for rows in iter(inbox.get, None):
            end, state = monotonic() + QUICK, READY
            for row, inputs in rows:
                _send(answers, attempt(function, row, inputs))
                if monotonic() > end:
                    state = SLOW
                    break
            _send(answers, state)
    except BaseException:
        _kill_group(os.getpid())
        os._exit(1)


def unusable(error: Exception) -> ValueError:
    """The error for a function that cannot be pickled, or loaded again."""
    return ValueError(
        f"the function cannot be sent to another process ({type(error).__name__}: "
        f"{error}). Open files and connections inside it, or give jobs=1 and no "
        "time_limit"
    )


def _end(pid: int) -> None:
    # A program can leave the group, and an orphan leaves the tree, so both are ended.
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for program in process.children(recursive=True):
            with suppress(psutil.Error):
                program.kill()
        process.terminate()
        process.wait(GRACE)
    _kill_group(pid)


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":  # There, `terminate` cannot be ignored.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)
