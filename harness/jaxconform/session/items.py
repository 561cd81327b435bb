"""Cases as pytest items, in a process that runs them."""

from pathlib import Path
from typing import Any

import pytest

from jaxconform.execute.executor import Executor
from jaxconform.execute.in_process import InProcessExecutor
from jaxconform.model import Case, FailureKind, Outcome, Result
from jaxconform.pipeline.setup import Setup
from jaxconform.pipeline.trial import try_case
from jaxconform.report.summary import subcase_lines
from jaxconform.text import clean


class CaseItem(pytest.Item):
    def __init__(
        self, *, case: Case, setup: Setup, executor: Executor | InProcessExecutor, **node: Any
    ) -> None:
        super().__init__(**node)
        self._case = case
        self._setup = setup
        self._executor = executor
        self.result: Result | None = None
        if case.slow:
            self.add_marker("slow")

    def runtest(self) -> None:
        try:
            result = try_case(self._case, self._executor, self._setup)
        except pytest.fail.Exception as stop:  # As pytest-timeout raises, from a signal.
            self._executor.abandon()
            result = self._timed_out(str(stop))
        # A plugin such as pytest-rerunfailures may run an item again.
        result = self.result = result.after(self.result)
        if isinstance(self._executor, InProcessExecutor) and self._executor.error is not None:
            raise self._executor.error
        if result.outcome.fails_run(self._setup.settings.strict_known):
            parts = (result.message, result.note, *subcase_lines(result), result.details)
            pytest.fail("\n".join(filter(None, parts)), pytrace=False)
        if result.outcome is Outcome.UNSUPPORTED:
            pytest.skip(result.message)
        if result.outcome in (Outcome.KNOWN, Outcome.DIFFERS):
            pytest.xfail(result.bug or result.outcome.value)

    def _timed_out(self, why: str) -> Result:
        case, message = self._case, clean(f"Timeout: pytest stopped the case: {why}")
        return Result(
            case.id,
            case.law,
            case.backend.name,
            Outcome.FAILED,
            message=message,
            stage=case.stage.value,
            isolation=case.isolation.value,
            kind=FailureKind.HANG,
        )

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """pytest would parse its own source for each known case, to show a traceback that says nothing."""
        if isinstance(excinfo.value, pytest.fail.Exception):
            return excinfo.value.msg
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._case.file, 0, self.name


def collect(session: pytest.Session, setup: Setup, executor: Executor | InProcessExecutor) -> None:
    """Stands in for pytest's own collection, which would import the laws, and JAX with them."""
    hook = session.config.hook
    session.items = [
        CaseItem.from_parent(session, name=case.id, nodeid=case.id, case=case, setup=setup, executor=executor)
        for case in setup.plan.cases
    ]
    hook.pytest_collectreport(report=pytest.CollectReport("", "passed", None, list(session.items)))
    hook.pytest_collection_modifyitems(session=session, config=session.config, items=session.items)
    session.testscollected = len(session.items)
    hook.pytest_collection_finish(session=session)
