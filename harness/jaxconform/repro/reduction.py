"""Cutting a program down, one edit at a time, while it fails in the same way."""

import ast
import itertools
import warnings
from collections.abc import Callable

from jaxconform.repro.edits import PASSES, applied, unbound, without_unused


def _text(tree: ast.Module) -> str:
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


class Reducer:
    def __init__(self, text: str, still_fails: Callable[[str], bool], has_time: Callable[[], bool]) -> None:
        self._tree = ast.parse(text)
        self._still_fails = still_fails
        self._has_time = has_time
        self._tried = {_text(self._tree)}
        self._unbound = unbound(self._tree)
        self._tidy = True
        """What an edit leaves unused goes with it, unless the failure needs such a thing's side effects."""

    def _is_plausible(self, text: str) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(text, "candidate", "exec")
        except SyntaxError:
            return False
        return unbound(ast.parse(text)) <= self._unbound

    def _accepts(self, tree: ast.Module) -> bool:
        text = _text(applied(tree, without_unused) if self._tidy else tree)
        if text in self._tried or not self._is_plausible(text):
            return False
        self._tried.add(text)
        if accepted := self._still_fails(text):
            self._tree = ast.parse(text)
        return accepted

    def run(self) -> str:
        """The smallest that was found before time ran out."""
        if _text(applied(self._tree, without_unused)) not in self._tried:
            self._tidy = self._accepts(self._tree)
        progress = True
        while progress and self._has_time():
            progress = False
            for edits in PASSES:
                failed = 0
                while self._has_time() and (
                    edit := next(itertools.islice(edits(self._tree), failed, None), None)
                ):
                    if self._accepts(applied(self._tree, edit)):
                        progress = True
                    else:
                        failed += 1
        return _text(self._tree)
