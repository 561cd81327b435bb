"""The files that a hunt leaves: findings.json, a folder for each finding, and the three usual reports."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxconform.generate.features import essentials
from jaxconform.generate.script import describe
from jaxconform.hunt.findings import Finding
from jaxconform.hunt.search import Hunt
from jaxconform.hunt.symptoms import headline
from jaxconform.ledger.entries import Entry, Ledger
from jaxconform.model import FailureKind, Outcome, Result, Run
from jaxconform.privacy import anonymize
from jaxconform.report.document import fenced, prose_markdown
from jaxconform.report.folder import write_files, write_reports
from jaxconform.text import clean, plural

FORMAT = 1
FINDINGS = "findings.json"
PROGRAM = "program.json"
_VERBS = {
    FailureKind.WRONG_VALUE: "gives a wrong result",
    FailureKind.CRASH: "ends the process",
    FailureKind.HANG: "hangs",
    FailureKind.ERROR: "raises an error",
}


def title_of(finding: Finding) -> str:
    return f"{describe(finding.failure.trace)} {_VERBS[finding.failure.symptom.kind]}"


def _issue(finding: Finding, bug: Entry | None, environment: Mapping[str, Any]) -> str:
    failure = finding.failure
    reference = "NumPy gives" if failure.trace.result.known else "the same function gives on one device"
    expected = f"`want` is what {reference}." if failure.backend.executes else "The function should lower."
    versions = "\n".join(f"{name}: {value}" for name, value in environment.items() if isinstance(value, str))
    blocks = [
        f"# {prose_markdown(bug.title if bug else title_of(finding))}",
        "### Description",
        f"This script fails on the `{failure.backend.name}` backend. {expected}",
        fenced(finding.script, "python"),
        fenced(anonymize(clean(failure.attempt.details or failure.attempt.message, 2500), os.environ)),
        *([f"It is already reported: {bug.report}"] if bug and bug.report else []),
        "### System info (python version, jaxlib version, accelerator, etc.)",
        fenced(f"{versions}\ndevice: {failure.backend.device_kind or failure.backend.platform}"),
    ]
    return "\n\n".join(blocks) + "\n"


def _script_path(finding: Finding) -> str:
    return f"findings/{finding.name}/repro.py"


def write_finding(out: Path, finding: Finding, ledger: Ledger, environment: Mapping[str, Any]) -> None:
    texts = {
        "repro.py": finding.script,
        "issue.md": _issue(finding, ledger.entries.get(finding.bug or ""), environment),
        PROGRAM: finding.failure.trace.program.to_json() + "\n",
    }
    write_files((out / _script_path(finding)).parent, texts)


def _entry(finding: Finding) -> dict[str, object]:
    failure = finding.failure
    return {
        "kind": failure.symptom.kind.value,
        "bug": finding.bug,
        "script": _script_path(finding),
        "message": anonymize(headline(failure.attempt), os.environ),
        "title": title_of(finding),
        "backend": failure.backend.name,
        "hits": finding.hits,
        "cpu_seconds": round(finding.found_after),
        "features": [f"{name}:{value}" for name, value in sorted(essentials(failure.trace))],
    }


def _results(hunt: Hunt) -> list[Result]:
    """One for each finding, and one for each family and backend, which stands for its other programs."""
    results = [
        Result(
            id=f"script/{finding.name}[{finding.failure.backend.name}]",
            law=f"script/{finding.name}",
            backend=finding.failure.backend.name,
            outcome=Outcome.KNOWN if finding.bug else Outcome.FAILED,
            bug=finding.bug,
            message=anonymize(finding.failure.attempt.message, os.environ),
            stage=finding.failure.backend.stage.value,
            note=f"{title_of(finding)}. Run {_script_path(finding)}.",
            fails_alone=True,
            kind=finding.failure.symptom.kind,
        )
        for finding in hunt.findings.all
    ]
    stages = {backend.name: backend.stage.value for backend in hunt.orders.backends}
    for (family, backend), count in sorted(hunt.tally.held.items()):
        law, note = f"script/{family}", f"{plural(count, 'program')} passed."
        results.append(
            Result(f"{law}[{backend}]", law, backend, Outcome.PASSED, stage=stages[backend], note=note)
        )
    return results


def write_totals(out: Path, hunt: Hunt, ledger: Ledger, frame: Run) -> None:
    """`frame` has all of the run's record that does not change."""
    tally, found = hunt.tally, hunt.findings.all
    document = {
        "format": FORMAT,
        "seed": hunt.orders.seed,
        "programs": tally.total,
        "valid": tally.valid,
        "jax": frame.release,
        "cpu_seconds": round(hunt.cpu_seconds),
        "failures": tally.failures,
        "unconfirmed": tally.unconfirmed,
        "avoided": tally.avoided,
        "refusals": dict(tally.refusals.most_common()),
        "unreached_primitives": hunt.unreached_primitives(),
        "findings": [_entry(finding) for finding in found],
    }
    write_files(out, {FINDINGS: json.dumps(document, indent=1) + "\n"})
    bugs = (ledger.entries[finding.bug] for finding in found if finding.bug)
    run = dataclasses.replace(
        frame,
        cases=_results(hunt),
        notes=[f"{plural(tally.total, 'program')} ran, and JAX refused {tally.refusals.total()} of them"],
        seconds=round(hunt.seconds, 1),
        bugs={bug.name: {"title": bug.title, "upstream": bug.upstream} for bug in bugs},
    )
    write_reports(run, out)
