"""The smaller programs that can be made from a program by one edit of its syntax tree."""

import ast
import builtins
import copy
import pickle
from collections.abc import Callable, Iterator, Mapping

Edit = Callable[[list[ast.AST]], None]
"""It changes a copy of the tree, which it is given as a list of nodes in the order of `ast.walk`."""
_BLOCKS = ("body", "orelse", "finalbody")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALWAYS_THERE = {*dir(builtins), "__file__"}


def applied(tree: ast.Module, *edits: Edit) -> ast.Module:
    changed: ast.Module = pickle.loads(pickle.dumps(tree))  # It is several times quicker than deepcopy.
    for edit in edits:
        edit(list(ast.walk(changed)))
    return changed


def _read(node: ast.AST) -> set[str]:
    return {
        each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
    }


def _bound_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.arg():
            yield node.arg
        case _ if isinstance(name := getattr(node, "name", None), str):
            yield name


def unbound(tree: ast.Module) -> set[str]:
    """The names that it reads and nowhere sets. A program that gains one is not worth a process."""
    return _read(tree) - _ALWAYS_THERE - {name for node in ast.walk(tree) for name in _bound_by(node)}


def _blocks(tree: ast.Module) -> Iterator[tuple[int, str, list[ast.stmt]]]:
    for number, node in enumerate(ast.walk(tree)):
        for field in _BLOCKS:
            if isinstance(block := getattr(node, field, None), list) and block:
                yield number, field, block


def _splice(number: int, field: str, start: int, end: int, new: Callable[[ast.stmt], list[ast.stmt]]) -> Edit:
    def edit(nodes: list[ast.AST]) -> None:
        block = getattr(nodes[number], field)
        block[start:end] = new(block[start])
        if not block and field == "body":
            block.append(ast.Pass())

    return edit


def _is_unused(statement: ast.stmt, read: set[str]) -> bool:
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, _DEFINITIONS):
        return statement.name not in read
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = {name for alias in statement.names for name in _bound_by(alias)}
        return "*" not in names and read.isdisjoint(names)
    return False


def without_unused(nodes: list[ast.AST]) -> None:
    """Takes out docstrings, and the imports, functions and classes that nothing names, all at once."""
    while True:
        read, removed = _read(nodes[0]), False
        for node in ast.walk(nodes[0]):
            if isinstance(node, ast.Module | ast.FunctionDef):
                kept = [each for each in node.body if not _is_unused(each, read)]
                removed |= len(kept) < len(node.body)
                node.body = kept or [ast.Pass()]
            elif isinstance(node, ast.Import | ast.ImportFrom):
                used = [alias for alias in node.names if not read.isdisjoint(_bound_by(alias))]
                node.names = used or node.names
        if not removed:
            return


def _targets(statement: ast.stmt) -> list[str]:
    """The names that it sets, if it is an assignment to plain names."""
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
        case ast.Assign([ast.Tuple() as target]):
            items = [each for each in ast.walk(target) if isinstance(each, ast.expr)]
            if all(isinstance(each, ast.Name | ast.Tuple) for each in items):
                return [each.id for each in items if isinstance(each, ast.Name)]
    return []


def without_dead_values(nodes: list[ast.AST]) -> None:
    """Also takes out what sets a name that nothing reads, unless it is last, and so may be the failure."""
    removed = True
    while removed:
        without_unused(nodes)
        read, removed = _read(nodes[0]), False
        for node in ast.walk(nodes[0]):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.For | ast.With):
                kept = [each for each in node.body[:-1] if not _targets(each) or read & set(_targets(each))]
                removed |= len(kept) + 1 < len(node.body)
                node.body[:-1] = kept


def without_line(text: str, line: int) -> str:
    """Takes out the innermost statement on that line."""
    tree = ast.parse(text)
    number, field, at = [
        (number, field, at)
        for number, field, block in _blocks(tree)
        for at, statement in enumerate(block)
        if statement.lineno <= line <= (statement.end_lineno or 0)
    ][-1]
    return ast.unparse(applied(tree, _splice(number, field, at, at + 1, lambda _: []))) + "\n"


def deletions(tree: ast.Module) -> Iterator[Edit]:
    """Long runs of statements first, and each block from its end, where least depends on them."""
    blocks = list(_blocks(tree))
    for size in (16, 4, 1):
        for number, field, block in blocks:
            for end in range(len(block), size - 1, -size):
                if not isinstance(block[end - 1], ast.Pass) or len(block) > 1 or field != "body":
                    yield _splice(number, field, end - size, end, lambda _: [])


def _first_turn(loop: ast.stmt) -> list[ast.stmt]:
    assert isinstance(loop, ast.For)
    over_range = isinstance(loop.iter, ast.Call) and ast.unparse(loop.iter.func) == "range"
    first = ast.parse("0" if over_range else f"next(iter({ast.unparse(loop.iter)}))", mode="eval").body
    return [ast.Assign([loop.target], first, lineno=0), *loop.body]


def _inlined(call: ast.stmt, functions: dict[str, ast.FunctionDef]) -> list[ast.stmt]:
    """The body of a function whose call is all of a statement's value, after its parameters' values."""
    if not isinstance(call, ast.Expr | ast.Assign | ast.Return):
        return []
    match call.value:
        case ast.Call(ast.Name(name), given, []) if name in functions and name not in _read(functions[name]):
            bound = [
                ast.Assign([ast.Name(parameter.arg, ast.Store())], value, lineno=0)
                for parameter, value in zip(functions[name].args.args, given)
                if ast.unparse(value) != parameter.arg
            ]
            *body, last = functions[name].body
            if isinstance(last, ast.Return):
                value, last = last.value or ast.Constant(None), copy.copy(call)
                last.value = value
            return copy.deepcopy([*bound, *body, last])
    return []


def flattenings(tree: ast.Module) -> Iterator[Edit]:
    functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for number, field, block in _blocks(tree):
        for at, statement in enumerate(block):
            if isinstance(statement, ast.If | ast.With | ast.Try | ast.While | ast.For):
                yield _splice(number, field, at, at + 1, lambda each: vars(each)["body"])
            if isinstance(statement, ast.If) and statement.orelse:
                yield _splice(number, field, at, at + 1, lambda each: vars(each)["orelse"])
            if isinstance(statement, ast.For):
                yield _splice(number, field, at, at + 1, _first_turn)
            if _inlined(statement, functions):
                yield _splice(number, field, at, at + 1, lambda each: _inlined(each, functions))


def _parts(node: ast.AST) -> list[ast.AST]:
    """What might stand in its place."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Call() | ast.BinOp() | ast.Subscript() as owner)):
            return [owner, *node.args[:2]]
        case ast.Call():
            return [each for each in node.args[:2] if not isinstance(each, ast.Constant | ast.Starred)]
        case ast.BinOp():
            return [each for each in (node.left, node.right) if not isinstance(each, ast.Constant)]
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.UnaryOp(operand=ast.Call() | ast.Name()):
            return [node.operand]
    return []


def _replace(parent: int, old: int, new: int) -> Edit:
    def edit(nodes: list[ast.AST]) -> None:
        for field, value in ast.iter_fields(nodes[parent]):
            if value is nodes[old]:
                setattr(nodes[parent], field, nodes[new])
            elif isinstance(value, list):
                value[:] = [nodes[new] if each is nodes[old] else each for each in value]

    return edit


def _drop(number: int, fields: tuple[str, ...], at: int) -> Edit:
    def edit(nodes: list[ast.AST]) -> None:
        for field in fields:
            del getattr(nodes[number], field)[at]

    return edit


def simplifications(tree: ast.Module) -> Iterator[Edit]:
    """An expression gives way to one of its operands, or loses a keyword, a decorator or an item."""
    nodes = list(ast.walk(tree))
    numbers = {id(node): number for number, node in enumerate(nodes)}
    for number, node in enumerate(nodes):
        for child in ast.iter_child_nodes(node):
            for part in _parts(child):
                yield _replace(number, numbers[id(child)], numbers[id(part)])
        for fields in (("keywords",), ("decorator_list",), ("keys", "values")):
            for at in reversed(range(len(getattr(node, fields[0], ())))):
                yield _drop(number, fields, at)


def _without_parameter(number: int, at: int) -> Edit:
    def edit(nodes: list[ast.AST]) -> None:
        function = nodes[number]
        assert isinstance(function, ast.FunctionDef)
        del function.args.args[at]
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func) == function.name:
                del node.args[at : at + 1]

    return edit


def unused_parameters(tree: ast.Module) -> Iterator[Edit]:
    """Each goes with its argument in every call, which frees all that went into that."""
    for number, node in enumerate(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            required = node.args.args[: len(node.args.args) - len(node.args.defaults)]
            for at, parameter in enumerate(required):
                if parameter.arg not in _read(node):
                    yield _without_parameter(number, at)


def _substitution(name: str, value: ast.expr, removal: Edit) -> Edit:
    class Substitute(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return copy.deepcopy(value) if node.id == name else node

    def edit(nodes: list[ast.AST]) -> None:
        removal(nodes)
        Substitute().visit(nodes[0])

    return edit


def substitutions(tree: ast.Module) -> Iterator[Edit]:
    """A name that is set once, to a literal or to another name, gives way to that."""
    bound = [name for node in ast.walk(tree) for name in _bound_by(node)]
    for number, field, block in _blocks(tree):
        for at, statement in enumerate(block):
            match statement:
                case ast.Assign([ast.Name(name)], ast.Constant() | ast.Name() as value) if (
                    bound.count(name) == 1
                ):
                    yield _substitution(name, value, _splice(number, field, at, at + 1, lambda _: []))


def stand_ins(literals: Mapping[str, str], tree: ast.Module) -> Iterator[Edit]:
    """An assignment gives way to a literal of the same shapes, which frees all that went into it."""
    for number, field, block in _blocks(tree):
        for at, statement in enumerate(block):
            if (names := _targets(statement)) and all(name in literals for name in names):
                text = f"{', '.join(names)} = {', '.join(literals[name] for name in names)}"
                if _read(statement) - {"jax"}:
                    yield _splice(number, field, at, at + 1, _statements(text))


def _statements(text: str) -> Callable[[ast.stmt], list[ast.stmt]]:
    return lambda _: ast.parse(text).body


PASSES = (deletions, flattenings, unused_parameters, substitutions, simplifications)
