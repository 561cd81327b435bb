"""The reference of the kit, made from its text."""

import ast
from collections.abc import Iterator
from pathlib import Path

from jaxconform.locations import PACKAGE
from jaxconform.report.document import prose_markdown

_FOR_THE_HARNESS = ("ControlFailed", "Observer", "T")


def _parameters(function: ast.FunctionDef) -> str:
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(function.args).removeprefix("self").removeprefix(", ")


def _comment_above(lines: list[str], statement: ast.stmt) -> str:
    comments: list[str] = []
    for line in reversed(lines[: statement.lineno - 1]):
        if not line.startswith("#"):
            break
        comments.insert(0, line.lstrip("# "))
    return " ".join(comments)


def _entries(tree: ast.Module, lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """The name, the call's parameters in brackets, and the description of each definition."""
    for statement, following in zip(tree.body, [*tree.body[1:], None]):
        match statement:
            case ast.FunctionDef(name):
                yield name, f"({_parameters(statement)})", ast.get_docstring(statement) or ""
            case ast.ClassDef(name):
                methods = (each for each in statement.body if isinstance(each, ast.FunctionDef))
                call = next((f"({_parameters(each)})" for each in methods if each.name == "__init__"), "")
                yield name, call, ast.get_docstring(statement) or ""
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=value):
                about = _comment_above(lines, statement)
                match following:
                    case ast.Expr(ast.Constant(str() as about)):
                        pass
                if isinstance(value, ast.Dict) and all(isinstance(key, ast.Constant) for key in value.keys):
                    keys = ", ".join(f"`{ast.literal_eval(key)}`" for key in value.keys if key)
                    about = f"{about} Keys: {keys}."
                yield name, "", about


def _section(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8")
    tree = ast.parse(text)
    rows = [
        f"| `{name}{call}` | {prose_markdown(' '.join(about.split()))} |"
        for name, call, about in _entries(tree, text.split("\n"))
        if not name.startswith("_") and name not in _FOR_THE_HARNESS
    ]
    about = " ".join((ast.get_docstring(tree) or "").split())
    # A module that only keeps a released import path working defines nothing.
    return (
        ["", f"## {file.stem}", "", about, "", "| Name | Meaning |", "| --- | --- |", *rows] if rows else []
    )


def kit_sections() -> list[str]:
    return [line for file in sorted((PACKAGE / "kit").glob("[!_]*.py")) for line in _section(file)]
