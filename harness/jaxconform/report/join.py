"""Joining the shards of a run, and putting runs in release order."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from packaging.version import InvalidVersion, Version

from jaxconform.errors import InputError
from jaxconform.model import NOTHING_EXECUTED, Run


def _merged(parts: list[Run]) -> Run:
    """One run of all these cases, which are of one release and do not overlap."""
    first = parts[0]
    notes = [note for part in parts for note in part.notes]
    if any((part.environment, part.settings) != (first.environment, first.settings) for part in parts):
        notes.append("The parts ran with different environments or flags; those of the first are recorded.")
    backends = {name: facts for part in parts for name, facts in part.environment["backends"].items()}
    return dataclasses.replace(
        first,
        environment={**first.environment, "backends": backends},
        cases=sorted((result for part in parts for result in part.cases), key=lambda result: result.id),
        shard=None,
        complete=all(part.complete for part in parts),
        problems=[problem for part in parts for problem in part.problems],
        notes=list(dict.fromkeys(notes)),
        seconds=round(sum(part.seconds for part in parts), 1),
        laws={name: law for part in parts for name, law in part.laws.items()},
        bugs={name: bug for part in parts for name, bug in part.bugs.items()},
    )


def _joined(shards: dict[int, Run], total: int) -> Run:
    run = _merged([shards[index] for index in sorted(shards)])
    if len({result.id for result in run.cases}) != len(run.cases):
        raise InputError(f"two shards of JAX {run.release} hold the same case, so they are not of one run")
    # A shard may hold only unsupported cases. The whole run may not.
    problems = [problem for problem in run.problems if problem != NOTHING_EXECUTED]
    if not any(result.ran for result in run.cases):
        problems.append(NOTHING_EXECUTED)
    if missing := [str(index) for index in range(1, total + 1) if index not in shards]:
        problems.insert(0, f"The run is incomplete: shard {', '.join(missing[:20])} of {total} is missing.")
    return dataclasses.replace(run, complete=run.complete and not missing, problems=problems)


def _side_by_side(runs: Iterable[Run]) -> list[Run]:
    """Complete runs of one release that share no case, such as those of two backends, become one."""
    groups: list[tuple[list[Run], set[str]]] = []
    for run in runs:
        ids = {result.id for result in run.cases}
        for parts, seen in groups:
            if (
                parts[0].release == run.release
                and parts[0].complete
                and run.complete
                and seen.isdisjoint(ids)
            ):
                parts.append(run)
                seen |= ids
                break
        else:
            groups.append(([run], ids))
    return [parts[0] if len(parts) == 1 else _merged(parts) for parts, _ in groups]


def _release_order(run: Run) -> Version:
    try:
        return Version(run.release)
    except InvalidVersion:
        return Version("0")


def join(runs: Iterable[Run]) -> list[Run]:
    """Shards belong together if they split the same list of cases on the same release."""
    whole = []
    sets: dict[tuple[str, str, int], dict[int, Run]] = defaultdict(dict)
    for run in runs:
        if run.shard is None:
            whole.append(run)
            continue
        index, total = run.shard["index"], run.shard["total"]
        if sets[run.release, run.shard["digest"], total].setdefault(index, run) is not run:
            raise InputError(f"shard {index} of {total} on JAX {run.release} is given twice")
    whole += [_joined(shards, total) for (_, _, total), shards in sets.items()]
    return sorted(_side_by_side(whole), key=lambda run: (_release_order(run), run.started))


def labels(runs: Iterable[Run]) -> list[str]:
    """A distinct name for each run: its release, numbered if there are several."""
    seen: dict[str, int] = defaultdict(int)
    names = []
    for run in runs:
        release = str(_release_order(run))
        seen[release] += 1
        names.append(release if seen[release] == 1 else f"{release}-{seen[release]}")
    return names
