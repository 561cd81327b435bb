"""Random choices that favour the corners where defects lie."""

import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from jaxconform.generate.values import Mesh, Shape, Spec, require

T = TypeVar("T")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, options: Iterable[T]) -> T:
        listed = list(options)
        require(listed)
        return self.choice(listed)

    def weighted(self, weights: Mapping[T, float]) -> T:
        require(any(weights.values()))
        return self.choices(list(weights), list(weights.values()))[0]

    def between(self, low: int, high: int) -> int:
        """Both ends are included, and likelier than the rest."""
        require(low <= high)
        return self.choice([low, high]) if self.chance(0.3) else self.randint(low, high)

    def mostly(self, usual: int, low: int, high: int, otherwise: float = 0.35) -> int:
        return self.between(low, high) if self.chance(otherwise) else usual

    def each(self, count: int, draw: Callable[[], T]) -> tuple[T, ...]:
        return tuple(draw() for _ in range(count))

    def shuffled(self, items: Iterable[T]) -> tuple[T, ...]:
        listed = list(items)
        return tuple(self.sample(listed, len(listed)))

    def some(self, items: Sequence[T]) -> tuple[T, ...]:
        """At least one of the items, in their order."""
        sure = self.pick(items)
        return tuple(item for item in items if item == sure or self.chance(0.35))

    def start(self, size: int, window: int = 1) -> int:
        """Where a window starts in a dimension: often at an end, and sometimes beyond it."""
        if self.chance(0.25):
            return self.choice([-1, -size - 1, size - window + 1, size, size + 1, 2 * size + 3])
        return self.between(0, max(0, size - window))

    def size(self, mesh: Mesh) -> int:
        """A dimension, which some axes of the mesh usually divide."""
        if self.chance(0.25):
            return self.weighted({0: 0.4, 1: 3, 2: 1, 3: 2, 5: 2, 7: 1, 9: 0.5, 13: 0.5})
        return mesh.size(self.some(mesh.names)) * self.weighted({1: 4, 2: 4, 3: 2, 4: 1, 5: 0.5})

    def shape(self, mesh: Mesh, rank: int, most: int) -> Shape:
        sizes = list(self.each(rank, lambda: self.size(mesh)))
        while math.prod(sizes) > most:
            sizes[self.randrange(rank)] = self.randint(1, 3)
        return tuple(sizes)

    def spec(
        self, shape: Shape, mesh: Mesh, axes: str, whole: Collection[int] = (), uneven: bool = False
    ) -> Spec:
        """Deals most of the axes to dimensions, but for those that must stay `whole`."""
        dims = [""] * len(shape)
        for axis in self.shuffled(axes):
            fitting = [
                dim
                for dim, size in enumerate(shape)
                if dim not in whole and (uneven or size % mesh.size(dims[dim] + axis) == 0)
            ]
            if fitting and self.chance(0.85):
                dims[self.choice(fitting)] += axis
        return Spec(tuple(dims))
