"""What a worker may use, and how it is kept apart from everything else."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Limits:
    """The limits on one submission's code."""

    #: Processor time for one call or top-level statement. Unlike time on the clock, it
    #: does not depend on how busy the machine is.
    seconds: float = 5.0
    memory_mb: int = 1024  #: On top of the libraries that are already loaded.
    disk_mb: int = 32  #: In the scratch folder.
    threads: int = 64
    printed: int = 2000  #: Characters of output that are kept from one call.

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= 3600:
            raise ValueError(
                f"the time limit must be 0 to 3600 s, not {self.seconds:g}"
            )

    @property
    def clock_seconds(self) -> float:
        """Seconds on the clock after which code that merely waits is stopped."""
        return 4 * self.seconds + 2


def why_not_confinable() -> str:
    """Why this system cannot confine a worker; empty if it can."""
    if sys.platform != "linux":
        return f"only Linux can confine it, and this is {sys.platform}"
    import landlockpy
    import seccompy

    if not offers(landlockpy.supported):
        return (
            "this kernel has no Landlock (Linux 5.13 or later, with it switched on), "
            "or a container forbids it"
        )
    if not offers(seccompy.supported):
        return (
            "this kernel or processor has no seccomp filters, "
            "or a container forbids them"
        )
    return ""


def offers(supported: Callable[[], bool]) -> bool:
    """Whether the kernel has a feature. A container may refuse the very question."""
    try:
        return supported()
    except OSError:
        return False


@dataclass(frozen=True)
class Isolation:
    """By default, the most that this system can do."""

    limits: Limits = field(default_factory=Limits)
    #: Whether the kernel enforces the rules.
    confine: bool = field(default_factory=lambda: not why_not_confinable())
    #: macOS cannot fork safely, nor Windows at all.
    fork: bool = field(default_factory=lambda: sys.platform == "linux")
    secrets: tuple[Path, ...] = ()  #: Unreadable even if they lie among the libraries.
    user: str = ""  #: For root to run workers as, where nothing better can be had.

    def __post_init__(self) -> None:
        if (self.confine or self.user) and not self.fork:
            raise ValueError("only a forked worker can be confined")

    def as_json(self) -> str:
        return json.dumps(asdict(self), default=lambda path: str(path.resolve()))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        fields["limits"] = Limits(**fields["limits"])
        fields["secrets"] = tuple(map(Path, fields["secrets"]))
        return cls(**fields)
