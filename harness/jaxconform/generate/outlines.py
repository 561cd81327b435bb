"""The families of programs. An outline says which operations a program has and how they nest, but no more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jaxconform.generate.dice import Dice
from jaxconform.generate.operation import OPERATIONS, Block, Operation
from jaxconform.generate.operations import collectives, control, derivatives, mappers, movement, pointwise
from jaxconform.generate.operations.randomness import Derive, Noise
from jaxconform.generate.operations.wiring import Tangle


@dataclass(frozen=True)
class Node:
    kind: type[Operation]
    body: tuple["Node", ...] = ()
    pending: bool = False
    """Its input is to be `reduced`, or its result `unreduced`."""
    at_borders: bool = False
    """Its input and its result are to be split into small shards where it moves data, evenly or not."""


Outline = tuple[Node, ...]

_COLLECTIVES: dict[type[Operation], float] = {
    collectives.AllReduce: 4,
    collectives.AllGather: 3,
    collectives.PsumScatter: 2,
    collectives.AllToAll: 3,
    collectives.Ppermute: 2,
    collectives.AxisIndex: 2,
    collectives.Recast: 2.5,
}
_AT_BORDERS = {
    "pad": 4, "slice": 3, "reduce_window": 4, "conv": 3, "splice": 3, "concatenate": 2, "dynamic_slice": 2,
    "dynamic_update_slice": 2, "update_region": 2, "reshape": 2, "gather": 1.5, "scatter": 1.5,
    "pad_edges": 1, "rev": 1, "roll": 1, "dot": 1, "split": 0.5, "sort": 0.5, "top_k": 0.5, "reduce": 0.5,
    "cumulative": 0.5,
}  # fmt: skip
_REWRITTEN = (
    "pad", "slice", "rev", "transpose", "reshape", "broadcast", "squeeze", "concatenate", "splice", "split",
    "restack", "repeat", "dynamic_slice", "dynamic_update_slice", "update_region", "gather", "scatter",
    "take", "put", "reduce", "sum", "dot", "conv", "reduce_window", "cumulative", "iota", "binary", "select",
    "convert", "arithmetic", "triangle",
)  # fmt: skip
_CONTROL = (control.Scan, control.Map, control.Loop, control.Branch, control.Residual, control.Wrap)
_DERIVATIVES = (derivatives.Grad, derivatives.Jvp)
_LIGHT = (pointwise.Arithmetic, pointwise.Binary, movement.Transpose, movement.Reshape, Noise, Derive)


def _one_of(dice: Dice, kinds: Sequence[type[Operation]]) -> type[Operation]:
    return dice.weighted({kind: kind.weight for kind in kinds})


def _computation(dice: Dice) -> Node:
    return Node(_one_of(dice, [kind for kind in OPERATIONS.values() if not issubclass(kind, Block)]))


def _within(dice: Dice, kind: type[Operation], body: Outline, neighbour: Callable[[Dice], Node]) -> Outline:
    before, after = ([neighbour(dice)] if dice.chance(0.1) else [] for _ in range(2))
    return (*before, Node(kind, body), *after)


def sharded(dice: Dice, explicit: bool) -> Outline:
    """Computations on sharded arrays, which the compiler has to partition."""
    outline = dice.each(dice.weighted({1: 11, 2: 6, 3: 2, 4: 0.7, 6: 0.3}), lambda: _computation(dice))
    blocks = [
        *([_one_of(dice, _DERIVATIVES)] if dice.chance(0.33) else []),
        *([_one_of(dice, _DERIVATIVES)] if dice.chance(0.02) else []),
        *([mappers.Vmap] if dice.chance(0.2) else []),
        *([_one_of(dice, _CONTROL)] if dice.chance(0.16) else []),
        *([control.AutoAxes] if explicit and dice.chance(0.08) else []),
    ]
    for kind in dice.shuffled(blocks):
        outline = _within(dice, kind, outline, _computation)
    return outline


def borders(dice: Dice, explicit: bool) -> Outline:
    """Moves of data between small shards, where the partitioner has to work out halos and padding."""
    names = dice.each(dice.weighted({1: 3, 2: 1}), lambda: dice.weighted(_AT_BORDERS))
    outline = tuple(Node(OPERATIONS[name], at_borders=True) for name in names)
    return (Node(derivatives.Grad, outline),) if dice.chance(0.25) else outline


def chains(dice: Dice, explicit: bool) -> Outline:
    """Long runs of operations, whose neighbours the compiler rewrites into one."""
    kinds = [OPERATIONS[name] for name in _REWRITTEN]
    outline = dice.each(dice.randint(3, 7), lambda: Node(_one_of(dice, kinds)))
    block = dice.weighted({None: 14, derivatives.Grad: 2, mappers.Vmap: 3, control.Scan: 1})
    return (Node(block, outline),) if block else outline


def wired(dice: Dice, explicit: bool) -> Outline:
    """Calls with several arguments and results, under derivatives and maps."""
    blocks = [
        *([_one_of(dice, _DERIVATIVES)] if dice.chance(0.7) else []),
        *([_one_of(dice, _DERIVATIVES)] if dice.chance(0.12) else []),
        *([mappers.Vmap] if dice.chance(0.25) else []),
        *([mappers.ShardMap] if dice.chance(0.2) else []),
        *([_one_of(dice, _CONTROL)] if dice.chance(0.15) else []),
    ]
    outline: Outline = (Node(Tangle),)
    for kind in dice.shuffled(blocks):
        outline = (Node(kind, outline),)
    return outline


def pending(dice: Dice, explicit: bool) -> Outline:
    """Computations on arrays that are `reduced`, whose cotangents are sums still to be made."""
    kinds = [kind for kind in OPERATIONS.values() if kind.takes_reduced]
    outline = dice.each(dice.weighted({1: 3, 2: 1}), lambda: Node(_one_of(dice, kinds), pending=explicit))
    blocks = [
        *([_one_of(dice, _DERIVATIVES)] if dice.chance(0.75) else []),
        *([mappers.Vmap] if dice.chance(0.12) else []),
        *([_one_of(dice, _CONTROL)] if dice.chance(0.12) else []),
    ]
    for kind in dice.shuffled(blocks):
        outline = (Node(kind, outline),)
    return outline


def _member_step(dice: Dice) -> Node:
    if dice.chance(0.6):
        return Node(dice.weighted(_COLLECTIVES))
    return Node(_one_of(dice, _LIGHT)) if dice.chance(0.3) else _computation(dice)


def mapped(dice: Dice, explicit: bool) -> Outline:
    """Collectives and computations under nested maps."""
    outline = dice.each(dice.weighted({1: 6, 2: 4, 3: 1}), lambda: _member_step(dice))
    first = dice.weighted({mappers.ShardMap: 8, mappers.Vmap: 1.5, mappers.Pmap: 0 if explicit else 1})
    blocks: list[type[Operation]] = [first]
    blocks += [mappers.Vmap] if dice.chance(0.35) else []
    blocks += [mappers.ShardMap] if first is not mappers.Pmap and dice.chance(0.25) else []
    blocks += [_one_of(dice, _CONTROL) for _ in range(dice.weighted({0: 6, 1: 3.5, 2: 0.5}))]
    blocks = list(dice.shuffled(blocks))
    if dice.chance(0.4):
        blocks.insert(
            len(blocks) if dice.chance(0.6) else dice.randint(0, len(blocks)), _one_of(dice, _DERIVATIVES)
        )
    for at, kind in enumerate(blocks):
        is_mapped = not {mappers.ShardMap, mappers.Vmap, mappers.Pmap}.isdisjoint(blocks[at + 1 :])
        outline = _within(dice, kind, outline, _member_step if is_mapped else _computation)
    return outline


def nested(dice: Dice, explicit: bool) -> Outline:
    """One collective within two or three maps, with control flow and a derivative among them."""
    maps: dict[type[Operation], float] = {mappers.ShardMap: 1, mappers.Vmap: 1}
    blocks: list[type[Operation]] = [
        mappers.ShardMap,
        dice.weighted(maps),
        *([dice.weighted(maps)] if dice.chance(0.15) else []),
        *([_one_of(dice, _CONTROL)] if dice.chance(0.6) else []),
    ]
    blocks = list(dice.shuffled(blocks))
    if dice.chance(0.5):
        at = len(blocks) if dice.chance(0.7) else dice.randint(0, len(blocks))
        blocks.insert(at, _one_of(dice, _DERIVATIVES))
    outline: Outline = (Node(dice.weighted(_COLLECTIVES)),)
    for kind in blocks:
        outline = (Node(kind, outline),)
    return outline


FAMILIES = {each.__name__: each for each in (sharded, borders, chains, mapped, nested, wired, pending)}
SHARES = {
    "sharded": 0.32, "borders": 0.18, "chains": 0.08, "mapped": 0.21, "nested": 0.07, "wired": 0.08,
    "pending": 0.06,
}  # fmt: skip
