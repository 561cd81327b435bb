"""Running cases in pytest's own process, for --pdb. A crash or a hang is not caught."""

import dataclasses
import os
import sys
from collections.abc import Mapping

from jaxconform.child import runner
from jaxconform.child.capabilities import Capability
from jaxconform.child.subcases import tracked
from jaxconform.execute.environment import backend_environment, law_environment
from jaxconform.execute.executor import Executor
from jaxconform.execute.subcases import Progress
from jaxconform.model import Attempt, Case, Isolation


class InProcessExecutor:
    """The first case sets this process up. A later one that needs another set-up goes to `supervised`."""

    def __init__(self, env: Mapping[str, str], supervised: Executor) -> None:
        self._env = env
        self._supervised = supervised
        self._shared_platforms: str | None = None
        self.error: BaseException | None = None
        """What the last case raised here."""

    def attempt(self, case: Case, alone: bool = False) -> Attempt:
        self.error = None
        warm = case.isolation is Isolation.WARM
        # With -O this process has no assertions.
        if (
            case.problem
            or case.is_shadowed
            or sys.flags.optimize
            or any(name in self._env for name in case.unset)
        ):
            return self._supervised.attempt(case, alone)
        if "jax" in sys.modules and not (warm and self._shared_platforms == case.backend.platforms):
            return self._supervised.attempt(case, alone)
        if lacking := self._supervised.lack(case):
            return lacking
        if "jax" not in sys.modules:
            os.environ.clear()
            os.environ.update(self._env, **backend_environment(case.backend))
            os.environ.update(law_environment(self._env, case.env))
            self._shared_platforms = case.backend.platforms if warm else None
        # The debugger opens at the first failure, so the later subcases do not run.
        progress = Progress()
        with tracked(None, progress.note):
            attempt = runner.run(case, on_error=lambda error: setattr(self, "error", error))
        if isinstance(self.error, KeyboardInterrupt):
            raise self.error
        return dataclasses.replace(attempt, subcase=progress.current, held=tuple(progress.held))

    def refuses(self, case: Case, capability: Capability) -> bool:
        return self._supervised.refuses(case, capability)

    def discard_warm(self) -> None:
        self._supervised.discard_warm()

    def abandon(self) -> None:
        self._supervised.abandon()

    def close(self) -> None:
        self._supervised.close()
