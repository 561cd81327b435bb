"""What a program computes with: meshes, specs, and the model's picture of an array."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any
Shape = tuple[int, ...]

KEY = "key"
WIDE_FLOATS = ("float32", "float64")
FLOATS = (*WIDE_FLOATS, "bfloat16", "float16")
INTEGERS = ("int32", "int64", "int8", "uint8", "uint32")
REAL = (*FLOATS, *INTEGERS)
NUMBERS = (*REAL, "complex64")
DTYPES = (*NUMBERS, "bool", KEY)
UNCONSTRAINED = "?"


class Invalid(Exception):
    """The program is ill-typed, or JAX leaves its result open."""


def require(condition: object) -> None:
    if not condition:
        raise Invalid


def model_dtype(dtype: str) -> str:
    """Floats are modelled in double precision, and a key as its two words joined. Integers wrap as in JAX."""
    if dtype in FLOATS:
        return "float64"
    return {"complex64": "complex128", KEY: "uint64"}.get(dtype, dtype)


@dataclass(frozen=True)
class Mesh:
    """Its axes are named "a", "b" and "c"."""

    shape: Shape = (1,)
    explicit: str = ""
    """The names of the Explicit axes. The others are Auto."""
    shift: int = 0
    """How far the devices are rotated, so that positions need not be device ids."""

    @property
    def names(self) -> str:
        return "abc"[: len(self.shape)]

    def size(self, axes: Iterable[str]) -> int:
        return math.prod(self.shape[self.names.index(axis)] for axis in axes if axis != UNCONSTRAINED)


@dataclass(frozen=True)
class Spec:
    """A PartitionSpec. Each dimension has the letters of its mesh axes, the major one first."""

    dims: tuple[str, ...] = ()
    reduced: str = ""
    unreduced: str = ""

    @property
    def axes(self) -> str:
        return "".join(self.dims).replace(UNCONSTRAINED, "") + self.reduced + self.unreduced

    def divides(self, shape: Shape, mesh: Mesh) -> bool:
        return all(size % mesh.size(axes) == 0 for size, axes in zip(shape, self.dims))

    def check(self, shape: Shape, axes: str) -> None:
        """Requires a spec for that rank, which names each of some of `axes` once."""
        require(len(self.dims) == len(shape))
        require(len(set(self.axes)) == len(self.axes) and set(self.axes) <= set(axes))

    def __str__(self) -> str:
        entries = [_entry(axes) for axes in self.dims]
        while entries[-1:] == ["None"] and not (self.reduced or self.unreduced):
            entries.pop()
        for keyword, axes in (("reduced", self.reduced), ("unreduced", self.unreduced)):
            if axes:
                entries.append(f"{keyword}={name_set(axes)}")
        return f"P({', '.join(entries)})"


def _entry(axes: str) -> str:
    if axes == UNCONSTRAINED:
        return "P.UNCONSTRAINED"
    return axis_names(axes) if axes else "None"


def axis_names(axes: str) -> str:
    """The source text of one name, or of a tuple of several."""
    return repr(axes) if len(axes) == 1 else repr(tuple(axes))


def name_set(axes: str) -> str:
    return "{" + ", ".join(map(repr, axes)) + "}"


@dataclass(frozen=True, eq=False)
class Value:
    """An array as all members of the enclosing maps and loops see it."""

    data: Array
    """One leading dimension for each of `axes`, then the array's own."""
    dtype: str
    axes: str = ""
    varying: frozenset[str] = frozenset()
    """The named axes along which JAX's types let it differ."""
    known: bool = True
    """If not, the model gives only the shape, and another oracle must give the values."""
    exact: bool = True
    """No step so far has rounded."""

    @property
    def shape(self) -> Shape:
        return tuple(self.data.shape[len(self.axes) :])

    @property
    def members(self) -> Shape:
        return tuple(self.data.shape[: len(self.axes)])

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def count(self, axes: str) -> int:
        return math.prod(self.members[self.axes.index(axis)] for axis in axes)

    def holding(self, data: Array, **changes: Any) -> "Value":
        return dataclasses.replace(self, data=np.asarray(data), **changes)

    def mapped(self, dim: int, axis: str) -> "Value":
        """One of its own dimensions becomes the innermost named axis."""
        require(0 <= dim < self.rank and axis not in self.axes)
        lead = len(self.axes)
        return self.holding(np.moveaxis(self.data, lead + dim, lead), axes=self.axes + axis)

    def stacked(self, dim: int) -> "Value":
        """The inverse of `mapped`."""
        require(0 <= dim <= self.rank)
        lead = len(self.axes) - 1
        data = np.moveaxis(self.data, lead, lead + dim)
        return self.holding(data, axes=self.axes[:-1], varying=self.varying - {self.axes[-1]})

    def repeated(self, axis: str, count: int) -> "Value":
        """The same array for each member of a new named axis."""
        data = np.repeat(np.expand_dims(self.data, len(self.axes)), count, len(self.axes))
        return self.holding(data, axes=self.axes + axis)

    def innermost(self, axis: str) -> "Value":
        data = np.moveaxis(self.data, self.axes.index(axis), len(self.axes) - 1)
        return self.holding(data, axes=self.axes.replace(axis, "") + axis)

    def reshaped(self, shape: Iterable[int]) -> "Value":
        return self.holding(self.data.reshape((*self.members, *shape)))

    def spare_axis(self) -> str:
        """A name for a loop's dimension, which no collective can refer to."""
        return next(digit for digit in "0123456789" if digit not in self.axes)


@dataclass(frozen=True)
class Scope:
    """What encloses a step."""

    mesh: Mesh
    x64: bool = False
    named: str = ""
    """The axes that a collective may name."""
    manual: str = ""
    taken: str = ""
    """Mesh axes that an enclosing vmap has for its batch."""
    checked: bool = False
    """The enclosing shard_map checks which axes a value varies along."""
    blocks: tuple[str, ...] = ()
    sketch: bool = False
    """Only shapes matter so far, so derivatives are not worked out."""

    @property
    def free(self) -> str:
        """The mesh axes that a spec may name."""
        return "".join(axis for axis in self.mesh.names if axis not in self.manual + self.taken)

    @property
    def explicit(self) -> str:
        return "".join(axis for axis in self.free if axis in self.mesh.explicit)

    @property
    def auto(self) -> str:
        return "".join(axis for axis in self.free if axis not in self.explicit)

    @property
    def differentiated(self) -> bool:
        return not {"grad", "jvp", "linear_transpose"}.isdisjoint(self.blocks)

    def inside(self, block: str, **changes: Any) -> "Scope":
        return dataclasses.replace(self, blocks=(*self.blocks, block), **changes)
