"""The hunt itself: workers that draw programs, and investigate those that fail."""

import dataclasses
import itertools
import os
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from jaxconform.generate import reduce
from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.routes import EAGER
from jaxconform.generate.script import Script
from jaxconform.hunt import trials
from jaxconform.hunt.bench import Bench
from jaxconform.hunt.findings import Failure, Finding, Findings
from jaxconform.model import Attempt, Backend, FailureKind, Stage, Status

_PROGRESS_SECONDS = 15
_CONFIRMING_SECONDS = 4
"""Reduction stops this long before the end, which leaves time to confirm what it has."""
_MOST_RUNS = {FailureKind.HANG: 12, FailureKind.CRASH: 45}
_MOST_RUNS_OTHERWISE = 70
_SHARE_OF_OTHER_STAGES = 0.02


@dataclass(frozen=True)
class Orders:
    seed: int
    families: Mapping[str, float]
    backends: Sequence[Backend]
    workers: int
    shard: tuple[int, int]
    seconds: float | None
    programs: int | None
    timeout: float


@dataclass
class Tally:
    held: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By family and backend."""
    refusals: Counter[str] = field(default_factory=Counter)
    failures: int = 0
    unconfirmed: int = 0
    """Failures that did not come again alone, with the compiler's defaults."""
    avoided: int = 0

    @property
    def total(self) -> int:
        return self.valid + self.refusals.total()

    @property
    def valid(self) -> int:
        return self.held.total() + self.failures


class Hunt:
    def __init__(self, orders: Orders, env: dict[str, str], findings: Findings, started: float) -> None:
        self.orders, self.findings, self.tally = orders, findings, Tally()
        self._env, self._started = env, started
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        index, total = orders.shard
        self._numbers: Iterator[int] = itertools.islice(itertools.count(index - 1, total), orders.programs)
        self._benches: list[Bench] = []

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def cpu_seconds(self) -> float:
        return sum(os.times()[:2]) + sum(bench.cpu_seconds for bench in self._benches)

    def unreached_primitives(self) -> list[str]:
        uses = [pair for bench in self._benches for pair in bench.primitives.items()]
        return sorted({name for name, _ in uses} - {name for name, used in uses if used})

    def _has_time(self, margin: float = 0) -> bool:
        limit = self.orders.seconds
        return not self._stopped.is_set() and (
            limit is None or self.seconds < limit - min(margin, limit / 10)
        )

    def run(self, on_finding: Callable[[Finding], object], on_progress: Callable[[], object]) -> None:
        with ThreadPoolExecutor(self.orders.workers) as pool:
            jobs = {pool.submit(self._work, on_finding) for _ in range(self.orders.workers)}
            try:
                while jobs:
                    done, jobs = wait(jobs, _PROGRESS_SECONDS, "FIRST_EXCEPTION")
                    for job in done:
                        job.result()
                    with self._lock:
                        on_progress()
            finally:
                self._stopped.set()

    def _work(self, on_finding: Callable[[Finding], object]) -> None:
        with Bench(self._env, self.orders.timeout, self._has_time) as bench:
            self._benches.append(bench)
            try:
                while (
                    self._has_time(_CONFIRMING_SECONDS) and (number := next(self._numbers, None)) is not None
                ):
                    if failure := self._try(bench, number):
                        self._investigate(bench, failure, on_finding)
            except KeyboardInterrupt:  # How a call that is under way learns that time is up.
                return

    def _try(self, bench: Bench, number: int) -> Failure | None:
        orders, seed = self.orders, f"{self.orders.seed}/{number}"
        dice = random.Random(f"{seed} where")
        [family] = dice.choices(list(orders.families), list(orders.families.values()))
        [backend] = dice.choices(
            orders.backends, [1 if each.executes else _SHARE_OF_OTHER_STAGES for each in orders.backends]
        )
        # Steering depends on the order of events, and a count of programs promises the same ones every time.
        avoided = [] if orders.programs else self.findings.costly_regions()
        bench.drawn = None
        attempt = bench.call(backend, trials.search, seed, family, backend, avoided)
        if attempt and bench.drawn is None:
            raise RuntimeError(f"drawing the program {seed} ended its process: {attempt.message}")
        with self._lock:
            if attempt is None:
                self.tally.avoided += 1
                return None
            if attempt.status is Status.HELD:
                self.tally.held[family, backend.name] += 1
            if attempt.status is Status.UNSUPPORTED:
                self.tally.refusals[attempt.message] += 1
            self.tally.failures += attempt.status is Status.BROKE
        if attempt.status is not Status.BROKE or bench.drawn is None:
            return None
        return Failure(evaluate(bench.drawn), backend, attempt)

    def _reduced(self, bench: Bench, failure: Failure, passes: Sequence[reduce.Pass], on: Backend) -> Failure:
        latest, known = failure.attempt, self.findings.known_as(failure)

        def still_fails(trace: Trace) -> bool:
            nonlocal latest
            attempt = bench.check(trace.program, on)
            if not failure.is_repeated_by(attempt):
                return False
            # A new defect must not slide into a known one that looks alike.
            if not known and self.findings.known_as(Failure(trace, failure.backend, attempt)):
                return False
            latest = attempt
            return True

        runs = iter(range(_MOST_RUNS.get(failure.symptom.kind, _MOST_RUNS_OTHERWISE)))

        def may_go_on() -> bool:
            return next(runs, None) is not None and self._has_time(_CONFIRMING_SECONDS)

        trace = reduce.reduce(failure.trace, passes, still_fails, may_go_on)
        return Failure(trace, failure.backend, latest)

    def _investigate(self, bench: Bench, failure: Failure, on_finding: Callable[[Finding], object]) -> None:
        on = None
        for passes in (reduce.STRUCTURE, reduce.DETAIL):
            with self._lock:
                if self.findings.repeated(failure):
                    return
            on = on or _cheapest_backend(bench, failure)
            failure = self._reduced(bench, failure, passes, on)
        with self._lock:
            if self.findings.repeated(failure, reduced=True):
                return

        backend, symptom = failure.backend, failure.symptom
        script = bench.call(
            backend, trials.script_for, failure.trace.program, backend, symptom.kind is FailureKind.HANG
        )
        assert isinstance(script, Script)
        # Values read from memory that was never written may be right by chance.
        alone = [
            bench.run_alone(script, backend)
            for _ in range(2 if symptom.kind is FailureKind.WRONG_VALUE else 1)
        ]
        with self._lock:
            if not all(_shows(each, symptom.kind) for each in alone):
                self.tally.unconfirmed += 1
            elif finding := self.findings.add(
                Failure(failure.trace, backend, alone[0]), script.text, self.cpu_seconds
            ):
                on_finding(finding)


def _cheapest_backend(bench: Bench, failure: Failure) -> Backend:
    """An error that shows in lowering can be reduced without compiling anything."""
    backend, program = failure.backend, failure.trace.program
    if failure.symptom.kind is not FailureKind.ERROR or backend.name != "cpu" or program.route in EAGER:
        return backend
    lowering = dataclasses.replace(backend, name="cpu_lowered", stage=Stage.LOWERED)
    return lowering if failure.is_repeated_by(bench.check(program, lowering)) else backend


def _shows(attempt: Attempt, kind: FailureKind) -> bool:
    return attempt.status is Status.BROKE and attempt.kind is kind
