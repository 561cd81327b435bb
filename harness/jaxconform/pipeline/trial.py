"""From a case to its result: execute it, judge it, and see whether a surprise repeats alone."""

import functools
import time
from collections.abc import Mapping
from dataclasses import replace

from jaxconform.errors import InputError
from jaxconform.execute.executor import Executor
from jaxconform.execute.in_process import InProcessExecutor
from jaxconform.explain.matching import looks_like
from jaxconform.judge import gpu
from jaxconform.judge.support import excused
from jaxconform.judge.symptom import same_symptom
from jaxconform.judge.verdict import Verdict, judge
from jaxconform.model import Attempt, Case, Outcome, Result, Status, SubcaseResult
from jaxconform.pipeline.setup import Setup
from jaxconform.privacy import redact
from jaxconform.text import clean, first_line

_SUBCASE_MESSAGE_LIMIT = 1_000
"""One case may have hundreds of failing subcases."""


def attempt_case(case: Case, executor: Executor | InProcessExecutor, alone: bool = False) -> Attempt:
    attempt = executor.attempt(case, alone)
    return gpu.of_the_gpu_compiler(attempt) if case.is_shadowed else excused(case, attempt, executor.refuses)


def _judge(case: Case, attempt: Attempt, executor: Executor | InProcessExecutor, setup: Setup) -> Verdict:
    """A failure only `differs` if it needs an order of devices for which XLA:GPU promises nothing."""
    verdict = judge(case, attempt, setup.ledger, setup.release)
    if verdict.outcome is not Outcome.FAILED or not gpu.may_be_disclaimed(case):
        return verdict
    failures = [part.failure for part in verdict.parts if part.failure and part.outcome is Outcome.FAILED]
    # XLA logs as it compiles, which a warm process may have done for an earlier case.
    if not all(map(gpu.is_disclaimed, failures)):
        alone = attempt_case(case, executor, alone=True)
        logged = {each.subcase.name for each in alone.failures if gpu.is_disclaimed(each)}
        if not all(gpu.is_disclaimed(each) or each.subcase.name in logged for each in failures):
            return verdict
    again = attempt_case(replace(case, unrotated=True), executor, alone=True)
    plain = [each for each in again.failures if not gpu.is_disclaimed(each)]
    if any(same_symptom(each, first) for each in plain for first in failures):
        return verdict
    parts = tuple(
        replace(part, outcome=Outcome.DIFFERS) if part.outcome is Outcome.FAILED else part
        for part in verdict.parts
    )
    outcome = min((part.outcome for part in parts), key=list(Outcome).index)
    return replace(verdict, outcome=outcome, note=gpu.DISCLAIMED, parts=parts)


def try_case(case: Case, executor: Executor | InProcessExecutor, setup: Setup) -> Result:
    try:
        return _redacted(_try(case, executor, setup), setup.env)
    except InputError as error:  # A ledger entry that cannot be matched.
        return Result(case.id, case.law, case.backend.name, Outcome.ERROR, message=clean(str(error)))


def _redacted(result: Result, env: Mapping[str, str]) -> Result:
    """Reports get published. The ledger has by now seen the real messages."""
    hide = functools.partial(redact, environ=env)
    subcases = tuple(
        replace(each, name=hide(each.name), message=hide(each.message), values=hide(each.values))
        for each in result.subcases
    )
    return replace(
        result,
        message=hide(result.message),
        details=hide(result.details),
        note=hide(result.note),
        values=hide(result.values),
        fingerprint=result.fingerprint and hide(result.fingerprint),
        subcases=subcases,
    )


def _try(case: Case, executor: Executor | InProcessExecutor, setup: Setup) -> Result:
    started = time.monotonic()
    attempt = attempt_case(case, executor)
    seconds = time.monotonic() - started
    verdict = _judge(case, attempt, executor, setup)
    failure = verdict.failure or attempt
    note, fails_alone = verdict.note, None
    if verdict.outcome in (Outcome.FAILED, Outcome.ERROR):
        executor.discard_warm()
    if verdict.outcome is Outcome.FAILED and setup.settings.confirm and isinstance(executor, Executor):
        again = attempt_case(case, executor, alone=True)
        fails_alone = any(each.status is Status.BROKE for each in again.failures)
        note = f"{note} {_describe_rerun(failure, again)}".strip()
    if verdict.outcome is Outcome.FAILED:
        note = f"{note} {looks_like(failure.message, setup.ledger, setup.release, failure.details)}".strip()
    return Result(
        id=case.id,
        law=case.law,
        backend=case.backend.name,
        outcome=verdict.outcome,
        bug=verdict.bug,
        message=verdict.message,
        seconds=round(seconds, 3),
        stage=(case.backend.stage if case.is_shadowed else case.stage).value,
        isolation=case.isolation.value,
        cpu_seconds=round(attempt.cpu_seconds, 3),
        details="" if verdict.outcome is Outcome.KNOWN else failure.details,
        note=note,
        fingerprint=attempt.fingerprint,
        fails_alone=fails_alone,
        kind=verdict.kind,
        subcases=_subcases(verdict),
        values=verdict.failure.values if verdict.failure else "",
        place=verdict.failure.place if verdict.failure else "",
    )


def _subcases(verdict: Verdict) -> tuple[SubcaseResult, ...]:
    if not any(part.subcase for part in verdict.parts):
        return ()
    return tuple(
        SubcaseResult(
            part.subcase,
            part.outcome,
            part.bug,
            clean(part.message, _SUBCASE_MESSAGE_LIMIT),
            part.kind,
            part.failure.values if part.failure else "",
            part.failure.place if part.failure else "",
        )
        for part in verdict.parts
    )


def _describe_rerun(first: Attempt, again: Attempt) -> str:
    if again.status is Status.HELD:
        return "It passes alone in a fresh process, so it depends on earlier cases or on chance."
    if any(same_symptom(each, first) for each in again.failures):
        return "It also fails alone in a fresh process."
    return f"Alone in a fresh process it ends otherwise: {first_line(again.message)}"
