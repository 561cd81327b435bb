"""Ranges of JAX releases."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from packaging.version import Version

_COMPARE: dict[str, Callable[[Version, Version], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}


@dataclass(frozen=True)
class Range:
    """Bounds compared by plain order. A pip specifier would put 0.5.0.dev1 neither below 0.5.0 nor at it."""

    text: str
    bounds: tuple[tuple[str, Version], ...]

    @classmethod
    def parse(cls, text: str) -> "Range":
        bounds = []
        for part in text.split(","):
            match = re.fullmatch(r"\s*(>=|<=|==|!=|>|<)\s*(\S+)\s*", part)
            if match is None:
                raise ValueError(f"{text!r} is not a range such as '>=0.4.31,<0.6.2'")
            bounds.append((match[1], Version(match[2])))
        return cls(text, tuple(bounds))

    def __contains__(self, release: str) -> bool:
        version = Version(Version(release).public)
        return all(_COMPARE[sign](version, bound) for sign, bound in self.bounds)
