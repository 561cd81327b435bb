"""junit.xml, with one testcase per case, in the dialect of Jenkins' xunit schema."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from jaxconform.model import Outcome, Result, Run
from jaxconform.report.summary import subcase_lines
from jaxconform.text import clean, first_line

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _tag(run: Run, result: Result) -> str | None:
    if result.outcome is Outcome.ERROR:
        return "error"
    if run.fails(result):
        return "failure"
    return None if result.outcome in (Outcome.PASSED, Outcome.FIXED) else "skipped"


def _testcase(run: Run, result: Result) -> Element:
    case = Element(
        "testcase", classname=result.law.replace("/", "."), name=result.id, time=f"{result.seconds:.3f}"
    )
    heading = f"{result.outcome} ({result.bug})" if result.bug else result.outcome
    subcases = "\n".join(subcase_lines(result))
    parts = [result.message, result.note, subcases, result.details, f"Rerun: {run.rerun_command(result.id)}"]
    text = clean("\n\n".join(filter(None, parts)), 2**16)
    if tag := _tag(run, result):
        detail = SubElement(
            case, tag, type=result.outcome.value, message=f"{heading}: {first_line(result.message)}"
        )
        detail.text = None if result.outcome is Outcome.UNSUPPORTED else text
    elif result.outcome is Outcome.FIXED:
        SubElement(case, "system-out").text = f"{heading}: {text}"
    return case


def _suite(name: str, cases: list[Element], properties: dict[str, object]) -> Element:
    counts = {key: str(sum(case.find(tag) is not None for case in cases)) for key, tag in _COUNTED.items()}
    seconds = sum(float(case.get("time", 0)) for case in cases)
    suite = Element("testsuite", counts, name=clean(name), tests=str(len(cases)), time=f"{seconds:.3f}")
    listed = SubElement(suite, "properties")
    for key, value in properties.items():
        SubElement(listed, "property", name=key, value=clean(str(value)))
    suite.extend(cases)
    return suite


def to_junit(run: Run) -> str:
    by_backend = defaultdict(list)
    for result in run.cases:
        by_backend[result.backend].append(_testcase(run, result))
    # A failed run must not read as green because none of its cases is at fault.
    if not run.passed and not any(map(run.fails, run.cases)):
        case = Element("testcase", classname="jaxconform", name="run", time="0.000")
        SubElement(case, "error", message=clean(" ".join(run.problems) or "The run is incomplete."))
        by_backend["run"].append(case)

    properties: dict[str, object] = {
        key: value for key, value in run.environment.items() if isinstance(value, str)
    }
    properties["complete"] = str(run.complete).lower()
    if run.selection:
        properties["selection"] = run.selection
    if run.changed_variables:
        properties["settings"] = " ".join(run.changed_variables)
    if run.problems:
        properties["problems"] = " ".join(run.problems)
    root = Element("testsuites", name="jaxconform")
    root.extend(_suite(f"jaxconform.{name}", cases, properties) for name, cases in by_backend.items())
    for key in ("tests", "failures", "errors"):
        root.set(key, str(sum(int(suite.attrib[key]) for suite in root)))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
