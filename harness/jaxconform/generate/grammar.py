"""Drawing a valid program: an outline first, then a mesh, an input, parameters, shardings and a route."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from jaxconform.generate.arrays import Argument
from jaxconform.generate.dice import Dice
from jaxconform.generate.evaluate import (
    Trace,
    arguments_of,
    check_place,
    evaluate,
    needs_plain_result,
    operands_of,
    run_step,
    start,
)
from jaxconform.generate.operation import Block, Operation
from jaxconform.generate.operations.derivatives import MOST_INPUTS, Derivative
from jaxconform.generate.operations.mappers import Pmap, ShardMap, Vmap
from jaxconform.generate.operations.placement import Constrain, Reshard
from jaxconform.generate.operations.pointwise import Arithmetic
from jaxconform.generate.outlines import FAMILIES, Node, Outline
from jaxconform.generate.program import Program, Step
from jaxconform.generate.routes import ROUTES
from jaxconform.generate.values import KEY, Invalid, Mesh, Scope, Shape, Spec, Value, require
from jaxconform.generate.variations import near_steps

_MESHES: dict[Shape, float] = {
    (2,): 5, (3,): 2, (4,): 4, (5,): 0.4, (8,): 0.7, (2, 2): 6, (2, 3): 1.2, (3, 2): 1.2, (2, 4): 1,
    (4, 2): 1, (2, 1): 0.6, (1, 2): 0.6, (2, 2, 2): 2, (2, 1, 2): 0.3, (1,): 0.3, (1, 1): 0.1,
}  # fmt: skip
_BORDER_MESHES: dict[Shape, float] = {
    (2,): 2,
    (3,): 3,
    (4,): 6,
    (5,): 1,
    (8,): 1,
    (2, 2): 2,
    (3, 2): 2,
    (4, 2): 2,
    (2, 2, 2): 4,
    (1,): 0.01,
}
_DTYPES = {
    "float32": 24, "int32": 5, "float64": 1.5, "int64": 0.7, "bfloat16": 1.5, "float16": 0.4, "int8": 1,
    "uint8": 0.5, "uint32": 0.5, "complex64": 1, "bool": 1.2, KEY: 2.5,
}  # fmt: skip
_TRIES_PER_STEP = 5
_TRIES_PER_OUTLINE = 12


@dataclass(frozen=True)
class Machine:
    """What the grammar must know of the JAX and the backend under test."""

    devices: int
    has: Callable[[str], bool]


def _nodes(outline: Outline) -> Iterator[Node]:
    for node in outline:
        yield node
        yield from _nodes(node.body)


def _merged(first: Spec, second: Spec) -> Spec:
    return dataclasses.replace(first, dims=tuple(a + b for a, b in zip(first.dims, second.dims)))


class _Builder:
    """Fills in an outline from the outside in, running the model to learn the shapes."""

    def __init__(self, dice: Dice, kinds: Collection[type[Operation]]) -> None:
        self.dice = dice
        self.places = Pmap not in kinds
        # A vmap over an Explicit axis takes it from a shard_map, whose refusal then reads like a defect.
        self.careless = dice.chance(0.12) and not (Vmap in kinds and ShardMap in kinds)
        """It leaves the rules of Explicit axes to JAX, which must refuse or be right."""

    def steps(self, outline: Outline, x: Value, scope: Scope) -> tuple[tuple[Step, ...], Value]:
        steps: list[Step] = []
        for node in outline:
            more, x = self._tried(node, x, scope)
            steps += more
        return tuple(steps), x

    def _tried(self, node: Node, x: Value, scope: Scope) -> tuple[list[Step], Value]:
        require(x.dtype in node.kind.dtypes)
        for _ in range(1 if node.body else _TRIES_PER_STEP):
            try:
                return self._drawn(node, x, scope)
            except (Invalid, ValueError, IndexError, ZeroDivisionError):
                continue
        raise Invalid

    def _drawn(self, node: Node, x: Value, scope: Scope) -> tuple[list[Step], Value]:
        dice = self.dice
        operation = node.kind.draw(dice, x, scope)
        check_place(operation, x, scope)
        per = dice.pick(scope.named) if scope.named and operation.operands(x) and dice.chance(0.5) else ""
        step, typed = Step(operation, per=per), self._typed(operation, x, scope, node.pending)
        if self.places and not scope.manual:
            placed = (
                self._operand_spec(each, operation, typed, scope) for each in arguments_of(step, x, scope)
            )
            step = dataclasses.replace(step, placed=tuple(placed))
        returned = None
        if isinstance(operation, Block):
            body, returned = self.steps(node.body, *operation.enter(x, operands_of(step, x, scope), scope))
            step = dataclasses.replace(step, body=body)
            if needs_plain_result(step):
                plain = Reshard(dice.spec(returned.shape, scope.mesh, scope.explicit))
                step = dataclasses.replace(step, body=(*body, Step(plain)))

        result = run_step(step, x, scope, returned).result
        before = [Step(Reshard(typed))] if scope.explicit and not (self.careless and dice.chance(0.5)) else []
        after = []
        if scope.explicit and operation.takes_out_sharding and not (self.careless and dice.chance(0.5)):
            step = dataclasses.replace(step, out=self._out_spec(operation, x, typed, result, scope))
        if step.out and step.out.unreduced:
            after += [Step(Arithmetic("double"))] if dice.chance(0.3) else []
            after.append(Step(Reshard(dice.spec(result.shape, scope.mesh, scope.explicit))))
        if node.at_borders:
            crossed = operation.crossed(x)
            require(crossed)
            dims = crossed if result.rank == x.rank and dice.chance(0.8) else range(result.rank)
            before += [Step(self._small_shards(x, scope, crossed))] if dice.chance(0.8) else []
            after += [Step(self._small_shards(result, scope, dims))] if dice.chance(0.7) else []
        elif scope.auto and self.places:
            crossed = () if node.body else operation.crossed(x)
            if crossed and dice.chance(0.35):
                before.append(Step(Constrain.splitting(dice, x, scope, crossed)))
            elif dice.chance(0.15):
                before.append(Step(Constrain.draw(dice, x, scope)))
            after += (
                [Step(Constrain.draw(dice, result, scope))]
                if dice.chance(0.15 if node.body else 0.35)
                else []
            )
        return [*before, step, *after], result

    def _small_shards(self, x: Value, scope: Scope, dims: Collection[int]) -> Constrain:
        others = [dim for dim in range(x.rank) if dim not in dims and self.dice.chance(0.8)]
        return Constrain(self.dice.spec(x.shape, scope.mesh, scope.auto, others, uneven=True))

    def _typed(self, operation: Operation, x: Value, scope: Scope, pending: bool) -> Spec:
        """Explicit axes with which the operation accepts its input."""
        whole = () if self.careless else operation.whole(x)
        given = operation.given(x, scope)
        spec = given or self.dice.spec(x.shape, scope.mesh, scope.explicit, whole)
        spare = [axis for axis in scope.explicit if axis not in spec.axes]
        likelihood = 0 if isinstance(operation, Derivative) else 0.85 if pending else 0.04
        if scope.explicit and not given and x.dtype == "float32" and self.dice.chance(likelihood):
            axis = self.dice.pick(spare or scope.explicit)
            return Spec(tuple(axes.replace(axis, "") for axes in spec.dims), reduced=axis)
        return spec

    def _operand_spec(
        self, argument: Argument, operation: Operation, typed: Spec, scope: Scope
    ) -> Spec | None:
        dice, mesh, shape = self.dice, scope.mesh, argument.shape
        like = argument.like + (None,) * (len(shape) - len(argument.like))
        shared = Spec(tuple("" if dim is None else typed.dims[dim] for dim in like[: len(shape)]))
        if not shared.divides(shape, mesh):
            shared = Spec(("",) * len(shape))
        if scope.explicit and (operation.takes_out_sharding or self.careless):
            # An array is marked `reduced` in order to meet one that is split over that axis.
            spare = "".join(
                axis
                for axis in scope.explicit
                if axis not in shared.axes and dice.chance(0.9 if axis in typed.reduced else 0.6)
            )
            tied = [at for at, dim in enumerate(like) if dim is not None]
            shared = _merged(shared, dice.spec(shape, mesh, spare, tied))
        spec = _merged(shared, dice.spec(shape, mesh, scope.auto if dice.chance(0.7) else ""))
        spec = spec if spec.divides(shape, mesh) else shared
        return spec if spec.axes else None

    def _out_spec(self, operation: Operation, x: Value, typed: Spec, result: Value, scope: Scope) -> Spec:
        summed = "".join(typed.dims[dim] for dim in operation.summed(x))
        unreduced = summed if self.dice.chance(0.4) else ""
        axes = "".join(axis for axis in scope.explicit if axis not in unreduced)
        return Spec(self.dice.spec(result.shape, scope.mesh, axes).dims, unreduced=unreduced)


def _mesh(
    dice: Dice, machine: Machine, explicit: bool, kinds: list[type[Operation]], weights: Mapping[Shape, float]
) -> Mesh:
    least_axes = min(kinds.count(ShardMap), 3)
    shapes = {
        shape: weight
        for shape, weight in weights.items()
        if math.prod(shape) <= machine.devices
        and least_axes <= len(shape)
        and (Pmap not in kinds or len(shape) == 1)
    }
    mesh = Mesh(dice.weighted(shapes))
    typed = "".join(dice.some(mesh.names)) if dice.chance(0.3) else mesh.names
    return Mesh(mesh.shape, typed if explicit else "", int(dice.chance(0.15) and Pmap not in kinds))


def _input(dice: Dice, mesh: Mesh, outline: Outline) -> Argument:
    kinds = [node.kind for node in _nodes(outline)]
    first = next(at for at, kind in enumerate(kinds) if not issubclass(kind, Block))
    differentiated = any(issubclass(kind, Derivative) for kind in kinds)
    fitting = {
        name: weight for name, weight in _DTYPES.items() if all(name in k.dtypes for k in kinds[: first + 1])
    }
    dtype = "float32" if any(node.pending for node in _nodes(outline)) else dice.weighted(fitting)
    narrow = dtype in ("bfloat16", "float16")
    small = narrow or (differentiated and (ShardMap in kinds or Pmap in kinds or dice.chance(0.5)))
    rank = dice.pick(kinds[first].ranks)
    rank += sum(kind.name in ("vmap", "pmap", "scan", "map") for kind in kinds[:first])
    most = MOST_INPUTS if small else 120 if any(kind in kinds for kind in (ShardMap, Pmap, Vmap)) else 400
    shape = dice.shape(mesh, min(rank, 5), most)
    if kinds[first].name == "linalg":
        shape = (*shape[:-2], *[dice.randint(1, 4)] * 2)
    if Pmap in kinds and mesh.shape[0] not in shape:
        shape = (*mesh.shape, *shape[1:])
    return Argument(
        shape, dtype, 7 if narrow else dice.weighted({0: 2, 61: 3, 7: 0 if differentiated else 1})
    )


def _border_input(dice: Dice, mesh: Mesh, outline: Outline) -> Argument:
    """Its dimensions give each shard at most three elements, and its values differ."""
    first = next(node.kind for node in _nodes(outline) if node.at_borders)
    rank = min(first.ranks) + (first.name != "conv" and dice.chance(0.35))
    shape = dice.each(rank, lambda: dice.randint(2, min(3 * mesh.shape[0], 12)))
    require(math.prod(shape) <= MOST_INPUTS * 4)
    return Argument(shape, "float32", 61)


def _hoisted(steps: tuple[Step, ...]) -> tuple[Spec | None, tuple[Step, ...]]:
    """The spec of a leading reshard, which the input can have instead, and the steps without it."""
    first = steps[0]
    if isinstance(first.operation, Reshard) and not first.operation.spec.reduced:
        return first.operation.spec, steps[1:]
    return None, steps


def _filled(dice: Dice, machine: Machine, outline: Outline, explicit: bool) -> Trace:
    kinds = [node.kind for node in _nodes(outline)]
    require(kinds.count(ShardMap) < 2 or machine.has("jax.shard_map"))
    at_borders = any(node.at_borders for node in _nodes(outline))
    mesh = _mesh(dice, machine, explicit, kinds, _BORDER_MESHES if at_borders else _MESHES)
    argument = _border_input(dice, mesh, outline) if at_borders else _input(dice, mesh, outline)
    program = Program(mesh, argument, (), x64=argument.dtype in ("float64", "int64") or dice.chance(0.07))
    x, scope = start(program, sketch=True)
    steps, result = _Builder(dice, kinds).steps(outline, x, scope)
    if Pmap in kinds:
        return evaluate(dataclasses.replace(program, steps=steps, route="eager"))

    if at_borders:
        whole = Spec(("",) * x.rank), Spec(("",) * result.rank)
        return evaluate(dataclasses.replace(program, steps=steps, placed=whole[0], out=whole[1]))

    typed, steps = _hoisted(steps)
    typed = typed or Spec(("",) * x.rank)
    placed = _merged(typed, dice.spec(x.shape, mesh, scope.auto if dice.chance(0.85) else ""))
    # These are JAX's own work, which it does in another way outside a jit.
    own = (
        ShardMap in kinds
        or any(node.pending for node in _nodes(outline))
        or (Vmap in kinds and dice.chance(0.3))
    )
    route = dice.weighted(
        {name: each.weight * (2 if name == "eager" and own else 1) for name, each in ROUTES.items()}
    )
    asks = ROUTES[route].jits and dice.chance(0.15 if explicit else 0.3)
    program = dataclasses.replace(
        program,
        steps=steps,
        placed=placed if placed.divides(x.shape, mesh) else typed,
        out=dice.spec(result.shape, mesh, mesh.names) if asks else None,
        route=route,
        gspmd=not explicit and machine.has("jax.set_mesh") and dice.chance(0.12),
        current_mesh=not explicit
        and machine.has("jax.set_mesh")
        and dice.chance(0.5 if ShardMap in kinds else 0.2),
        earlier=dice.pick(near_steps(steps)) if route == "after_twin" else (),
    )
    return evaluate(program)


def draw(seed: str, family: str, machine: Machine) -> Trace:
    """The same seed gives the same program, until the grammar changes."""
    dice = Dice(seed)
    while True:
        explicit = machine.has("jax.set_mesh") and dice.chance({"pending": 1, "borders": 0}.get(family, 0.27))
        outline = FAMILIES[family](dice, explicit)
        for _ in range(_TRIES_PER_OUTLINE):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return _filled(dice, machine, outline, explicit)
            except Invalid:
                continue
