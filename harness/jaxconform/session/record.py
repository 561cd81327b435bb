"""Gathering results into the record of the run, in which every collected case is accounted for."""

import datetime
import hashlib
import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jaxconform.ledger.entries import Entry
from jaxconform.locations import CASES, INSTALLED
from jaxconform.model import NOT_RUN, NOTHING_EXECUTED, Outcome, Result, Run
from jaxconform.pipeline.description import describe_environment
from jaxconform.pipeline.setup import Setup
from jaxconform.privacy import redact
from jaxconform.text import clean, plural
from jaxconform.version import VERSION, digest


def _describe_bug(bug: Entry) -> dict[str, str | None]:
    links = {"same_cause_as": bug.same_cause_as, "not_a_bug": bug.not_a_bug}
    return {
        "title": bug.title,
        "upstream": bug.upstream,
        **{key: text for key, text in links.items() if text},
    }


class Record:
    def __init__(self, setup: Setup, roots: Sequence[Path], selection: str = "") -> None:
        self._selection = selection
        self._setup = setup
        self._roots = roots
        self._cases = {case.id: case for case in setup.plan.cases}
        self._collected = set(self._cases)
        self._results: dict[str, Result] = {}
        self._started = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self._clock = time.monotonic()
        self._suite = {
            "version": VERSION,
            "digest": digest([CASES, *(root for root in roots if not root.is_relative_to(CASES))]),
        }
        files = {case.law: case.file for case in setup.plan.cases}
        digests = {file: digest([file]) for file in set(files.values())}
        self._laws = {
            name: {**facts, "digest": digests[files[name]]} if name in files else facts
            for name, facts in setup.plan.laws.items()
        }

    def expect(self, ids: Iterable[str]) -> None:
        """Narrows the run to what pytest kept after -k, -m and --deselect."""
        self._collected = set(ids)
        if self._collected != self._cases.keys():
            self._selection = self._selection or "a plugin of pytest"

    def add(self, result: Result) -> None:
        self._results[result.id] = result.after(self._results.get(result.id))

    def add_error(self, case_id: str, message: str) -> None:
        if case_id in self._cases:
            self.add(self._error(case_id, clean(redact(message, os.environ))))

    def _error(self, case_id: str, message: str) -> Result:
        case = self._cases[case_id]
        return Result(
            case.id, case.law, case.backend.name, Outcome.ERROR, None, message, stage=case.stage.value
        )

    def run(self, stopped: str | None = None) -> Run:
        """`stopped` says why the run ended early, if it did."""
        settings, plan = self._setup.settings, self._setup.plan
        unreported = self._collected - set(self._results)
        why = f"{NOT_RUN}: {stopped or 'the run ended without it'}."
        cases = [self._results.get(each) or self._error(each, why) for each in sorted(self._collected)]
        problems = []
        if unreported or stopped:
            problems.append(
                f"The run is incomplete: {stopped or 'it ended early'}, "
                f"and {plural(len(unreported), 'case')} of {len(cases)} never reported."
            )
        elif not cases:
            problems.append("No case executed: pytest's -k, -m or --deselect matches nothing.")
        else:
            problems += self._idle_backends(cases)
        selected = {"pytest_selection": self._selection} if self._selection else {}
        seen = {part.bug for result in cases for part in result.parts if part.bug}
        bugs = (self._setup.ledger.entries[name] for name in sorted(seen))
        return Run(
            environment={
                **describe_environment(self._setup.discovery, self._setup.env),
                "jaxconform": self._suite,
            },
            cases=cases,
            complete=not (unreported or stopped),
            problems=problems,
            notes=[*self._setup.notes, *plan.notes],
            settings={**settings.recorded(), **selected},
            shard=self._shard(),
            command=self._command(),
            started=self._started,
            seconds=round(time.monotonic() - self._clock, 1),
            laws=self._laws,
            bugs={bug.name: _describe_bug(bug) for bug in bugs},
        )

    def _shard(self) -> dict[str, Any] | None:
        if self._setup.settings.shard is None:
            return None
        index, total = self._setup.settings.shard
        whole = self._setup.plan.digest
        if self._selection:  # It is then no part of the whole run.
            whole = hashlib.sha256(f"{whole} {self._selection}".encode(errors="replace")).hexdigest()[:16]
        return {"index": index, "total": total, "digest": whole}

    def _idle_backends(self, cases: list[Result]) -> list[str]:
        settings = self._setup.settings
        active = {self._cases[result.id].backend for result in cases if result.ran}
        if not active:
            return [NOTHING_EXECUTED]
        # Another shard may hold the cases of a required backend.
        required = () if settings.shard else settings.duts
        return [
            f"No case executed on the required backend {name}."
            for name in required
            if not any(backend.answers_to(name) for backend in active)
        ]

    def _command(self) -> list[str]:
        program = ["jaxconform", "run"] if INSTALLED or Path.cwd() != CASES.parent else ["pytest"]
        own_roots = any(not root.is_relative_to(CASES) for root in self._roots)
        return [*program, *(map(str, self._roots) if own_roots else ()), *self._setup.settings.rerun_flags()]
