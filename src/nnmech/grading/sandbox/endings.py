"""The ways in which a student's code ends without returning or raising."""

from enum import Enum

#: A worker's exit status when it stops itself because its time is up.
OUT_OF_TIME = 124


class Ending(Enum):
    """The name travels in messages, and the value is the hint for the student."""

    TIME = "It ran out of time. Look for a loop that never ends."
    CLOCK = "It ran out of time on the clock, but not on the processor."
    DISK = "It wrote too much to disk."
    THREADS = "It started too many threads."
    CRASH = "It brought Python down, or ended it. Hand back results with `return`."

    @property
    def doubtful(self) -> bool:
        """Whether the same code may well finish on the student's own computer."""
        return self not in (Ending.TIME, Ending.CRASH)
