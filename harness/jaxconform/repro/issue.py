"""issue.md, in the two fields of JAX's bug template. It holds nothing that identifies the user."""

import re
from collections.abc import Mapping

from jaxconform.declare.basis import Basis
from jaxconform.ledger.entries import Entry
from jaxconform.model import Stage
from jaxconform.privacy import anonymize, jax_variables
from jaxconform.report.document import fenced, prose_markdown
from jaxconform.repro.reproduce import Reproduction
from jaxconform.repro.source import literal
from jaxconform.text import first_line

_ACTUAL_LINES = 30


def _actual(found: Reproduction) -> str:
    """The script's own frames and the last of JAX's, then the error."""
    last_error = found.failure.details.rpartition("Traceback (most recent call last):\n")[2]
    frames = re.findall(r'^  File ".*\n(?:    .*\n)*', last_error, re.MULTILINE)
    kept = [
        frame for frame in frames if 'repro.py"' in frame or frame is frames[-1] and "/numpy/" not in frame
    ]
    trace = re.sub(r"^ *[~^]+\n", "", "".join(kept), flags=re.MULTILINE)
    lines = found.failure.message.strip().split("\n")
    message = "\n".join(lines[:_ACTUAL_LINES] + (["..."] if lines[_ACTUAL_LINES:] else []))
    text = f"Traceback (most recent call last):\n{trace}{message}" if trace else message
    text = re.sub(
        r"/[^\s\"']*/(?:site-packages|dist-packages|lib/python3\.\d+(?!/site-|/dist-|\d))/", ".../", text
    )
    text = re.sub(r'^  File "[^"]*/jaxconform/.*\n?|^.*"<frozen runpy>".*\n?', "", text, flags=re.MULTILINE)
    return re.sub(r"/[^\s\"']*/repro\.py", "repro.py", text)


def _system(text: str) -> str:
    lines = []
    for line in text.strip().split("\n"):
        name, is_variable, value = line.partition("=")
        if is_variable and re.fullmatch(r"(JAX|XLA)_\w*", name):
            lines += [f"{name}={kept}" for kept in jax_variables({name: value}).values()]
        else:
            lines.append(re.sub(r"node='[^']*'", "node='<host>'", line))
    return "\n".join(lines)


def _what_the_ledger_knows(bug: Entry | None, law: str) -> list[str]:
    if bug is None:
        return []
    ranges = " or ".join(f"`{each}`" for each in bug.ranges(law)) or "every one tested, from 0.4.31"
    report = f"It is already reported: {bug.upstream}" if bug.upstream else "No report found."
    return [
        f"**Releases:** {ranges}. The jaxconform suite tracks this as the known bug `{bug.name}`. {report}",
        *([f"**Workaround:** {prose_markdown(bug.workaround)}"] if bug.workaround else []),
    ]


def _basis(basis: Basis) -> str:
    return f"**Source:** {basis.source}" if basis.sources else f"**Why:** {prose_markdown(basis.reason)}"


def to_issue(found: Reproduction, rule: str, environ: Mapping[str, str]) -> str:
    case = found.case
    rule = rule.rstrip(".")
    title = found.bug.title if found.bug else f"{first_line(found.failure.message, 70)} (expected: {rule})"
    reach = "" if case.stage is Stage.EXECUTED else f" The program is only {case.stage}, not run."
    passing = [f"`{axis} = {literal(value)}`" for axis, value in found.passes_with.items()]
    failing = ", ".join(f"`{axis} = {literal(value)}`" for axis, value in case.params.items())
    nearest = f"It passes with {', or with '.join(passing)}." if passing else "No single change tried passes."
    blocks = [
        f"# {prose_markdown(title)}",
        "### Description",
        f"**Expected:** {prose_markdown(rule)}.",
        _basis(found.basis),
        fenced(found.script, "python"),
        f"**Actual**, on the `{case.backend.name}` backend:{reach}",
        fenced(_actual(found)),
        *(
            [f"**Nearest passing parameters:** the script is the case {failing}. {nearest}"]
            if failing
            else []
        ),
        *_what_the_ledger_knows(found.bug, case.law),
        "### System info (python version, jaxlib version, accelerator, etc.)",
        fenced(_system(found.system)),
    ]
    # The script stays as it was run. Its only text from this machine was cleaned before that.
    return "\n\n".join(each if found.script in each else anonymize(each, environ) for each in blocks) + "\n"
