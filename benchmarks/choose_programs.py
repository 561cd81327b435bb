"""Chooses the stored programs anew, to cover features in pairs. Run it on the newest JAX.

python benchmarks/choose_programs.py [--count N] [--add]

The programs that show a defect stay. A program that goes takes its case id with it, so a release only adds.
"""

import argparse
import heapq
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "harness"))

from jaxconform.execute.environment import base_environment
from jaxconform.flags import Settings
from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.features import facts_of
from jaxconform.generate.grammar import Machine, draw
from jaxconform.generate.stored import Stored, read_stored, to_text
from jaxconform.hunt.bench import Bench
from jaxconform.locations import GENERATED
from jaxconform.model import Backend, Stage, Status

LOWERING = Backend("cpu_lowered", "cpu", 8, Stage.LOWERED)
COSTLY_ROUTES = {"eager": 2, "cache_hit": 1.5, "after_twin": 2, "other_process": 6}

Pair = tuple[tuple[str, str], tuple[str, str]]


def pairs_of(trace: Trace) -> set[Pair]:
    """Each fact is paired with itself too, so that a rare one counts."""
    return set(itertools.combinations_with_replacement(sorted(facts_of(trace)), 2))


def worth(trace: Trace, pairs: set[Pair], covered: set[Pair]) -> float:
    """A long program has more pairs than it really tests, since one step hides the effect of another."""
    gain = sum(20 if first == second else 1 for first, second in pairs - covered)
    route = ("route", trace.program.route)
    gain += 10**6 * ((route, route) not in covered)  # Each route is an oracle, however costly.
    return gain / len(pairs) ** 0.8 / COSTLY_ROUTES.get(trace.program.route, 1)


def best_first(pool: list[Trace], covered: set[Pair]) -> Iterator[Trace]:
    """The caller adds to `covered`. A program's worth can only fall, so most need no second look."""
    pairs = [pairs_of(trace) for trace in pool]
    heap = sorted((-worth(trace, pairs[at], covered), at) for at, trace in enumerate(pool))
    while heap:
        _, at = heapq.heappop(heap)
        now = -worth(pool[at], pairs[at], covered)
        if heap and now > heap[0][0]:
            heapq.heappush(heap, (now, at))
        else:
            yield pool[at]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=300, help="how many to choose")
    parser.add_argument("--add", action="store_true", help="keep those that are stored, and choose more")
    arguments = parser.parse_args()

    machine = Machine(8, lambda name: True)
    families = itertools.cycle(["sharded", "mapped", "sharded"] * 3 + ["pending", "wired"])
    pool = [draw(f"pool/{number}", next(families), machine) for number in range(8 * arguments.count)]
    stored = [each for each in read_stored(GENERATED) if each.shows or arguments.add]
    covered = {pair for each in stored if not each.shows for pair in pairs_of(evaluate(each.program, True))}
    wanted = len(stored) + arguments.count
    with Bench(base_environment(os.environ, Settings()), 60, lambda: True) as bench:
        for trace in best_first(pool, covered):
            if len(stored) == wanted:
                break
            if bench.check(trace.program, LOWERING).status is not Status.UNSUPPORTED:
                stored.append(Stored(trace.program.id, trace.program))
                covered |= pairs_of(trace)
    GENERATED.write_text(to_text(stored), encoding="utf-8")
    possible = {pair for trace in pool for pair in pairs_of(trace)}
    for what, kept in (
        ("features", lambda pair: pair[0] == pair[1]),
        ("pairs", lambda pair: pair[0] != pair[1]),
    ):
        have, seen = (sum(map(kept, pairs)) for pairs in (covered & possible, possible))
        print(f"They cover {have} of the {seen} {what} that {len(pool)} drawn programs have.")


if __name__ == "__main__":
    main()
