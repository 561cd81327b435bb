"""From a case to a script that was seen to fail in the same way."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from jaxconform.child import probes, runner
from jaxconform.declare.basis import OBSERVED, Basis
from jaxconform.declare.catalog import load_catalog, load_file
from jaxconform.declare.corpus import NO_REPORT
from jaxconform.execute.environment import CPU_DEVICES, DEVICE_FLAG, OWN_VARIABLES
from jaxconform.execute.executor import Executor
from jaxconform.execute.processes import ChildLost, Zygote
from jaxconform.judge.symptom import same_symptom
from jaxconform.judge.verdict import Verdict, judge
from jaxconform.ledger.entries import Entry, names
from jaxconform.model import Attempt, Case, FailureKind, Outcome, Status, Subcase
from jaxconform.pipeline.setup import Setup
from jaxconform.pipeline.trial import attempt_case
from jaxconform.privacy import anonymize, jax_variables
from jaxconform.repro.closure import borrowings
from jaxconform.repro.script import Style, emit, script_variables
from jaxconform.repro.shrink import Shrinker, neighbours
from jaxconform.text import first_line

_PATIENCE_SECONDS = 15.0
"""While shrinking, a try that takes this much longer than expected counts as a hang."""


class NoDraft(Exception):
    """There is nothing to report upstream. The message says why."""


@dataclass(frozen=True)
class Reproduction:
    case: Case
    script: str
    failure: Attempt
    """Of the script, run on its own."""
    passes_with: Mapping[str, object]
    bug: Entry | None
    basis: Basis
    system: str


def _unset(zygote: Zygote) -> dict[str, str | None]:
    return {name: None for name in zygote.env if name.startswith(("JAX_", "XLA_FLAGS"))}


def run_script(zygote: Zygote, script: str, timeout: float, cold: bool = True) -> Attempt:
    """Runs it with none of JAX's or XLA's variables set, as a stranger would."""
    with zygote.spawn(_unset(zygote), cold) as child:
        try:
            return child.call(runner.run_text, script, timeout=timeout)
        except ChildLost as lost:
            return lost.attempt


def _refuse_unless_broken(case: Case, attempt: Attempt) -> None:
    if attempt.status is Status.HELD:
        raise NoDraft(
            f"{case.id} passes when it runs alone in a fresh process. If it failed in a run, the failure "
            "does not reproduce alone: it depends on earlier cases, on that run's flags, or on chance."
        )
    if attempt.status is Status.UNSUPPORTED:
        raise NoDraft(f"{case.id} is unsupported here: {attempt.message}")
    if not any(each.status is Status.BROKE for each in attempt.failures):
        raise NoDraft(f"{case.id} cannot tell whether JAX is at fault. {first_line(attempt.message, 400)}")


def styles(
    passes_with: Mapping[str, object], env: Mapping[str, str], subcase: Subcase | None = None
) -> Iterator[Style]:
    """From the barest script to the one that is closest to the suite's own process."""
    own = {
        name: anonymize(value, os.environ)
        for name, value in jax_variables(env).items()
        if name.startswith(("JAX_", "XLA_FLAGS")) and not name.startswith((*OWN_VARIABLES, "JAX_TEST_"))
    }
    all_devices = {"XLA_FLAGS": f"{DEVICE_FLAG}={CPU_DEVICES}"}
    for wrapped in (False, True):
        for variables in ({}, all_devices, *([own] if own != all_devices else [])):
            yield Style(passes_with, variables, wrapped, subcase)
    if subcase is not None:
        # The failure may need the subcases before it.
        yield Style(passes_with, own, wrapped=True)


def _basis_of(case: Case, bug: Entry | None) -> Basis:
    """A script with no report of its own rests on the law that shows its bug. This runs in a child."""
    law = load_file(case.file)[case.law]
    if law.basis != NO_REPORT or bug is None:
        return law.basis
    catalog = load_catalog()
    shown_by = (catalog[name] for clause in bug.clauses for name in clause.laws if name in catalog)
    return next((each.basis for each in shown_by if each.basis != NO_REPORT), law.basis)


def _broken_parts(case: Case, attempt: Attempt, setup: Setup) -> list[tuple[Attempt, Verdict]]:
    """What the ledger does not know comes first."""
    parts = judge(case, attempt, setup.ledger, setup.release).parts
    broken = [(each.failure, each) for each in parts if each.failure and each.failure.status is Status.BROKE]
    return sorted(broken, key=lambda pair: pair[1].outcome is Outcome.KNOWN)


def _chosen_part(case: Case, attempt: Attempt, setup: Setup, subcase: str | None) -> tuple[Attempt, Verdict]:
    parts = _broken_parts(case, attempt, setup)
    for failure, verdict in parts:
        if subcase is None or names(subcase, verdict.subcase):
            return failure, verdict
    failing = ", ".join(repr(verdict.subcase) for _, verdict in parts if verdict.subcase) or "none"
    raise NoDraft(f"the subcase {subcase!r} of {case.id} does not fail. These do: {first_line(failing, 600)}")


def reproduce(
    zygote: Zygote, setup: Setup, progress: Callable[[str], None], subcase: str | None = None
) -> Reproduction:
    [case] = setup.plan.cases
    if case.basis == OBSERVED:
        raise NoDraft(f"{case.law} is an observed law. Nothing promises its behaviour, so it is no bug.")
    timeout = setup.settings.timeout
    progress(f"confirming {case.id}")
    started = time.monotonic()
    first = attempt_case(case, Executor(setup.env, timeout, setup.seat, zygote), alone=True)
    _refuse_unless_broken(case, first)
    wanted, verdict = _chosen_part(case, first, setup, subcase)
    bug = verdict.bug
    expected = 0 if wanted.kind is FailureKind.HANG else 3 * (time.monotonic() - started)
    executor = Executor(setup.env, min(timeout, expected + _PATIENCE_SECONDS), setup.seat, zygote)

    failures = {case.id: wanted}

    def same_failure(other: Case, attempt: Attempt) -> bool:
        for failure, judged in _broken_parts(other, attempt, setup):
            named = subcase is None or names(subcase, judged.subcase)
            if named and judged.bug == bug and same_symptom(failure, wanted):
                failures[other.id] = failure
                return True
        return False

    def attempt_alone(other: Case) -> Attempt:
        progress(f"trying {other.id}")
        return attempt_case(other, executor, alone=True)

    with zygote.spawn({}) as helper:
        if borrowed := helper.call(borrowings, case):
            raise NoDraft(f"nobody else could run its script: {case.law} {borrowed[0]}.")
        shrinker = Shrinker(attempt_alone, lambda each: helper.call(neighbours, each))
        case = shrinker.shrink(case, same_failure)
        passes_with = shrinker.nearest_passing(case)
        entry = setup.ledger.entries.get(bug or "")
        basis = helper.call(_basis_of, case, entry)
        for style in styles(passes_with, setup.env, failures[case.id].subcase):
            script = helper.call(emit, case, style)
            progress("running the script")
            if same_symptom(failure := run_script(zygote, script, timeout), wanted):
                break
        else:
            raise NoDraft(
                f"{case.id} fails in the suite, but a script made from it "
                f"{f'ends with {first_line(failure.message)}' if failure.message else 'passes'}. "
                "Run `jaxconform check` on the law."
            )
    with zygote.spawn({**_unset(zygote), **script_variables(case, style)}, cold=True) as child:
        system = child.call(probes.system_information)
    return Reproduction(case, script, failure, passes_with, entry, basis, system)
