"""The words by which the ledger describes programs. docs/hunt.md lists them."""

from collections import defaultdict
from collections.abc import Iterator

from jaxconform.generate.evaluate import Trace, Traced
from jaxconform.generate.operation import OPERATIONS
from jaxconform.generate.operations.mappers import ShardMap
from jaxconform.generate.routes import EAGER
from jaxconform.generate.values import Mesh, Shape, Spec
from jaxconform.ids import label
from jaxconform.model import Features

_OF_THE_PROGRAM = ("route", "mesh", "partitioner", "dtype", "x64", "sizes", "specs", "current_mesh")


def names() -> list[str]:
    of_operations = [
        [name, f"{name}_has", *(f"{name}_{each}" for each in kind.options())]
        for name, kind in OPERATIONS.items()
    ]
    return [*_OF_THE_PROGRAM, *(name for group in of_operations for name in group)]


def _of_spec(spec: Spec | None, shape: Shape, mesh: Mesh) -> Iterator[tuple[str, str]]:
    if spec is None:
        return
    found = {
        "reduced": spec.reduced,
        "unreduced": spec.unreduced,
        "uneven": not spec.divides(shape, mesh),
        "joined_axes": any(len(axes) > 1 for axes in spec.dims),
        "one_per_shard": any(1 < size == mesh.size(axes) for size, axes in zip(shape, spec.dims)),
    }
    yield from (("specs", name) for name, present in found.items() if present)


def _of_step(traced: Traced) -> Iterator[tuple[str, str]]:
    step, scope, operation = traced.step, traced.scope, traced.step.operation
    for place in (
        "anywhere",
        *scope.blocks,
        *["partial_shard_map"] * bool(scope.manual and scope.free + scope.taken),
    ):
        yield operation.name, place
        if operation.kin:
            yield operation.kin, place
    for name in operation.options():
        yield f"{operation.name}_{name}", label(getattr(operation, name))
    traits = [
        *operation.traits(traced.x),
        *["out_sharding"] * bool(step.out),
        *["own_operand"] * bool(step.per),
    ]
    if isinstance(operation, ShardMap) and set(scope.free + scope.taken) - set(operation.axes):
        traits.append("partial")
    for trait in traits:
        yield f"{operation.name}_has", trait
    yield "dtype", traced.x.dtype
    if not traced.x.size or not traced.result.size or any(0 in each.shape for each in traced.arguments):
        yield "sizes", "empty"
    spec = getattr(operation, "spec", None)
    yield from _of_spec(spec, traced.x.shape, scope.mesh)
    yield from _of_spec(step.out, traced.result.shape, scope.mesh)
    if any(each and each.axes for each in step.placed):
        yield f"{operation.name}_has", "sharded_operand"


def features(trace: Trace) -> Features:
    program, mesh = trace.program, trace.program.mesh
    kind = "auto" if not mesh.explicit else "explicit" if mesh.explicit == mesh.names else "mixed"
    facts = [
        ("route", program.route),
        *[("route", "eager")] * (program.route in EAGER),
        ("mesh", kind),
        ("mesh", "one_device" if program.devices == 1 else "several_devices"),
        *[("mesh", "unit_axis")] * (1 in mesh.shape),
        *[("mesh", "rotated")] * bool(mesh.shift),
        ("partitioner", "gspmd" if program.gspmd else "default"),
        ("x64", label(program.x64)),
        ("current_mesh", label(bool(program.current_mesh or mesh.explicit))),
        *[("specs", "out_shardings")] * bool(program.out),
        *_of_spec(program.placed, program.input.shape, mesh),
        *(fact for traced in trace for fact in _of_step(traced)),
    ]
    found = defaultdict(set)
    for name, value in facts:
        found[name].add(value)
    return {name: tuple(sorted(values)) for name, values in sorted(found.items())}


def facts_of(trace: Trace) -> frozenset[tuple[str, str]]:
    return frozenset((name, value) for name, values in features(trace).items() for value in values)


def operations_of(trace: Trace) -> frozenset[str]:
    """Without their other spellings, and without those that only place arrays."""
    kinds = (each.step.operation for each in trace)
    return frozenset(kind.kin or kind.name for kind in kinds) - {"constrain", "reshard"}


def essentials(trace: Trace) -> frozenset[tuple[str, str]]:
    """The facts that a reduced program keeps for a reason, since the reducer would have changed them."""
    plain = {("route", "jit"), ("partitioner", "default"), ("x64", "False"), ("dtype", "float32")}
    for name, kind in OPERATIONS.items():
        plain.update((f"{name}_{each}", label(values[0])) for each, values in kind.options().items())
    incidental = ("constrain", "reshard", "current_mesh", "mesh")
    facts = {fact for fact in facts_of(trace) - plain if not fact[0].startswith(incidental)}
    facts -= {("specs", name) for name in ("out_shardings", "joined_axes", "one_per_shard")}
    return frozenset(facts | ({("mesh", "explicit")} & facts_of(trace)))
