"""The scorer's side of starting and stopping workers."""

import json
import os
import shutil
import signal
import site
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import monotonic

from nnmech.grading.sandbox.endings import OUT_OF_TIME, Ending
from nnmech.grading.sandbox.limits import Isolation
from nnmech.grading.sandbox.link import Meanwhile, is_reply
from nnmech.grading.sandbox.wire import Channel, Message
from nnmech.locations import project_folder

_PASSED_ON = ("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT")
#: Where Matplotlib finds its list of fonts, which takes seconds to make anew.
_HOMES = ("HOME", "USERPROFILE", "LOCALAPPDATA", "XDG_CACHE_HOME", "MPLCONFIGDIR")


class GraderFault(Exception):
    """Something went wrong that is no fault of the student's."""


class Process:
    """A running worker, and a watchdog that ends it at `deadline`."""

    def __init__(
        self,
        channel: Channel,
        kill: Callable[[], None],
        wait: Callable[[], int],
        limit_passed: Callable[[], Ending | None],
        busy_seconds: Callable[[], float],
        seconds: float,
    ) -> None:
        self._busy_seconds, self._seconds = busy_seconds, seconds
        self.channel, self._kill, self._wait, self._limit_passed = (
            channel,
            kill,
            wait,
            limit_passed,
        )
        self.deadline: float | None = None
        self._ending: Ending | None = None
        self._stopped = Event()
        self._watchdog = Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def end_at(self, deadline: float | None) -> None:
        self.deadline = deadline

    def reply(self, meanwhile: Meanwhile) -> Message:
        while not is_reply(message := self.channel.receive()):
            meanwhile(message)
        return message

    def stop(self) -> Ending:
        """End the worker, and say which limit it passed, or else that it crashed."""
        self._stopped.set()
        self._watchdog.join()
        self._kill()
        for pipe in self.channel.incoming, self.channel.outgoing:
            with suppress(OSError):
                pipe.close()
        status = self._wait()
        return self._ending or (Ending.TIME if status == OUT_OF_TIME else Ending.CRASH)

    def _watch(self) -> None:
        watched, busy_before = None, 0.0
        while not self._ending and not self._stopped.wait(0.1):
            if (deadline := self.deadline) != watched:
                watched, busy_before = deadline, self._busy_seconds()
            if deadline and monotonic() > deadline:
                # A worker cannot interrupt itself during one long call of C code.
                busy = self._busy_seconds() - busy_before > self._seconds
                self._ending = Ending.TIME if busy else Ending.CLOCK
            else:
                self._ending = self._limit_passed()
        if self._ending:
            self._kill()


class Launcher:
    """Starts workers in a scratch folder, forked from a fork server where possible."""

    def __init__(self, isolation: Isolation) -> None:
        self.isolation = isolation
        self._folder = TemporaryDirectory(prefix="nnmech-", ignore_cleanup_errors=True)
        self.scratch = Path(self._folder.name)
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._asked: set[str] = set()
        if isolation.fork:
            self._open_server()  # It imports its libraries while pytest collects.

    def start(self) -> Process:
        """A worker that is confined and ready, and has seen no student's code yet."""
        process = self._fork() if self.isolation.fork else self._spawn()
        process.deadline = monotonic() + 120
        try:
            handshake = process.channel.receive()
        except EOFError:
            handshake = {"fault": "it ended at once"}
        if "ready" not in handshake:
            process.stop()
            raise GraderFault(f"a worker could not start: {handshake['fault']}")
        return process

    def preload(self, libraries: Sequence[str]) -> bool:
        """Have the fork server import these, and say whether any was new to it."""
        new = {name[:80] for name in libraries[:50]} - self._asked
        self._asked |= new
        if new:
            self._ask({"import": sorted(new)})
        return bool(new)

    def empty_scratch(self) -> None:
        """Empty the scratch folder, so that nothing passes from student to student."""
        try:
            for path in self.scratch.iterdir():
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        except (
            OSError,
            RecursionError,
        ):  # Take a new one, and a new server to work in it.
            self.close()
            self._folder = TemporaryDirectory(
                prefix="nnmech-", ignore_cleanup_errors=True
            )
            self.scratch = Path(self._folder.name)

    def close(self) -> None:
        self._close_server()
        with suppress(RecursionError):
            self._folder.cleanup()

    def _fork(self) -> Process:
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        channel = Channel(os.fdopen(our_in, "rb"), os.fdopen(our_out, "wb"))
        try:
            pid = self._ask({"fork": True}, [their_in, their_out])
        finally:
            os.close(their_in)
            os.close(their_out)
        # It is reaped only on request, so until then its number cannot be reused.
        return Process(
            channel,
            lambda: _kill(pid),
            lambda: self._ask({"reap": pid}),
            partial(self._limit_passed, pid),
            partial(_busy_seconds, pid),
            self.isolation.limits.seconds,
        )

    def _spawn(self) -> Process:
        child = self._python(subprocess.PIPE, subprocess.PIPE)
        assert child.stdin
        assert child.stdout
        kill = child.kill if sys.platform == "win32" else lambda: _kill(child.pid)
        return Process(
            Channel(child.stdout, child.stdin),
            kill,
            child.wait,
            partial(self._limit_passed, child.pid),
            partial(_busy_seconds, child.pid),
            self.isolation.limits.seconds,
        )

    def _ask(self, request: object, pipes: Sequence[int] = ()) -> int:
        _, control = self._server or self._open_server()
        try:
            socket.send_fds(control, [json.dumps(request).encode()], pipes)
            return int(control.recv(64))
        except (OSError, ValueError):
            self._close_server()
            raise GraderFault("the process that starts the workers has ended") from None

    def _open_server(self) -> tuple[subprocess.Popen[bytes], socket.socket]:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = self._python(theirs.fileno(), subprocess.DEVNULL), ours
        return self._server

    def _close_server(self) -> None:
        if self._server:
            (process, control), self._server = self._server, None
            control.close()
            process.kill()
            process.wait()
            self._asked.clear()

    def _python(self, stdin: int, stdout: int) -> subprocess.Popen[bytes]:
        project = project_folder()
        secrets = (project / "exercises", project / "book", *self.isolation.secrets)
        settings = replace(self.isolation, secrets=secrets)
        environment = {n: os.environ[n] for n in _PASSED_ON + _HOMES if n in os.environ}
        environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.scratch))
        threads = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
        environment |= dict.fromkeys((*threads, "MALLOC_ARENA_MAX", "PYTHONUTF8"), "1")
        environment |= {
            "JOBLIB_MULTIPROCESSING": "0",  # So that n_jobs=-1 runs in this process.
            "MPLBACKEND": "agg",
            "PYTHONHASHSEED": "0",
            "PYTHONUSERBASE": site.getuserbase(),
        }
        module = "nnmech.grading.worker.fork_server"
        return subprocess.Popen(
            [sys.executable, "-P", "-B", "-m", module, settings.as_json()],
            stdin=stdin,
            stdout=stdout,
            cwd=self.scratch,
            env=environment,
            start_new_session=True,
        )

    def _limit_passed(self, pid: int) -> Ending | None:
        """Which of the limits that the kernel does not keep has been passed, if any."""
        limits = self.isolation.limits
        with suppress(OSError):
            # Linux has a folder for each thread, and two links more.
            if Path(f"/proc/{pid}/task").stat().st_nlink > limits.threads + 2:
                return Ending.THREADS
        bytes_left, folders = limits.disk_mb << 20, [self.scratch]
        while folders and bytes_left >= 0:
            try:
                for path in folders.pop().iterdir():
                    bytes_left -= max(path.lstat().st_size, 2**15)
                    if path.is_dir() and not path.is_symlink():
                        folders.append(path)
            except FileNotFoundError:
                continue
            except OSError:  # What cannot be measured is taken to be too much.
                return Ending.DISK
        return Ending.DISK if bytes_left < 0 else None


def _busy_seconds(pid: int) -> float:
    """The processor time that a process has used; 0 where only Linux would tell."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return 0
    return (int(fields[11]) + int(fields[12])) / 100  # User and system, in ticks.


def _kill(pid: int) -> None:
    """End a worker, with anything that it has started."""
    for send in os.killpg, os.kill:
        with suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)
