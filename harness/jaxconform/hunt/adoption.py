"""Turning a finding into a corpus script, a stored program and a ledger entry."""

import ast
import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from jaxconform.errors import InputError
from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.features import essentials
from jaxconform.generate.program import Program
from jaxconform.generate.stored import Stored, read_stored, to_text
from jaxconform.generate.values import Invalid
from jaxconform.hunt.output import FINDINGS, PROGRAM
from jaxconform.judge.symptom import pattern_for
from jaxconform.ledger.entries import Harm
from jaxconform.locations import CASES, GENERATED
from jaxconform.model import FailureKind
from jaxconform.report.folder import write_files
from jaxconform.text import read_text

_HARMS = {FailureKind.WRONG_VALUE: Harm.SILENT_WRONG_RESULT, FailureKind.ERROR: Harm.ERROR}
_DESCRIBED = "cuda_compiled"
_MODULES = {"lax": "jax.lax", "jnp": "jax.numpy", "jax": "jax", "P": "jax.sharding.PartitionSpec"}
# What 0.4.31 lacks. A corpus script is unsupported on a release that lacks any of what it uses.
_RECENT_NAMES = re.compile(
    r"set_mesh|shard_map|reshard|auto_axes|new_ref|typeof|reduce_sum|barrier|scatter_sub"
)
_RECENT_PARAMETERS = {"out_sharding", "to", "reduced", "unreduced", "vmap_method", "operand_batching_dims"}


@dataclass(frozen=True)
class Found:
    """A finding as a hunt left it."""

    trace: Trace
    script: str
    kind: FailureKind
    message: str
    title: str
    release: str
    backend: str = "cpu"


def read_found(folder: Path) -> Found:
    folder = folder.resolve()
    folder = folder.parent if folder.is_file() else folder
    listing = folder.parent.parent / FINDINGS
    try:
        trace = evaluate(Program.from_json(read_text(folder / PROGRAM, "the finding's program")))
        document = json.loads(read_text(listing, "the hunt's list of findings"))
        [entry] = (each for each in document["findings"] if Path(each["script"]).parent.name == folder.name)
        script = read_text(folder / "repro.py", "the finding's script")
        kind = FailureKind(entry["kind"])
        return Found(trace, script, kind, entry["message"], entry["title"], document["jax"], entry["backend"])
    except (ValueError, TypeError, KeyError, Invalid) as error:
        raise InputError(f"{folder} is not a finding that {listing} lists: {error!r}") from None


def _recent_api(script: str) -> list[str]:
    names = set()
    for call in (node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Call)):
        root, dot, rest = ast.unparse(call.func).partition(".")
        if root in _MODULES and "(" not in rest:
            name = _MODULES[root] + dot + rest
            names.update([name] if _RECENT_NAMES.search(name) else [])
            # PartitionSpec has no signature on some releases, but an attribute for each parameter.
            form = "{}.{}" if root == "P" else "{}({})"
            names.update(
                form.format(name, each.arg) for each in call.keywords if each.arg in _RECENT_PARAMETERS
            )
    return sorted(names)


def corpus_script(found: Found, rule: str, source: str | None) -> str:
    program, is_described = found.trace.program, found.backend == _DESCRIBED
    facts = {
        "area": "sharding",
        "source": source,
        "devices": program.devices if program.devices > 1 and not is_described else None,
        "stage": "compiled" if is_described else None,
        "api": _recent_api(found.script),
        "slow": found.kind is FailureKind.HANG,
    }
    header = ['dependencies = ["jax", "numpy"]', "", "[tool.jaxconform]"]
    for key, value in facts.items():
        header += (
            textwrap.wrap(f"{key} = {json.dumps(value)}", 106, break_long_words=False, break_on_hyphens=False)
            if value
            else []
        )
    comments = "".join(f"# {line}".rstrip() + "\n" for line in ["/// script", *header, "///"])
    docstring = textwrap.fill(rule.replace("\\", "\\\\").replace('"', '\\"'), 104)
    body = found.script.split('"""', 2)[2].lstrip("\n")
    return f'{comments}"""{docstring}"""\n\n{body}'


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    is_pattern = isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable()
    return f"'{value}'" if is_pattern else json.dumps(value, ensure_ascii=False)


def drafted_entry(found: Found) -> dict[str, object]:
    """Its `programs` are all that share the essential features of the reduced one."""
    labels = defaultdict(list)
    for name, label in sorted(essentials(found.trace)):
        labels[name].append(label)
    # The labels of one feature are alternatives, so it keeps the one that says most.
    programs = {name: max(each, key=lambda label: label != "anywhere") for name, each in labels.items()}
    message = re.sub(r" \[in \w+\]$", "", found.message)
    if found.kind is FailureKind.WRONG_VALUE:
        message = message.removeprefix("AssertionError: ")
    elif found.kind is FailureKind.CRASH:
        message = message.split(": ", 2)[-1]
    return {
        "harm": _HARMS.get(found.kind, Harm.CRASH_OR_HANG).value,
        "jax": f">={found.release}",
        **({"backends": [_DESCRIBED, "gpu"]} if found.backend == _DESCRIBED else {}),
        "symptom": "Timeout" if found.kind is FailureKind.HANG else pattern_for(message, FailureKind.ERROR),
        "programs": programs or {"route": found.trace.program.route},
    }


def _with_entry(ledger: str, name: str, entry: Mapping[str, object]) -> str:
    head, *blocks = re.split(r"^(?=\[\w+\]$)", ledger, flags=re.MULTILINE)
    blocks.append(f"[{name}]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in entry.items()))
    ordered = sorted(blocks, key=lambda block: block.partition("]")[0])
    return "\n\n".join(block.strip() for block in [head, *ordered]).strip() + "\n"


def adopt(
    found: Found, name: str, entry: Mapping[str, object], rule: str, source: str | None, cases: Path = CASES
) -> list[Path]:
    """Returns the files that it has written."""
    stored, ledger = cases / GENERATED.relative_to(CASES), cases / "known" / "generated.toml"
    others = read_stored(stored) if stored.exists() else []
    texts = {
        cases / "corpus" / f"{name}.py": corpus_script(found, rule, source),
        stored: to_text([*others, Stored(name, found.trace.program, found.kind)]),
        ledger: _with_entry(read_text(ledger, "the ledger") if ledger.exists() else "", name, entry),
    }
    for path, text in texts.items():
        write_files(path.parent, {path.name: text})
    return list(texts)
