"""`python -m nnmech.grading.worker.fork_server`: where workers come from.

On Linux this process imports the libraries once and forks a worker whenever the scorer
asks. It never holds a check, a solution or a submission, so a worker inherits none.
Elsewhere it is started anew for each worker, and becomes that worker.
"""

import gc
import json
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from nnmech.grading.sandbox.audit_hook import refuse_by_audit
from nnmech.grading.sandbox.limits import Isolation, Limits
from nnmech.grading.sandbox.preloading import PRELOADED
from nnmech.grading.sandbox.wire import Channel
from nnmech.grading.worker.libraries import import_shared, libraries_for
from nnmech.grading.worker.serving import Worker
from nnmech.grading.worker.submission import Submission


def main() -> None:
    isolation = Isolation.from_json(sys.argv.pop())
    limits = isolation.limits
    if not isolation.fork:
        _work(os.dup(0), os.dup(1), limits, lambda: refuse_by_audit(isolation.secrets))

    from nnmech.grading.sandbox.confinement import Confinement

    confinement = Confinement(isolation)
    control = socket.socket(fileno=os.dup(0))
    import_module("numpy.random")
    _rehearse()
    while True:
        gc.freeze()  # Or each worker's collector would copy every page that it shares.
        request, pipes, _, _ = socket.recv_fds(control, 2**16, 2)
        match json.loads(request or "null"):
            case {"fork": True}:
                if (reply := os.fork()) == 0:
                    control.close()
                    _work(pipes[0], pipes[1], limits, confinement.enter)
                for pipe in pipes:
                    os.close(pipe)
            case {"reap": int(pid)}:
                reply = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            case {"import": list(names)}:
                PRELOADED.add(names, import_shared)
                reply = 0
            case _:
                os._exit(0)
        control.send(str(reply).encode())


def _rehearse() -> None:
    """Read a file once here, so that no worker pays for Python's first time at it."""
    code = (
        "import numpy as np\ndef f(x, k=1):\n    return [np.sum(x[k:]) + 1 for _ in x]"
    )
    for _ in range(10):
        submission = Submission({"rehearsal": {"rehearsal": code}})
        submission.versions({"f": ""})
        libraries_for(submission, {"f": ""}, whole=False, may_ask=False)


def _work(
    incoming: int, outgoing: int, limits: Limits, confine: Callable[[], None]
) -> NoReturn:
    try:
        channel = Channel(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))
        with Path(os.devnull).open("r+b") as nothing:
            for stream in range(3):
                os.dup2(nothing.fileno(), stream)
        try:
            confine()
        except Exception as error:
            channel.send(fault=f"{type(error).__name__}: {error}")
        else:
            Worker(channel, limits).serve()
    finally:
        os._exit(1)


if __name__ == "__main__":
    with suppress(ConnectionError):  # The scorer was interrupted in mid-request.
        main()
