"""The standalone script for one case, made from the law's own text. It runs where JAX is imported."""

import ast
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

from jaxconform.declare.catalog import load_file
from jaxconform.declare.law import Law
from jaxconform.declare.source import FunctionCode, ScriptCode
from jaxconform.execute.environment import DEVICE_FLAG, backend_environment
from jaxconform.model import Case, Subcase
from jaxconform.repro.folding import Folder
from jaxconform.repro.inlining import inline_helpers, is_narrow
from jaxconform.repro.linker import Import, Linker, Symbol, import_lines, source_of
from jaxconform.repro.scopes import bound_anywhere, bound_here, outer_names, walk_scope
from jaxconform.repro.source import WIDTH, Source, literal, shift
from jaxconform.repro.subcases import select

LINE_BUDGET = 50
"""For the lines of a script that are neither blank nor part of a copied helper."""
_BOUNDARY = "# end of a helper\n"


@dataclass(frozen=True)
class Style:
    """What a script carries beyond the case itself."""

    passes_with: Mapping[str, object] = field(default_factory=dict)
    """For some parameters, a value with which the law holds."""
    variables: Mapping[str, str] = field(default_factory=dict)
    wrapped: bool = False
    """Keeps the body in a function, where its names have the lifetime that they had in the law."""
    subcase: Subcase | None = None
    """The only one to keep."""


def function_node(law: Law | FunctionCode) -> tuple[Source, ast.FunctionDef]:
    assert law.function is not None
    source = source_of(law.function.__code__.co_filename)
    functions = (each for each in ast.walk(source.tree) if isinstance(each, ast.FunctionDef))
    return source, next(each for each in functions if each.name == law.function.__name__)


@dataclass(frozen=True)
class _Writer:
    """Gives a script, and the helpers that were copied into it."""

    case: Case
    style: Style

    def function(self, code: FunctionCode) -> tuple[str, list[str]]:
        return _from_function(code, self.case, self.style)

    def script(self, code: ScriptCode) -> tuple[str, list[str]]:
        return _with_variables(Source(code.text), self.case, self.style), []


def _write(case: Case, style: Style) -> tuple[str, list[str]]:
    return load_file(case.file)[case.law].read_code(case, _Writer(case, style))


def emit(case: Case, style: Style) -> str:
    return _write(case, style)[0]


def own_lines(case: Case) -> int:
    """The length of a case's script, as the budget counts it."""
    script, helpers = _write(case, Style())
    return _filled_lines(script) - sum(map(_filled_lines, helpers))


def _filled_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


def _from_function(code: FunctionCode, case: Case, style: Style) -> tuple[str, list[str]]:
    source, node = function_node(code)
    # The body is folded inside a function, where a return parses.
    body, constants = select(source, node, style.subcase)
    arguments = {**code.arguments, **constants}
    linker = Linker([*bound_anywhere(node), "main"])
    folder = Folder(linker, arguments)
    body = folder.fold(linker.link(body, code.function.__module__, arguments))

    decisive = {*folder.decisive, *code.decisive}
    hints = {name: value for name, value in style.passes_with.items() if name not in decisive}
    body, parameters = _with_parameters(Source(body), arguments, hints)
    body = _unwrapped(Source(Folder(linker, {}).fold(body)), parameters, style.wrapped)
    setup = [f"jax.config.update({literal(name)}, {literal(value)})" for name, value in code.options.items()]

    imports: dict[str, list[Symbol]] = {"os": [Import("os")], **({"jax": [Import("jax")]} if setup else {})}
    helpers: dict[str, str] = {}
    _gather(body, linker, folder.hoisted, imports, helpers)
    standard, others = import_lines(imports)
    *copied, last = _shortened(helpers, body)
    blocks = [
        [
            *textwrap.wrap(f"Expected: {code.rule}", WIDTH, initial_indent="# ", subsequent_indent="# "),
            *standard,
        ],
        [*_environment_lines(case, style), *others],
        setup,
        *copied,
        last,
    ]
    script = "\n\n".join("\n".join(block).strip("\n") for block in blocks if block) + "\n"
    return script, [text for block in copied for text in block]


def _with_variables(script: Source, case: Case, style: Style) -> str:
    variables = {**backend_environment(case.backend), **style.variables}
    lines = "".join(f"os.environ[{literal(name)}] = {literal(value)}\n" for name, value in variables.items())
    third_party = re.search(r"^(os\.environ|(import|from) (jax|numpy))", script.text, re.MULTILINE)
    at = third_party.start() if third_party else script.line_span(script.tree.body[0])[1]
    before, after = script.text[:at], script.text[at:]
    if not re.search(r"^import os$", before, re.MULTILINE):
        lines = f"import os\n\n{lines}"
    return before + lines + ("" if after.startswith("os.environ") else "\n") + after


def script_variables(case: Case, style: Style) -> dict[str, str]:
    variables = {**backend_environment(case.backend), **style.variables, **case.env}
    flags = [style.variables.get("XLA_FLAGS", ""), case.env.get("XLA_FLAGS", "")]
    if case.devices > 1 and case.backend.host == "cpu" and DEVICE_FLAG not in flags[0]:
        flags.insert(0, f"{DEVICE_FLAG}={case.devices}")
    variables.pop("XLA_FLAGS", None)
    if any(flags):
        variables["XLA_FLAGS"] = " ".join(filter(None, flags))
    return variables


def _environment_lines(case: Case, style: Style) -> list[str]:
    variables = script_variables(case, style)
    lines = [f"os.environ[{literal(name)}] = {literal(value)}" for name, value in variables.items()]
    if case.devices > 1 and case.backend.host != "cpu":
        lines[0] += f"  # needs {case.devices} devices"
    return lines


def _with_parameters(
    source: Source, arguments: Mapping[str, object], hints: Mapping[str, object]
) -> tuple[str, list[str]]:
    """Writes the dull parameters where they are used, and returns assignments for the others."""
    lines = []
    for name, value in arguments.items():
        names = (each for each in ast.walk(source.tree) if isinstance(each, ast.Name))
        uses = [each for each in names if each.id == name]
        if not uses:
            continue
        dull = name not in hints and len(uses) <= 2 and len(literal(value)) <= 20
        if dull and name not in bound_anywhere(source.tree) and not any(map(source.in_f_string, uses)):
            pasted = source.edited(source.replacing(each, literal(value)) for each in uses)
            if is_narrow(source, pasted):
                source = pasted
                continue
        hint = f"  # passes with {literal(hints[name])}" if name in hints else ""
        lines.append(f"{name} = {literal(value)}{hint}")
    return source.text, lines


def _unwrapped(source: Source, parameters: list[str], wrapped: bool) -> str:
    main = source.tree.body[0]
    assert isinstance(main, ast.FunctionDef)
    if isinstance(last := main.body[-1], ast.Return):
        shown = f"    print({source.of(last.value)})\n" if last.value else ""
        return _unwrapped(source.edited([source.replacing_statement(last, shown)]), parameters, wrapped)
    body = source.block(main.body)
    body = "\n".join([*parameters, "", body]) if parameters else body
    returns = any(isinstance(each, ast.Return) for each in walk_scope(main.body))
    if wrapped or returns or any(isinstance(each, ast.Nonlocal) for each in ast.walk(main)):
        return f"def main():\n{shift(body, 4)}\nmain()\n"
    return body


def _gather(
    text: str,
    linker: Linker,
    hoisted: Mapping[str, str],
    imports: dict[str, list[Symbol]],
    helpers: dict[str, str],
) -> None:
    """Adds what `text` borrows, each helper after those that it uses."""
    statements = Source(text).tree.body
    for name in dict.fromkeys(each.id for each in outer_names(statements, frozenset(bound_here(statements)))):
        if name in helpers:
            continue
        if name in hoisted or linker.definition(name):
            helpers[name] = ""
            folder = Folder(linker, {})
            own = f"{name} = {_aligned(hoisted[name])}" if name in hoisted else linker.text_of(name)
            own = folder.fold(own)
            _gather(own, linker, {**hoisted, **folder.hoisted}, imports, helpers)
            del helpers[name]
            if own not in helpers.values():
                helpers[name] = own
        elif name in linker.symbols:
            used = [each for each in linker.symbols[name] if _is_needed(each, text)]
            imports[name] = list(dict.fromkeys([*imports.get(name, []), *used])) or [Import(name)]


def _aligned(entry: str) -> str:
    """A table's entry, whose later lines were indented to stand in the table."""
    text = shift(entry, -4)
    try:
        ast.parse(text)
    except SyntaxError:
        return f"({text})"
    return text


def _is_needed(symbol: Symbol, text: str) -> bool:
    """`import a.b` matters only to code that says `a.b`."""
    assert isinstance(symbol, Import)
    return bool(symbol.member or symbol.alias) or symbol.module in text


def _shortened(helpers: Mapping[str, str], body: str) -> list[list[str]]:
    """The blocks of helpers that inlining leaves, then the body. One-line helpers share a block."""
    together = "".join(f"{text.strip()}\n{_BOUNDARY}" for text in helpers.values()) + body
    *texts, body = inline_helpers(together, set(helpers)).split(_BOUNDARY)
    groups: list[list[str]] = []
    for text in filter(None, map(str.strip, texts)):
        text = re.sub(r"\n\n+(?= {4}\S)", "\n", text) if '"""' not in text else text
        if groups and "\n" not in text and "\n" not in groups[-1][-1]:
            groups[-1].append(text)
        else:
            groups.append([text])
    return [*groups, [body]]
