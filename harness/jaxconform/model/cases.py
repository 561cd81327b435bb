"""Cases, and the backends that they run on."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

Params = Mapping[str, object]
Features = Mapping[str, tuple[str, ...]]
"""Facts about a point that its id does not spell out. Unlike an axis, each may have several labels."""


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
    features: Features = field(default_factory=dict)
    unset: tuple[str, ...] = ()
    """The variables that it must not inherit from the user, since it depends on their defaults."""
    problem: str = ""
    """Why it cannot run at all."""
    unrotated: bool = False
    """The kit's meshes ignore their `shift`."""

    @property
    def is_shadowed(self) -> bool:
        """Its law runs on the CPU, and its backend only compiles the programs that the law makes there."""
        return self.stage is Stage.EXECUTED and self.backend.stage is Stage.COMPILED
