"""issue.md, in the two fields of JAX's bug template. It holds nothing that identifies the user."""

import re
from collections.abc import Mapping

from jaxconform.declare.basis import Basis
from jaxconform.declare.corpus import NO_REPORT
from jaxconform.ledger.entries import Entry, Project
from jaxconform.model import Attempt, Stage
from jaxconform.privacy import anonymize, jax_variables
from jaxconform.report.bugs import history_of
from jaxconform.report.document import fenced, prose_markdown
from jaxconform.repro.reproduce import Reproduction
from jaxconform.repro.source import literal
from jaxconform.repro.user_script import Reduced
from jaxconform.text import first_line

_ACTUAL_LINES = 30
_REPOSITORIES = {Project.JAX: "jax-ml/jax", Project.XLA: "openxla/xla", Project.SHARDY: "openxla/shardy"}


def _actual(failure: Attempt) -> str:
    """The script's own frames and the last of JAX's, then the error."""
    last_error = failure.details.rpartition("Traceback (most recent call last):\n")[2]
    frames = re.findall(r'^  File ".*\n(?:    .*\n)*', last_error, re.MULTILINE)
    kept = [
        frame for frame in frames if 'repro.py"' in frame or frame is frames[-1] and "/numpy/" not in frame
    ]
    trace = re.sub(r"^ *[~^]+\n", "", "".join(kept), flags=re.MULTILINE)
    lines = failure.message.strip().split("\n")
    message = "\n".join(lines[:_ACTUAL_LINES] + (["..."] if lines[_ACTUAL_LINES:] else []))
    text = f"Traceback (most recent call last):\n{trace}{message}" if trace else message
    text = re.sub(
        r"/[^\s\"']*/(?:site-packages|dist-packages|lib/python3\.\d+(?!/site-|/dist-|\d))/", ".../", text
    )
    text = re.sub(r'^  File "[^"]*/jaxconform/.*\n?|^.*"<frozen runpy>".*\n?', "", text, flags=re.MULTILINE)
    return re.sub(r"/[^\s\"']*/repro\.py", "repro.py", text)


def _system(text: str) -> str:
    lines = []
    # JAX appends the output of nvidia-smi, which lists other people's processes.
    text, _, gpus = text.partition("$ nvidia-smi")
    driver = re.findall(r"(?:Driver|CUDA) Version: \S+", gpus)
    for line in [*text.strip().split("\n"), *driver]:
        name, is_variable, value = line.partition("=")
        if name == "JAX_TRACEBACK_FILTERING":
            continue
        if is_variable and re.fullmatch(r"(JAX|XLA)_\w*", name):
            lines += [f"{name}={kept}" for kept in jax_variables({name: value}).values()]
        else:
            lines.append(re.sub(r"node='[^']*'", "node='<host>'", line))
    return "\n".join(lines)


def tracker(bug: Entry | None) -> str:
    """That of the project at fault. JAX's takes a report whose cause is not known."""
    return f"https://github.com/{_REPOSITORIES[bug and bug.project or Project.JAX]}/issues"


def _what_is_known(bug: Entry | None, law: str | None) -> list[str]:
    if bug is None:
        return []
    facts = {"JAX releases": history_of(bug, law), "Cause": bug.cause, "Workaround": bug.workaround}
    links = {"It is already reported": bug.report, "The fix": bug.fix}
    return [
        *(f"**{label}:** {prose_markdown(text)}" for label, text in facts.items() if text),
        *(f"{label}: {link}" for label, link in links.items() if link),
    ]


def _draft(
    title: str, bug: Entry | None, blocks: list[str], script: str, system: str, environ: Mapping[str, str]
) -> str:
    blocks = [
        f"# {prose_markdown(title)}",
        f"<!-- File at {tracker(bug)} -->",
        "### Description",
        *filter(None, blocks),
        "### System info (python version, jaxlib version, accelerator, etc.)",
        fenced(_system(system)),
    ]
    # The script stays as it was run. Its only text from this machine was cleaned before that.
    return "\n\n".join(each if script in each else anonymize(each, environ) for each in blocks) + "\n"


def _basis(basis: Basis) -> str:
    if basis == NO_REPORT:
        return ""
    return f" See {basis.source}" if basis.sources else f" {prose_markdown(basis.reason)}"


def to_issue(found: Reproduction, rule: str, environ: Mapping[str, str]) -> str:
    case, bug = found.case, found.bug
    rule = rule.rstrip(".")
    title = bug.title if bug else f"{first_line(found.failure.message, 70)} (expected: {rule})"
    reach = "" if case.stage is Stage.EXECUTED else f", where it is only {case.stage}"
    passing = [f"`{axis} = {literal(value)}`" for axis, value in found.passes_with.items()]
    failing = ", ".join(f"`{axis} = {literal(value)}`" for axis, value in case.params.items())
    blocks = [
        f"{prose_markdown(bug.title)}." if bug else "",
        fenced(found.script, "python"),
        f"On the `{case.backend.name}` backend{reach}, this gives:",
        fenced(_actual(found.failure)),
        f"**Expected:** {prose_markdown(rule)}.{_basis(found.basis)}",
        f"The script has {failing}. It passes with {', or with '.join(passing)}." if passing else "",
        *_what_is_known(bug, case.law),
    ]
    return _draft(title, bug, blocks, found.script, found.system, environ)


def script_issue(found: Reduced, bug: Entry | None, environ: Mapping[str, str]) -> str:
    """The draft for a user's own script, of which only the symptom is known."""
    symptom = first_line(found.failure.message.partition("\n")[0] or found.failure.message, 100)
    blocks = [
        f"{prose_markdown(bug.title)}." if bug else f"This script fails with {prose_markdown(symptom)}",
        fenced(found.script, "python"),
        "It gives:",
        fenced(_actual(found.failure)),
        *_what_is_known(bug, None),
    ]
    return _draft(bug.title if bug else symptom, bug, blocks, found.script, found.system, environ)
