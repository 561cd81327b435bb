"""Excusing the failures that only show a plugin's backend to lack an optional feature."""

import dataclasses
from collections.abc import Callable

from jaxconform.child.capabilities import Capability, suspected
from jaxconform.model import Attempt, Case, Status


def excused(case: Case, attempt: Attempt, refuses: Callable[[Case, Capability], bool]) -> Attempt:
    """The attempt without those failures. If it has no other, it is unsupported."""
    lacking, kept = [], []
    for failure in attempt.failures:
        raised = failure.status is not Status.UNSUPPORTED and not (failure.kind and failure.kind.ends_process)
        capability = suspected(case.backend, failure.message) if raised else None
        if capability and refuses(case, capability):
            lacking.append(capability.name)
        else:
            kept.append(failure)
    if not lacking:
        return attempt
    if not kept:
        return Attempt(Status.UNSUPPORTED, f"{case.backend.name} does not support {lacking[0]}")
    first, *others = kept
    return dataclasses.replace(
        first, others=tuple(others), held=attempt.held, cpu_seconds=attempt.cpu_seconds
    )
