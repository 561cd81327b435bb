"""What happened when a case ran, before it is judged."""

import enum
from dataclasses import dataclass


class Status(enum.Enum):
    HELD = enum.auto()
    BROKE = enum.auto()
    UNSUPPORTED = enum.auto()
    UNCLEAR = enum.auto()


class FailureKind(enum.StrEnum):
    WRONG_VALUE = "wrong_value"
    """An assertion failed."""
    ERROR = "error"
    """Any other exception was raised."""
    CRASH = "crash"
    HANG = "hang"

    @property
    def ends_process(self) -> bool:
        return self in (FailureKind.CRASH, FailureKind.HANG)

    @classmethod
    def of_stored(cls, message: str) -> "FailureKind":
        """For a message that was stored without its kind."""
        prefixes = {"Crash": cls.CRASH, "Timeout": cls.HANG, "AssertionError": cls.WRONG_VALUE}
        return prefixes.get(message.partition(":")[0], cls.ERROR)


@dataclass(frozen=True)
class Step:
    """One turn of `subcases(...)`, or one `subcase(...)` block."""

    name: str
    place: int
    """Among all the subcases of the same parent. Unlike a name, it cannot differ between processes."""
    line: int
    index: int = 0
    """Within its own loop."""
    literal: str | None = None
    """Its item as source text, if that is a plain value."""
    keyed: bool = False
    """The loop is over a mapping's items, and `literal` is the key."""


@dataclass(frozen=True)
class Subcase:
    """The way to a subcase from the outermost one. With no steps, it is the part of a law outside them."""

    steps: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        return "/".join(step.name for step in self.steps)

    @property
    def position(self) -> tuple[int, ...]:
        return tuple(step.place for step in self.steps)


@dataclass(frozen=True)
class Attempt:
    """What happened when a case ran once, before the ledger is consulted."""

    status: Status
    message: str = ""
    details: str = ""
    fingerprint: str | None = None
    cpu_seconds: float = 0.0
    spoiled: bool = False
    """The process is no longer fit to run other cases."""
    kind: FailureKind | None = None
    """How it broke, if it did."""
    subcase: Subcase = Subcase()
    others: tuple["Attempt", ...] = ()
    """The failures that came after this one, in later subcases."""
    held: tuple[str, ...] = ()
    """The names of the subcases that ran to their end."""
    values: str = ""
    """The wrong values that a comparison found, or their checksum."""
    place: str = ""
    """Where in JAX it raised or crashed, as `file.py:function < file.py:caller`."""
    shadowed: int = 0
    """How many of its programs were compiled for described GPUs too."""
    in_shadow: bool = False
    """Its process ended during one of those compilations."""

    @property
    def failures(self) -> tuple["Attempt", ...]:
        return () if self.status is Status.HELD else (self, *self.others)
