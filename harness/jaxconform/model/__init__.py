"""The plain values that pass between stages and between processes."""

from jaxconform.model.attempts import Attempt, FailureKind, Status, Step, Subcase
from jaxconform.model.cases import Backend, Case, Features, Isolation, Params, Stage
from jaxconform.model.results import NOT_RUN, NOTHING_EXECUTED, Outcome, Result, Run, SubcaseResult

__all__ = [
    "Attempt",
    "Backend",
    "Case",
    "FailureKind",
    "Features",
    "Isolation",
    "NOTHING_EXECUTED",
    "NOT_RUN",
    "Outcome",
    "Params",
    "Result",
    "Run",
    "Stage",
    "Status",
    "Step",
    "Subcase",
    "SubcaseResult",
]
