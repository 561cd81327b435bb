"""Choosing points from a law's axes, the same way on every machine and release.

The order is fixed before the count is applied, so a larger count only adds points: first the combinations
that the law wants in full, then every value not yet seen, then the rest by hash.
"""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from jaxconform.ids import label
from jaxconform.model import Params

Point = tuple[int, ...]
"""One index into each axis."""

# A product larger than this is drawn from, not listed.
POOL_LIMIT = 20_000


@dataclass(frozen=True)
class Sample:
    points: list[Params]
    gave_up: bool = False


class Space:
    """The points of one law."""

    def __init__(
        self,
        name: str,
        axes: Mapping[str, Sequence[object]],
        accepts: Callable[[Params], bool] = lambda _: True,
    ) -> None:
        self._name = name
        self._axes = axes
        self._accepts = accepts
        self._labels = [[label(value) for value in values] for values in axes.values()]
        self._ranges: list[Sequence[int]] = [range(len(values)) for values in axes.values()]

    def params(self, point: Point) -> Params:
        return {axis: values[index] for (axis, values), index in zip(self._axes.items(), point)}

    def sample(self, count: int | None, full: Sequence[Sequence[str]] = (), retries: int = 100) -> Sample:
        """`count` points, or more if `full` takes more. None means every valid point."""
        if count is None:
            return self._in_declared_order(filter(self._valid, itertools.product(*self._ranges)))
        chosen = self._cover_groups(full)
        pool = self._pool(self._ranges) if len(chosen) < count else []
        self._cover_values(chosen, [point for point in pool if self._valid(point)], count)
        rejected = 0
        for point in pool:
            if len(chosen) >= count:
                break
            if rejected >= retries:
                return self._in_declared_order(iter(chosen), gave_up=True)
            if self._valid(point):
                chosen.add(point)
                rejected = 0
            else:
                rejected += 1
        return self._in_declared_order(iter(chosen))

    def simplest(
        self, allowed: Mapping[str, Sequence[str]], accepts: Callable[[Params], bool]
    ) -> Params | None:
        """The first valid point that has only the allowed labels, and that `accepts` takes too."""
        ranges = [
            [index for index, text in enumerate(labels) if axis not in allowed or text in allowed[axis]]
            for axis, labels in zip(self._axes, self._labels)
        ]
        points = map(self.params, itertools.islice(itertools.product(*ranges), POOL_LIMIT))
        return next((params for params in points if self._accepts(params) and accepts(params)), None)

    def _valid(self, point: Point) -> bool:
        return self._accepts(self.params(point))

    def _in_declared_order(self, points: Iterator[Point], gave_up: bool = False) -> Sample:
        return Sample([self.params(point) for point in sorted(points)], gave_up)

    def _hash(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._name} {text}".encode(), digest_size=32).digest()

    def _pool(self, ranges: Sequence[Sequence[int]]) -> list[Point]:
        """Points in hash order. The hash is of the labels, so a new value does not reorder the others."""
        size = math.prod(map(len, ranges))
        points = itertools.product(*ranges) if size <= POOL_LIMIT else self._draws(ranges)
        return sorted(
            points, key=lambda point: self._hash(" ".join(map(list.__getitem__, self._labels, point)))
        )

    def _draws(self, ranges: Sequence[Sequence[int]]) -> set[Point]:
        draws = set()
        for turn in range(POOL_LIMIT):
            number = int.from_bytes(self._hash(str(turn)))
            point = []
            for choices in ranges:
                number, index = divmod(number, len(choices))
                point.append(choices[index])
            draws.add(tuple(point))
        return draws

    def _cover_groups(self, groups: Sequence[Sequence[str]]) -> set[Point]:
        chosen: set[Point] = set()
        for group in groups:
            positions = [list(self._axes).index(axis) for axis in group]
            covered = {tuple(point[position] for position in positions) for point in chosen}
            for combination in itertools.product(*(self._ranges[position] for position in positions)):
                if combination not in covered:
                    fixed = dict(zip(positions, combination))
                    ranges = [[fixed[at]] if at in fixed else each for at, each in enumerate(self._ranges)]
                    chosen.update(itertools.islice(filter(self._valid, self._pool(ranges)), 1))
        return chosen

    def _cover_values(self, chosen: set[Point], pool: list[Point], count: int) -> None:
        seen = {pair for point in chosen for pair in enumerate(point)}
        while pool and len(chosen) < count:
            best = max(pool, key=lambda point: sum(pair not in seen for pair in enumerate(point)))
            if seen.issuperset(enumerate(best)):
                return
            chosen.add(best)
            seen.update(enumerate(best))
