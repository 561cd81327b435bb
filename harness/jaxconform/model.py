"""The plain values that pass between stages and between processes."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

Params = Mapping[str, object]


class Isolation(enum.StrEnum):
    WARM = "warm"
    FRESH = "fresh"
    COLD = "cold"


class Stage(enum.StrEnum):
    """How far a law takes a program, and how far a backend can."""

    LOWERED = "lowered"
    COMPILED = "compiled"
    EXECUTED = "executed"


@dataclass(frozen=True)
class Backend:
    name: str
    """Its name in JAX's registry. Two backends may report one platform."""
    platform: str
    devices: int
    stage: Stage = Stage.EXECUTED
    device_kind: str = ""
    version: str = ""

    @property
    def executes(self) -> bool:
        return self.stage is Stage.EXECUTED

    @property
    def host(self) -> str:
        """The registry name of the backend that its processes start."""
        return self.name if self.executes else "cpu"

    @property
    def platforms(self) -> str:
        """JAX_PLATFORMS in its processes. Callbacks need the CPU beside any other backend."""
        return "cpu" if self.host == "cpu" else f"{self.host},cpu"

    @property
    def target(self) -> str:
        """The `target` parameter of a law that stops before execution."""
        if self.executes:
            return "native"
        return self.name.partition("_")[0]

    def answers_to(self, name: str) -> bool:
        return name == self.name or (name == "gpu" and self.platform == "gpu" and self.executes)


@dataclass(frozen=True)
class Case:
    id: str
    law: str
    file: Path
    backend: Backend
    params: Params
    basis: str
    stage: Stage
    isolation: Isolation
    env: Mapping[str, str] = field(default_factory=dict)
    devices: int = 1
    slow: bool = False
    has_needs: bool = True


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

    @property
    def failures(self) -> tuple["Attempt", ...]:
        return () if self.status is Status.HELD else (self, *self.others)


class Outcome(enum.StrEnum):
    """Listed from the most to the least urgent."""

    FAILED = "failed"
    ERROR = "error"
    FIXED = "fixed"
    KNOWN = "known"
    DIFFERS = "differs"
    PASSED = "passed"
    UNSUPPORTED = "unsupported"

    def fails_run(self, strict_known: bool) -> bool:
        return self in (Outcome.FAILED, Outcome.ERROR) or (strict_known and self is Outcome.FIXED)
