"""The restrictions that Linux enforces on a worker. None needs privileges.

Landlock decides which files it can open. A seccomp filter allows only the system calls
that computing needs, which leaves out sockets, new processes, signals to others, and
the changes to files that Landlock does not cover.
"""

import ctypes
import errno
import fcntl
import os
import pwd
import resource
import signal
import site
import sys
import sysconfig
import termios
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import landlockpy
import seccompy
from landlockpy import AccessFS
from seccompy import ArgCmp, CmpOp

from nnmech.grading.sandbox.audit_hook import refuse_by_audit
from nnmech.grading.sandbox.limits import Isolation, offers
from nnmech.locations import PACKAGE

_SYSTEM = (
    "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts "
    "/usr/share/zoneinfo /etc/ld.so.cache /etc/localtime /dev/urandom "
    "/proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu"
)
_HARMLESS_CALLS = """
    access brk chdir clock_getres clock_gettime clock_nanosleep close dup dup2 dup3 exit
    exit_group faccessat faccessat2 fdatasync fstat fstatfs fsync ftruncate futex
    get_mempolicy getcpu getcwd getdents64 getegid geteuid getgid getpid getppid
    getrandom getrlimit getrusage gettid gettimeofday getuid lseek lstat madvise mbind
    mmap mprotect mremap munmap nanosleep newfstatat poll ppoll pread64 pselect6
    pwrite64 read readlink readlinkat readv rename renameat renameat2 restart_syscall
    rmdir rseq rt_sigaction rt_sigprocmask rt_sigreturn sched_getaffinity sched_yield
    select set_robust_list sigaltstack stat statx sysinfo time times uname unlink
    unlinkat write writev
"""
_CLONE_THREAD, _PR_SET_PDEATHSIG = 0x10000, 1


class Confinement:
    """Prepared once in the fork server, and entered by each worker after the fork."""

    def __init__(self, isolation: Isolation) -> None:
        self._isolation = isolation
        self._prctl = ctypes.CDLL(None).prctl
        self._files = _file_rules(isolation.secrets) if isolation.confine else None
        filtered = isolation.confine or (isolation.user and offers(seccompy.supported))
        self._calls = _call_filter() if filtered else None
        self._user = pwd.getpwnam(isolation.user) if isolation.user else None

    def enter(self) -> None:
        """Confine this process for good."""
        os.setsid()
        limits = self._isolation.limits
        pages = int(Path("/proc/self/statm").read_text().split()[0])
        in_use = pages * resource.getpagesize()
        _limit(resource.RLIMIT_AS, in_use + (limits.memory_mb << 20))
        _limit(resource.RLIMIT_FSIZE, limits.disk_mb << 20)
        _limit(resource.RLIMIT_NOFILE, 64)
        _limit(resource.RLIMIT_CORE, 0)
        if self._user:
            os.chown(".", self._user.pw_uid, self._user.pw_gid)
            os.setgroups([])
            os.setgid(self._user.pw_gid)
            os.setuid(self._user.pw_uid)
        self._prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if self._files:
            self._files.restrict()
            self._files.close()  # Rules added through it would reach later workers.
        else:
            refuse_by_audit(self._isolation.secrets)
        if self._calls:
            self._calls.load()


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _file_rules(secrets: Sequence[Path]) -> landlockpy.Ruleset:
    """Read Python and its libraries; read and write the current folder."""
    libraries: list[str | Path] = [
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(sys.base_prefix, "lib"),
        PACKAGE,
        *_SYSTEM.split(),
    ]
    roots = {Path(path).resolve() for path in libraries}
    # Any copy of this package that was installed from a wheel holds the solutions.
    homes = "", "site-packages/", "python3*/*-packages/"
    copies = [c for r in roots for h in homes for c in r.glob(f"{h}nnmech/_project")]
    hidden = {path.resolve() for path in (*secrets, *copies, PACKAGE / "_project")}

    rules = landlockpy.Ruleset()
    for root in roots:
        if root.is_dir():
            rules.allow_path(root, AccessFS.READ_DIR)  # Importing lists folders.
        for path in _all_but(root, {h for h in hidden if h.exists()}):
            with suppress(FileNotFoundError, PermissionError):
                rules.allow_path(path, AccessFS.READ_FILE)
    files = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    rules.allow_path(os.devnull, files)
    making = AccessFS.MAKE_REG | AccessFS.MAKE_DIR
    removing = AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR
    rules.allow_path(".", files | making | removing | AccessFS.READ_DIR)
    return rules


def _all_but(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so list what is below `path` and not hidden."""
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path not in hidden:
        for child in path.iterdir():
            if not child.is_symlink():  # A rule would apply to where it points.
                yield from _all_but(child, hidden)


def _call_filter() -> seccompy.Filter:
    calls = seccompy.Filter(default=seccompy.Action.ERRNO | errno.EPERM)

    def allow(name: str, *conditions: ArgCmp) -> None:
        with suppress(ValueError):  # Arm never had the oldest calls.
            calls.allow(name, args=conditions)

    def bits(argument: int, mask: int, value: int) -> ArgCmp:
        return ArgCmp(argument, CmpOp.MASKED_EQ, value, mask)

    for name in _HARMLESS_CALLS.split():
        allow(name)
    # Before Linux 6.2, Landlock let a file be emptied by opening it for reading.
    allow("openat", bits(2, os.O_TRUNC, 0))
    for mode in os.O_WRONLY, os.O_RDWR:
        allow("openat", bits(2, os.O_ACCMODE, mode))
    # A folder must stay open to the scorer, which measures it and removes it.
    allow("mkdir", bits(1, 0o700, 0o700))
    allow("mkdirat", bits(2, 0o700, 0o700))
    allow("clone", bits(0, _CLONE_THREAD, _CLONE_THREAD))
    calls.errno("clone3", errno.ENOSYS)  # The C library then falls back on clone.
    allow("prlimit64", ArgCmp(2, CmpOp.EQ, 0))  # Reading a limit, not setting it.
    for command in fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC:
        allow("fcntl", ArgCmp(1, CmpOp.EQ, command))
    for command in termios.FIOCLEX, termios.FIONCLEX, termios.TCGETS:
        allow("ioctl", ArgCmp(1, CmpOp.EQ, command))
    _ = calls.program  # Compiled here, so that no worker has to.
    return calls
