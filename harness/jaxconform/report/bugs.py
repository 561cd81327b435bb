"""What a user needs to know of one bug."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.version import Version

from jaxconform.declare.law import CORPUS
from jaxconform.ledger.entries import Entry, Harm, Ledger
from jaxconform.locations import CASES, LEDGER
from jaxconform.model import Run
from jaxconform.report.document import Item
from jaxconform.text import read_text


def entry_of(name: str, ledger: Ledger, runs: Sequence[Run]) -> Entry:
    """Today's ledger knows more than an old run recorded. A run may still name a bug that it lacks."""
    if name in ledger.entries:
        return ledger.entries[name]
    facts = next((run.bugs[name] for run in reversed(runs) if name in run.bugs), {})
    link = facts.get("upstream")
    return Entry(name, str(facts.get("title") or ""), str(link) if link else None, None, ())


def harm_of(entry: Entry) -> str:
    return "not a bug" if entry.not_a_bug else entry.harm or "harm not rated"


def by_harm(entries: Iterable[Entry]) -> list[Entry]:
    """The worst first."""
    order = [*Harm, None]
    return sorted(entries, key=lambda entry: (bool(entry.not_a_bug), order.index(entry.harm), entry.name))


def script_of(name: str) -> Path | None:
    script = CASES / CORPUS / f"{name}.py"
    return script if name.isidentifier() and script.is_file() else None


def _bounds(entry: Entry, *signs: str) -> list[Version]:
    ranges = (each for clause in entry.clauses for each in clause.releases)
    return sorted({bound for each in ranges for sign, bound in each.bounds if sign in signs})


def first_fixed(entry: Entry) -> str | None:
    """The first release that was measured without it, unless it came back."""
    ends = _bounds(entry, "<")
    return str(ends[-1]) if ends and not entry.shows_on("9999") else None


def history_of(entry: Entry, law: str | None = None) -> str:
    """Its last good and first bad release among those measured, as it shows in this law or in any."""
    measured = read_text(LEDGER / "releases.txt", "the list of measured releases").split()
    clauses = [each for each in entry.clauses if law in each.laws] or entry.clauses
    bad = [any(clause.shows_on(release) for clause in clauses) for release in measured]
    if not any(bad):
        return ""
    last = max(at for at, is_bad in enumerate(bad) if is_bad)
    first = max((at + 1 for at in range(last) if not bad[at]), default=0)
    start = f"Last good: {measured[first - 1]}. First bad: {measured[first]}."
    start = start if first else f"It is already in {measured[0]}, the oldest tested."
    end = f"Fixed in {measured[last + 1]}." if measured[last + 1 :] else f"It is still in {measured[last]}."
    return f"{start} {end}"


def standing(entry: Entry, release: str | None) -> str:
    fixed = first_fixed(entry)
    future = f"First fixed in {fixed}." if fixed else "No release is known to fix it."
    if release is None:
        return future
    backends = sorted({name for clause in entry.clauses for name in clause.backends})
    where = f", on {', '.join(backends)}" if all(clause.backends for clause in entry.clauses) else ""
    if entry.shows_on(release):
        return f"JAX {release} has it{where}. {future}"
    return f"JAX {release} is not known to have it. {future}"


def facts_of(entry: Entry, release: str | None) -> dict[str, str]:
    facts = {
        "Not a bug": entry.not_a_bug,
        "Harm": entry.harm,
        "Releases": standing(entry, release),
        "Workaround": entry.workaround or "none is known",
        "Cause": entry.cause,
        "Same cause as": entry.same_cause_as,
        "Report": entry.report or (None if entry.fix else "none was found"),
        "Fix": entry.fix,
    }
    return {label: str(value) for label, value in facts.items() if value}


def describe_bug(entry: Entry, release: str | None, evidence: tuple[str, ...] = ()) -> Item:
    facts = {**facts_of(entry, release), "Script": script_of(entry.name)}
    lines = (f"{label}: {value}" for label, value in facts.items() if value)
    return Item(f"{entry.name}: {entry.title}", (*evidence, *lines))
