"""The operations of the grammar, a module for each kind. Defining one enters it in `OPERATIONS`."""

from jaxconform.generate.operations import (
    algebra,
    collectives,
    control,
    derivatives,
    indexing,
    joining,
    library,
    lookups,
    mappers,
    movement,
    placement,
    pointwise,
    randomness,
    reductions,
    windows,
    wiring,
)

__all__ = [
    "algebra",
    "collectives",
    "control",
    "derivatives",
    "indexing",
    "joining",
    "library",
    "lookups",
    "mappers",
    "movement",
    "placement",
    "pointwise",
    "randomness",
    "reductions",
    "windows",
    "wiring",
]
