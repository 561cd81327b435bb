"""What is learnt of a program as it runs. These values pass from its process to the command's."""

import enum
import sysconfig
from dataclasses import dataclass, field

from jaxconform.locations import PACKAGE

_NOT_THE_USERS = (*{sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}, str(PACKAGE), "<")


def is_users(file: str) -> bool:
    return not file.startswith(_NOT_THE_USERS) and "site-packages" not in file


class Values(enum.Enum):
    """Listed from the least to the most telling, which is the one that a function keeps."""

    ONE_DEVICE = enum.auto()
    NOT_CHECKED = enum.auto()
    SAME = enum.auto()
    DIFFERENT = enum.auto()


@dataclass(frozen=True)
class Comparison:
    values: Values
    detail: str = ""
    culprit: str | None = None
    """The primitive whose partitioning makes the difference."""


@dataclass(frozen=True)
class Site:
    """One kind of operation in a program."""

    primitive: str
    facts: frozenset[tuple[str, str]]
    """Its features and their labels, as the ledger's `programs` name them."""


@dataclass
class Function:
    """Everything that was jitted under one name, at one place."""

    name: str
    place: str
    of_library: bool = False
    calls: int = 0
    traces: int = 0
    compilations: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    """Why it was compiled again, and how often for that reason."""
    cache_requests: int = 0
    cache_hits: int = 0
    cache_writes: int = 0
    features: set[str] = field(default_factory=set)
    sites: set[Site] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    """A digest of what each of its programs closes over."""
    comparison: Comparison | None = None
    compared_calls: int = 0

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.place


@dataclass
class Observations:
    release: str | None = None
    """None until JAX is imported."""
    functions: dict[tuple[str, str], Function] = field(default_factory=dict)
    uses_cache: bool = False
    """The program names a persistent cache of its own."""
    stopped_at: str | None = None
    """The function that reached the limit on calls."""
    checking: str | None = None
    """The function that is being run again at this moment, in case that ends the process."""
