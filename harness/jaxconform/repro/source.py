"""Editing Python text at the positions that `ast` gives, so that comments and layout survive."""

import ast
import functools
import io
import json
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jaxconform.repro.scopes import binding

WIDTH = 110
Span = tuple[int, int]
Edit = tuple[Span, str]

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant, ast.JoinedStr, ast.List, ast.Dict)
_ATOMS += (ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp)  # type: ignore[assignment]
# Any expression but a bare tuple may stand directly inside these.
_LOOSE_PARENTS = (ast.stmt, ast.keyword, ast.List, ast.Tuple, ast.Dict, ast.Lambda, ast.withitem)


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self._lines = text.split("\n")
        self._starts = [0]
        for line in self._lines:
            self._starts.append(self._starts[-1] + len(line) + 1)

    @functools.cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        parents, pending = {}, list[ast.AST]([self.tree])
        for node in pending:
            for child in ast.iter_child_nodes(node):
                if not isinstance(child, ast.expr_context):
                    parents[child] = node
                    pending.append(child)
        return parents

    @property
    def nodes(self) -> Iterable[ast.AST]:
        """Outer nodes first."""
        return self.parents.keys()

    @functools.cached_property
    def bindings(self) -> list[str]:
        """Each binding of a name, in any scope."""
        return list(filter(None, map(binding, self.nodes)))

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def in_f_string(self, node: ast.AST) -> bool:
        return any(isinstance(each, ast.JoinedStr) for each in self.ancestors(node))

    def _offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

    def span(self, node: Any) -> Span:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def of(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    def line_span(self, first: Any, last: Any = None, comments: bool = False) -> Span:
        """The whole lines from one statement to another, and with `comments` those just above."""
        start = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
        while comments and start > 1 and self._lines[start - 2].lstrip().startswith("#"):
            start -= 1
        return self._starts[start - 1], min(len(self.text), self._starts[(last or first).end_lineno])

    def block(self, statements: Sequence[ast.stmt], indent: int = 0) -> str:
        """The statements, moved to that indentation."""
        if not statements:
            return ""
        first = statements[0]
        if self._lines[first.lineno - 1][: first.col_offset].strip():
            return "".join(f"{' ' * indent}{self.of(each)}\n" for each in statements)
        text = self.text[slice(*self.line_span(first, statements[-1], comments=True))]
        return shift(text.rstrip("\n") + "\n", indent - first.col_offset)

    def edited(self, edits: Iterable[Edit]) -> "Source":
        text = self.text
        for (start, end), replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return Source(text)

    def replacing(self, node: ast.expr, expression: str) -> Edit:
        """An edit that puts an expression in the place of another, in brackets only if it needs them."""
        parent = self.parents[node]
        new = ast.parse(f"({expression}\n)", mode="eval").body
        start, end = self.span(node)
        argument = isinstance(parent, ast.Call) and node is not parent.func
        enclosed = self.text[start - 1 : start] == "(" and self.text[end : end + 1] == ")"
        if isinstance(new, ast.Tuple):
            bare = parses(expression) and expression.startswith("(") and expression.endswith(")")
        elif isinstance(new, ast.Constant) and isinstance(parent, ast.Attribute):
            bare = isinstance(new.value, str)
        else:
            bare = isinstance(new, _ATOMS) or argument or enclosed or isinstance(parent, _LOOSE_PARENTS)
        return (start, end), expression if bare and parses(expression) else f"({expression})"

    def replacing_statement(self, node: ast.stmt, lines: str) -> Edit:
        siblings = next(
            value
            for _, value in ast.iter_fields(self.parents[node])
            if isinstance(value, list) and node in value
        )
        if not lines and len(siblings) == 1 and not isinstance(self.parents[node], ast.Module):
            lines = f"{' ' * node.col_offset}pass\n"
        return self.line_span(node, comments=not lines), lines


def parses(expression: str) -> bool:
    try:
        ast.parse(expression, mode="eval")
    except SyntaxError:
        return False
    return True


def _lines_inside_strings(text: str) -> set[int]:
    inside: set[int] = set()
    if '"""' in text or "'''" in text:
        opened = []
        try:
            for token in tokenize.generate_tokens(io.StringIO(text).readline):
                name = tokenize.tok_name[token.type]
                if name in ("STRING", "FSTRING_START"):
                    opened.append(token.start[0])
                if name in ("STRING", "FSTRING_END"):
                    inside.update(range(opened.pop(), token.end[0]))
        except (tokenize.TokenError, SyntaxError):
            pass
    return inside


def shift(text: str, columns: int) -> str:
    """Indents or dedents code, but not the inside of its strings."""
    fixed = _lines_inside_strings(text)
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if line.strip() and number not in fixed:
            content = line.lstrip(" ")
            lines[number] = " " * max(0, len(line) - len(content) + columns) + content
    return "\n".join(lines)


def literal(value: object) -> str:
    """Source text for a parameter or an option's value."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, float) and not abs(value) < float("inf"):
        return f'float("{value}")'
    return repr(value)
