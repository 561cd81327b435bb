"""A program as data, and its stored form."""

import dataclasses
import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from jaxconform.generate import operations  # noqa: F401  Importing it fills OPERATIONS.
from jaxconform.generate.arrays import Argument
from jaxconform.generate.operation import OPERATIONS, Operation
from jaxconform.generate.values import Mesh, Spec


@dataclass(frozen=True)
class Step:
    operation: Operation
    placed: tuple[Spec | None, ...] = ()
    """Where its operands lie. One that has no spec is passed as a NumPy array."""
    out: Spec | None = None
    """Its `out_sharding`."""
    per: str = ""
    """A named axis, each member of which has a first operand of its own."""
    body: tuple["Step", ...] = ()


@dataclass(frozen=True)
class Program:
    """A function of one array, and of the operands of its steps. Each step takes the last one's result."""

    mesh: Mesh
    input: Argument
    steps: tuple[Step, ...]
    placed: Spec | None = None
    out: Spec | None = None
    """The `out_shardings` of its jit."""
    route: str = "jit"
    x64: bool = False
    gspmd: bool = False
    """It asks for the older partitioner."""
    current_mesh: bool = False
    """The mesh is set as the current one even though it has no Explicit axis."""
    earlier: tuple[Step, ...] = ()
    """The steps of a function that differs in one parameter, and enters the cache first."""

    @property
    def devices(self) -> int:
        return math.prod(self.mesh.shape)

    def on_one_device(self) -> "Program":
        return dataclasses.replace(self, mesh=Mesh((1,) * len(self.mesh.shape), self.mesh.explicit))

    def to_json(self) -> str:
        return json.dumps(_encoded(self), separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Program":
        program = json.loads(text, object_hook=_decoded)
        if not isinstance(program, Program):
            raise ValueError("it does not describe a program")
        return program

    @property
    def id(self) -> str:
        """It leaves out fields that have their default, so that the grammar can gain more."""
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:8]


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from every_step(step.body)


_PARTS = {kind.__name__.lower(): kind for kind in (Program, Step, Mesh, Spec, Argument)}


def _encoded(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_encoded(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    fields = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    name = value.name if isinstance(value, Operation) else type(value).__name__.lower()
    return {"is": name} | {field.name: _encoded(item) for field, item in fields if item != field.default}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _decoded(table: dict[str, Any]) -> Any:
    name = table.pop("is", None)
    kind = _PARTS.get(name) or OPERATIONS.get(name)
    if kind is None:
        raise ValueError(f"there is no operation {name!r}")
    return kind(**{key: _tuples(value) for key, value in table.items()})
