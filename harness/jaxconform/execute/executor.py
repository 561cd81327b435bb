"""Running each case in the kind of process that it asks for, so that a crash costs that one case."""

import contextlib
import dataclasses
import fcntl
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from jaxconform.child import capabilities, probes, runner
from jaxconform.child.subcases import Event
from jaxconform.errors import InputError
from jaxconform.execute.environment import backend_environment, law_environment
from jaxconform.execute.gpu_policy import Assignment, Gpu, Inventory, assign, has_outgrown, takes_every_gpu
from jaxconform.execute.gpus import read_gpus
from jaxconform.execute.processes import Child, ChildLost, Zygote
from jaxconform.execute.subcases import attempt_all
from jaxconform.model import Attempt, Case, Isolation, Status, Subcase
from jaxconform.text import clean

_CANNOT_START = (ChildLost, InputError, RuntimeError, EOFError, OSError)


@dataclasses.dataclass(frozen=True)
class Seat:
    """A worker's place among the others of one run."""

    inventory: Inventory
    shared_folder: Path
    """It exists for as long as the run goes on."""
    worker: int = 0


class Executor:
    def __init__(
        self, env: Mapping[str, str], timeout: float, seat: Seat, zygote: Zygote | None = None
    ) -> None:
        self._env = env
        self._timeout = timeout
        self._seat = seat
        self._own_zygote = zygote is None
        self._zygote = zygote or self._new_zygote()
        self._warm: dict[tuple[tuple[str, str], ...], Child] = {}
        self._free_at_start: dict[Child, Sequence[Gpu]] = {}
        self._refused: dict[tuple[str, str], bool] = {}
        self._others: dict[tuple[str, ...], Executor] = {}

    def attempt(self, case: Case, alone: bool = False) -> Attempt:
        """With `alone`, a warm case gets a process that has run nothing else."""
        if case.problem:
            return Attempt(Status.UNCLEAR, clean(f"The law cannot run: {case.problem}"))
        if (other := self._without(case.unset)) is not self:
            return other.attempt(case, alone)
        if not self._zygote.alive:
            self.abandon()
        try:
            if lacking := self.lack(case):
                return lacking
            with self._turn_on_gpus(case):
                return attempt_all(functools.partial(self._run_once, case, alone))
        except _CANNOT_START as error:
            return Attempt(Status.UNCLEAR, clean(f"The case could not be started: {error}"))

    def _without(self, variables: Sequence[str]) -> "Executor":
        """JAX reads its variables as it is imported, so doing without one takes another zygote."""
        present = tuple(name for name in variables if name in self._env)
        if present and present not in self._others:
            env = {name: value for name, value in self._env.items() if name not in present}
            self._others[present] = Executor(env, self._timeout, self._seat)
        return self._others[present] if present else self

    def abandon(self) -> None:
        """Starts afresh. After a call was cut short, no process can be trusted to answer in turn."""
        self.close()
        self._zygote, self._own_zygote = self._new_zygote(), True

    def lack(self, case: Case) -> Attempt | None:
        """Needs are checked in the warm child, since checking starts a backend and a fresh law wants none."""
        if (other := self._without(case.unset)) is not self:
            return other.lack(case)
        return self._warm_child(case).call(runner.lack, case) if case.has_needs else None

    def discard_warm(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()
        for other in self._others.values():
            other.discard_warm()

    def close(self) -> None:
        self.discard_warm()
        while self._others:
            self._others.popitem()[1].close()
        if self._own_zygote:
            self._zygote.close()

    def _new_zygote(self) -> Zygote:
        return Zygote(self._env, keep_going=self._seat.shared_folder.exists)

    def _run_once(
        self, case: Case, alone: bool, after: Subcase | None, note: Callable[[Event], None]
    ) -> Attempt:
        if case.isolation is Isolation.WARM and not alone:
            attempt = self._run(child := self._warm_child(case), case, after, note)
            if child in self._free_at_start and has_outgrown(self._free_at_start[child], self._read_gpus()):
                child.close()
            return attempt
        with self._spawn(case, law_environment(self._env, case.env)) as child:
            return self._run(child, case, after, note)

    def _run(self, child: Child, case: Case, after: Subcase | None, note: Callable[[Event], None]) -> Attempt:
        child.call(runner.prepare, case)
        try:
            attempt = child.call(runner.resume, case, after, timeout=self._timeout, on_report=note)
        except ChildLost as lost:
            return lost.attempt
        except RuntimeError as error:
            child.close()
            cause = str(error).strip().rpartition("\n")[2]
            return Attempt(
                Status.UNCLEAR, clean(f"The case left its process unusable: {cause}"), clean(str(error))
            )
        if attempt.status is Status.UNSUPPORTED:
            reason = child.output().strip().rpartition("\n")[2]
            attempt = dataclasses.replace(attempt, message=reason or "the script exited with status 77")
        elif attempt.status is not Status.HELD and (output := child.output()):
            attempt = dataclasses.replace(attempt, details=f"{attempt.details}\nOutput:\n{output}")
        if attempt.spoiled:
            child.close()
        return attempt

    def refuses(self, case: Case, capability: capabilities.Capability) -> bool:
        """Whether the case's backend refuses the smallest program that uses the feature."""
        if (key := (case.backend.name, capability.name)) not in self._refused:
            self._refused[key] = False
            with (
                contextlib.suppress(*_CANNOT_START),
                self._turn_on_gpus(case),
                self._spawn(case, {}) as child,
            ):
                self._refused[key] = child.call(capabilities.is_refused, capability, timeout=self._timeout)
        return self._refused[key]

    def _assignment(self, case: Case) -> Assignment:
        if case.backend.answers_to("gpu") and case.devices <= case.backend.devices:
            return assign(self._seat.inventory, self._seat.worker, case.devices)
        return Assignment({})

    def environment_of(self, case: Case) -> dict[str, str]:
        return {**backend_environment(case.backend), **self._assignment(case).env}

    def _spawn(self, case: Case, extra: Mapping[str, str]) -> Child:
        # A fork has read JAX_PLATFORMS already, and no GPU driver is known to survive one.
        cold = case.isolation is Isolation.COLD or case.backend.host != "cpu"
        return self._zygote.spawn({**self.environment_of(case), **extra}, cold)

    def _warm_child(self, case: Case) -> Child:
        key = tuple(self.environment_of(case).items())
        if key not in self._warm or self._warm[key].closed:
            child = self._spawn(dataclasses.replace(case, isolation=Isolation.WARM), {})
            try:
                child.call(probes.start_backend, case.backend.host)
            except InputError:
                child.close()
                raise
            self._warm[key] = child
        if takes_every_gpu(case) and self._warm[key] not in self._free_at_start:
            self._free_at_start = {self._warm[key]: self._read_gpus()}
        return self._warm[key]

    def _read_gpus(self) -> Sequence[Gpu]:
        # NCCL's memory is outside JAX's allocator, so only the vendor's tool sees it.
        return read_gpus(self._env, self._seat.inventory.ram_bytes).visible

    @contextlib.contextmanager
    def _turn_on_gpus(self, case: Case) -> Iterator[None]:
        if not takes_every_gpu(case):
            yield
            return
        with open(self._seat.shared_folder / "gpus.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
