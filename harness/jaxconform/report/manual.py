"""The pages of the manual that are generated: the laws, the bugs in the ledger, and the kit."""

from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import urlsplit

from packaging.version import Version

from jaxconform.declare.catalog import load_catalog
from jaxconform.declare.law import CORPUS, Law
from jaxconform.declare.source import CaseSource
from jaxconform.declare.unrunnable import Unrunnable
from jaxconform.errors import InputError
from jaxconform.ledger.entries import Entry, Harm, Ledger
from jaxconform.ledger.files import measured_releases
from jaxconform.report.document import prose_markdown
from jaxconform.report.kit_reference import kit_sections

_GENERATED = "`jaxconform catalog --out docs` writes this page"


def _link(url: str) -> str:
    parts = urlsplit(url).path.strip("/").split("/")
    if "github.com" in url and len(parts) == 4:
        text = f"{parts[1]}@{parts[3][:10]}" if parts[2] == "commit" else f"{parts[1]}#{parts[3]}"
    else:
        text = parts[-1].removesuffix(".html") or url
    return f"[{text}]({url})"


def _basis(law: Law) -> str:
    return f"{law.basis.kind}: {', '.join(map(_link, law.basis.sources)) or prose_markdown(law.basis.reason)}"


def _tables(rows: dict[str, list[list[str]]], headings: list[str]) -> list[str]:
    lines = []
    for area, cells in sorted(rows.items()):
        lines += ["", f"## {area}", ""]
        lines += [f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *cells)]
    return lines


def _area_page(area: str, laws: list[Law]) -> str:
    rows = defaultdict(list)
    for law in laws:
        name = f"[{law.name.partition('/')[2]}](../../cases/{area}/{law.file.name})"
        rows[law.file.stem].append([name, prose_markdown(law.rule), _basis(law)])
    intro = f"{_GENERATED} from its {len(laws)} laws, by topic."
    link = "[Writing a law](../writing-laws.md#basis) explains the bases."
    return "\n".join([f"# The laws of {area}", "", intro, link, *_tables(rows, ["Law", "Rule", "Basis"]), ""])


def _law_pages(catalog: Mapping[str, CaseSource]) -> dict[str, str]:
    by_area = defaultdict(list)
    for source in catalog.values():
        if isinstance(source, Law):
            by_area[source.area].append(source)
    index = ["# The laws", "", f"{_GENERATED}.", "", "| Area | Laws | Topics |", "| --- | --- | --- |"]
    for area, laws in sorted(by_area.items()):
        topics = sorted({law.file.stem for law in laws})
        links = ", ".join(f"[{topic}](laws/{area}.md#{topic})" for topic in topics)
        index.append(f"| [{area}](laws/{area}.md) | {len(laws)} | {links} |")
    areas = {f"laws/{area}.md": _area_page(area, laws) for area, laws in by_area.items()}
    return {"laws.md": "\n".join([*index, ""]), **areas}


def _kit_page() -> str:
    intro = f"{_GENERATED} from the kit, which is all that [a law](writing-laws.md) may borrow."
    usage = "Import a name with `from jaxconform.kit.MODULE import NAME`."
    return "\n".join(["# The kit", "", intro, usage, *kit_sections(), ""])


def _headline(ledger: Ledger) -> list[str]:
    newest = max(measured_releases(), key=Version)
    live = [name for name, entry in ledger.entries.items() if entry.shows_on(newest)]
    columns = [ledger.defects(ledger.entries), ledger.defects(live)]
    columns.append([entry for entry in columns[1] if not entry.upstream])
    rows = [
        ["Harm", "Distinct defects", f"Showing on {newest}", "Of those, with no report found"],
        ["---"] * 4,
    ]
    for harm in (*Harm, None):
        counts = [sum(entry.harm is harm for entry in column) for column in columns]
        if harm or any(counts):
            rows.append([harm or "not rated", *map(str, counts)])
    rows.append(["**all**", *(f"**{len(column)}**" for column in columns)])
    return ["", *(f"| {' | '.join(row)} |" for row in rows)]


def _remarks(entry: Entry) -> str:
    remarks = {"Not a bug": entry.not_a_bug, "Counted under": entry.same_cause_as, "Cause": entry.cause}
    return "".join(f"<br>{label}: {prose_markdown(text)}" for label, text in remarks.items() if text)


def _upstream(entry: Entry) -> str:
    links = {"report": entry.report, "fix": entry.fix}
    return ", ".join(f"{label} {_link(url)}" for label, url in links.items() if url) or "no report found"


def _bugs_page(catalog: Mapping[str, CaseSource], ledger: Ledger) -> str:
    rows = defaultdict(list)
    for name, entry in sorted(ledger.entries.items()):
        script = f"{CORPUS}/{name}"
        area = catalog[script if script in catalog else entry.clauses[0].laws[0]].area
        shown = f"[{name}](../cases/{script}.py)" if script in catalog else name
        rows[area].append(
            [
                f"{shown}: {prose_markdown(entry.title)}{_remarks(entry)}",
                "" if entry.not_a_bug else ", ".join(filter(None, [entry.harm, entry.project])),
                _upstream(entry),
                ", ".join(f"`{each}`" for each in entry.ranges(script)) or "all",
                prose_markdown(entry.workaround or ""),
            ]
        )
    intro = [
        f"{_GENERATED} from the {len(ledger.entries)} entries of [the ledger](ledger.md).",
        "Entries that share a cause count once, and what is deliberate or an opinion does not count.",
        "Harms, projects and causes are model-labelled. A name links to its script.",
    ]
    headings = ["Bug", "Harm, project", "Upstream", "Releases", "Workaround"]
    return "\n".join(["# The bugs", "", *intro, *_headline(ledger), *_tables(rows, headings), ""])


def pages(ledger: Ledger) -> dict[str, str]:
    """It loads the laws, so it runs in a child."""
    catalog = load_catalog()
    for source in catalog.values():
        if isinstance(source, Unrunnable):
            raise InputError(source.problem)
    ledger.validate(catalog)
    return {**_law_pages(catalog), "bugs.md": _bugs_page(catalog, ledger), "kit.md": _kit_page()}
