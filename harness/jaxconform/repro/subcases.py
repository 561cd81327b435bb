"""Taking the subcases out of a law's text, so that its script holds one of them, or all in plain Python."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxconform.model import Step, Subcase
from jaxconform.repro.scopes import binding, bound_anywhere, outer_names, walk_scope
from jaxconform.repro.source import Edit, Source, literal, parses

MARKERS = ("subcase", "subcases")


@dataclass(frozen=True)
class Site:
    """A statement that opens subcases, and its call of the kit."""

    statement: ast.For | ast.With
    call: ast.Call


def _site(node: ast.AST) -> Site | None:
    match node:
        case ast.For(iter=ast.Call(func=ast.Name(id="subcases"), args=[_, *_]) as call, orelse=[]):
            return Site(node, call)
        case ast.With(items=[ast.withitem(ast.Call(func=ast.Name(id="subcase")) as call, None), *_]):
            return Site(node, call)
    return None


def sites(function: ast.FunctionDef) -> list[Site]:
    """Outer ones first."""
    return list(filter(None, map(_site, walk_scope(function.body))))


def _jumps(statements: list[ast.stmt], kind: type[ast.stmt]) -> bool:
    """Whether these statements hold a `break` or `continue` of the loop around them."""
    inner_loops = [each for each in walk_scope(statements) if isinstance(each, ast.For | ast.While)]
    theirs = {node for loop in inner_loops for node in walk_scope(loop.body)}
    return any(isinstance(node, kind) and node not in theirs for node in walk_scope(statements))


def subcase_problems(function: ast.FunctionDef) -> Iterator[str]:
    """What would go wrong when a subcase is skipped, or emitted alone."""
    found = sites(function)
    proper = {site.call.func for site in found}
    if any(each.id in MARKERS and each not in proper for each in outer_names(function.body)):
        yield "uses subcases other than as `for ... in subcases(...):` or `with subcase(...):` in its body"
    for site in found:
        body = site.statement.body
        if _jumps(body, ast.Break) or any(isinstance(each, ast.Return) for each in walk_scope(body)):
            yield "leaves a subcase by break or return, which would skip the others"
    for name in _leaked_names(function, found):
        yield f"uses {name} outside the subcase that sets it, which may be skipped"


def _leaked_names(function: ast.FunctionDef, found: list[Site]) -> Iterator[str]:
    blocks = [set(ast.walk(site.statement)) for site in found]
    for use in outer_names(function.body, frozenset(bound_anywhere(function.args))):
        setters = [node for node in walk_scope(function.body) if binding(node) == use.id]
        apart = [block for block in blocks if use not in block]
        if setters and all(any(node in block for block in apart) for node in setters):
            yield use.id


def select(source: Source, function: ast.FunctionDef, only: Subcase | None) -> tuple[str, dict[str, object]]:
    """The function's text, and the loop variables that have become constants. None keeps every subcase."""
    steps = only.steps if only else ()
    # Edits move lines, so each site is known by its place in the order of the text.
    chosen = [
        next((step for step in steps if site.call.lineno <= step.line <= (site.call.end_lineno or 0)), None)
        for site in sites(function)
    ]
    body = source.block(function.body[1:], 4) or "    pass"
    text = Source(f"def main():\n{body}")
    constants: dict[str, object] = {}
    parameters = bound_anywhere(function.args)
    if only is not None:
        # From the last to the first, so that an edit leaves the earlier sites in their places.
        for number in reversed([number for number, step in enumerate(chosen) if step is None]):
            text = text.edited([text.replacing_statement(_sites_in(text)[number].statement, "")])
        chosen = [step for step in chosen if step]
    for step in chosen:
        site = _sites_in(text)[0]
        text = text.edited([_plain(text, site, step, constants, parameters)])
    return text.text, constants


def _sites_in(text: Source) -> list[Site]:
    [function] = text.tree.body
    assert isinstance(function, ast.FunctionDef)
    return sites(function)


def _plain(
    text: Source, site: Site, step: Step | None, constants: dict[str, object], parameters: list[str]
) -> Edit:
    statement = site.statement
    column = statement.col_offset
    if isinstance(statement, ast.With):
        if statement.items[1:]:
            return (text.span(site.call)[0], text.span(statement.items[1].context_expr)[0]), ""
        return text.line_span(statement), text.block(statement.body, column)
    items = site.call.args[0]
    if step is None:
        return text.span(site.call), _standing_alone(text, items)
    item = _one_item(text, items, step)
    if _jumps(statement.body, ast.Continue):
        return text.span(site.call), f"[{item}]"
    body = text.block(statement.body, column)
    values = _constant_values(statement.target, item)
    if values and all(name not in parameters and text.bindings.count(name) == 1 for name in values):
        constants.update(values)
        return text.line_span(statement), body
    return text.line_span(statement), f"{' ' * column}{text.of(statement.target)} = {item}\n{body}"


def _constant_values(target: ast.expr, item: str) -> dict[str, object]:
    """The value of each name in `target = item`, or nothing unless all are immutable literals."""
    try:
        value = ast.literal_eval(item)
        hash(value)
    except (ValueError, TypeError, SyntaxError):
        return {}
    if isinstance(target, ast.Name):
        return {target.id: value}
    names = [each.id for each in getattr(target, "elts", ()) if isinstance(each, ast.Name)]
    fits = isinstance(value, tuple) and len(names) == len(value) == len(getattr(target, "elts", ()))
    return dict(zip(names, value)) if fits else {}


def _one_item(text: Source, items: ast.expr, step: Step) -> str:
    key = None if step.literal is None else literal(ast.literal_eval(step.literal))
    match items:
        case ast.List(elts) | ast.Tuple(elts) if not any(isinstance(each, ast.Starred) for each in elts):
            return _standing_alone(text, elts[step.index])
        case ast.Call(ast.Attribute(ast.Dict(keys, values), "items")) if key and None not in keys:
            return f"({key}, {text.of(values[step.index])})"
        case ast.Call(ast.Attribute(ast.Name(table), "items")) if key and step.keyed:
            return f"({key}, {table}[{key}])"
    return key if key and not step.keyed else f"list({text.of(items)})[{step.index}]"


def _standing_alone(text: Source, node: ast.expr) -> str:
    item = text.of(node)
    return item if parses(item) else f"({item})"
