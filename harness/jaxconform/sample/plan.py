"""From the settings to the list of cases. It loads the laws, so it runs in a child process."""

import hashlib
import math
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jaxconform.declare.catalog import law_files, load_catalog
from jaxconform.declare.source import CaseSource
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.errors import InputError, suggestion
from jaxconform.flags import DEFAULT_SAMPLES, Settings
from jaxconform.ids import case_id, label, parse_id
from jaxconform.ledger.entries import Clause, Ledger, Table
from jaxconform.locations import CASES
from jaxconform.model import Backend, Case, Params
from jaxconform.sample.quick import with_measured_marks
from jaxconform.text import plural


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    laws: dict[str, dict[str, str]]
    """The rule, basis, source and area of each law that has a case."""
    notes: list[str]
    digest: str
    """Of the ids before sharding, so that shards can tell whether they belong together."""


def find_case(text: str, catalog: Mapping[str, CaseSource], backends: Sequence[Backend]) -> Case:
    parsed = parse_id(text)
    if parsed.law not in catalog:
        raise InputError(f"there is no law {parsed.law}.{suggestion(parsed.law, catalog)}")
    law = catalog[parsed.law]
    if isinstance(law, Unrunnable):
        return law.case({}, backends[0])
    params = {}
    for axis, values in law.axes.items():
        by_label = {label(value): value for value in values}
        if parsed.labels.get(axis) not in by_label:
            raise InputError(
                f"{text} needs {axis} to be one of {', '.join(by_label)}."
                + _nearest_id(text, law, parsed.backend)
            )
        params[axis] = by_label[parsed.labels[axis]]
    if extra := parsed.labels.keys() - params.keys():
        right = case_id(law.name, parsed.backend, params)
        raise InputError(f"{law.name} has no axis {min(extra)}. Did you mean {right}?")
    if not law.accepts(params):
        raise InputError(f"{text} is a combination that the law leaves out")
    for backend in backends:
        if backend.name == parsed.backend and law.runs_on(backend):
            return law.case(params, backend)
    raise InputError(f"{law.name} does not run on the backend {parsed.backend} in this run")


def _nearest_id(text: str, law: CaseSource, backend: str) -> str:
    given = parse_id(text).labels
    allowed = {
        axis: [given[axis]] for axis, values in law.axes.items() if given.get(axis, "") in map(label, values)
    }
    points = law.space()
    options = [
        points.simplest({**allowed, axis: [label(value)]}, lambda _: True)
        for axis in law.axes.keys() - allowed.keys()
        for value in law.axes[axis]
    ]
    return suggestion(text, (case_id(law.name, backend, each) for each in options if each is not None))


def _witness(law: CaseSource, clause: Clause, table: Table) -> Params | None:
    """The simplest point at which the ledger expects a bug. It always runs, so that a fix is noticed."""
    return law.space().simplest(table, lambda params: clause.covers(params, law.features(params)))


def _part_of_default(law: CaseSource, settings: Settings) -> list[Params]:
    """Most of the suite's cases are sweeps and witnesses, so a small run has to thin those too."""
    points = law.sample(DEFAULT_SAMPLES, settings.retries).points
    count = math.ceil(len(points) * (settings.samples or DEFAULT_SAMPLES) / DEFAULT_SAMPLES)
    ids = [case_id(law.name, "", params) for params in points]
    kept = set(sorted(ids, key=lambda each: hashlib.sha256(each.encode()).digest())[:count])
    return [params for params, each in zip(points, ids) if each in kept]


def _points(law: CaseSource, settings: Settings, ledger: Ledger, notes: list[str]) -> list[Params]:
    if law.file.is_relative_to(CASES) and (settings.samples or DEFAULT_SAMPLES) < DEFAULT_SAMPLES:
        return _part_of_default(law, settings)
    count = law.sample_size(settings.samples)
    sample = law.sample(settings.samples, settings.retries)
    if sample.gave_up:
        notes.append(
            f"sampling of {law.name} stopped at {len(sample.points)} of {count} points, after "
            f"{settings.retries} rejected draws in a row (--max_cases_sampling_retries)"
        )
    witnesses = (
        _witness(law, clause, table) for clause in ledger.clauses(law.name) for table in clause.where
    )
    points = [*sample.points, *(params for params in witnesses if params is not None)]
    return list({case_id("", "", params): params for params in points}.values())


def _cases_of(
    law: CaseSource, settings: Settings, backends: Sequence[Backend], ledger: Ledger, notes: list[str]
) -> list[Case]:
    if isinstance(law, Unrunnable):
        return [law.case({}, backends[0])]
    try:
        points = _points(law, settings, ledger, notes)
        cases = [law.case(params, each) for each in backends if law.runs_on(each) for params in points]
    except Exception as error:
        raise InputError(f"a setting of {law.name} raised {type(error).__name__}: {error}") from None
    if points:
        # One real GPU executes the others.
        return [case for case in cases if case.devices > 1 or not case.is_shadowed]
    problem = f"{law.name} has no valid point, so it would never run"
    return [Unrunnable(law.name, law.file, problem).case({}, backends[0])]


def _filtered(cases: list[Case], settings: Settings) -> list[Case]:
    if not cases:
        raise InputError("none of the selected laws has a case on the selected backends")
    filters = {
        f"--test_targets={settings.include!r}": lambda case: re.search(settings.include or "", case.id),
        f"--exclude_test_targets={settings.exclude!r}": lambda case: (
            not (settings.exclude and re.search(settings.exclude, case.id))
        ),
        "--jax_skip_slow_tests": lambda case: not (settings.skip_slow and case.slow and not settings.cases),
    }
    for flag, keeps in filters.items():
        kept = list(filter(keeps, cases))
        if not kept:
            raise InputError(f"{flag} matches nothing to run: it leaves no case of {len(cases)}")
        cases = kept
    return cases


def _shard(cases: list[Case], index: int, total: int) -> list[Case]:
    """Deals the cases out in turn, so that each shard has its share of every law."""
    if total > len(cases):
        raise InputError(f"--shard={index}/{total} asks for more shards than the {len(cases)} selected cases")
    mine = set(sorted(case.id for case in cases)[index - 1 :: total])
    return [case for case in cases if case.id in mine]


def make_plan(settings: Settings, roots: Sequence[Path], backends: Sequence[Backend], ledger: Ledger) -> Plan:
    catalog = load_catalog(roots)
    ledger.validate(catalog)
    files = set(law_files(roots))
    selected = {name: law for name, law in catalog.items() if law.file in files}
    if not selected:
        raise InputError(f"there is no law or corpus script in {', '.join(map(str, roots))}")

    notes: list[str] = []
    cases = [find_case(text, selected, backends) for text in settings.cases]
    for law in [] if cases else selected.values():
        cases += _cases_of(law, settings, backends, ledger, notes)
    unrunnable = [case for case in cases if case.problem]
    idle = [name for name, law in selected.items() if not any(map(law.runs_on, backends))]
    if idle and not settings.cases:
        named = [name for name in idle if not selected[name].file.is_relative_to(CASES)] or idle[:1]
        notes.append(f"{plural(len(idle), 'law')} had no backend to run on, such as {', '.join(named)}")
    cases = _filtered(with_measured_marks({case.id: case for case in cases}.values()), settings)
    if left_out := [case for case in unrunnable if case not in cases]:
        notes.append(
            f"{plural(len(left_out), 'law')} outside the selection cannot run: {left_out[0].problem}"
        )
    digest = hashlib.sha256("\n".join(sorted(case.id for case in cases)).encode()).hexdigest()[:16]
    if settings.shard:
        cases = _shard(cases, *settings.shard)
    if settings.shuffle is not None:
        random.Random(settings.shuffle).shuffle(cases)

    laws = {
        law.name: {"rule": law.rule, "basis": law.basis.kind, "source": law.basis.source, "area": law.area}
        for law in (catalog[name] for name in dict.fromkeys(case.law for case in cases))
    }
    return Plan(cases, laws, notes, digest)
