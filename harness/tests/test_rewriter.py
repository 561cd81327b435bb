"""The script rewriter on its own: folding, inlining, linking, and agreement with laws that fail."""

import textwrap

import pytest

from jaxconform.child.subcases import tracked
from jaxconform.declare.catalog import load_file
from jaxconform.execute.subcases import attempt_all
from jaxconform.model import Attempt, Backend, Status
from jaxconform.repro.folding import Folder
from jaxconform.repro.inlining import inline_helpers
from jaxconform.repro.linker import Import, Linker, import_lines
from jaxconform.repro.script import Style, emit, own_lines

CPU = Backend("cpu", "cpu", 8)
HEAD = """\
import contextlib
import math
import os.path
from collections import Counter as Tally

from jaxconform import invariant, law
from jaxconform.kit.control import control
from jaxconform.kit.subcases import subcase, subcases

RULE = invariant("A test of the rewriter.")
"""


def load(tmp_path, text):
    file = tmp_path / "laws.py"
    file.write_text(HEAD + textwrap.dedent(text))
    [law] = load_file(file).values()
    return law


def script_of(law, **params):
    return emit(law.case(params, CPU), Style())


@pytest.mark.parametrize(
    "before, after",
    [
        ("if n == 1:\n    f()\nelse:\n    g()\n", "g()\n"),
        ("if n == 1:\n    f()\nelif n == 2:\n    g()\nelse:\n    h()\n", "g()\n"),
        ("if x:\n    f()\nelif n == 2:\n    g()\n", "if x:\n    f()\nelse:\n    g()\n"),
        ("for x in y:\n    if n == 1:\n        f()\n", "for x in y:\n    pass\n"),
        ("y = 2 * (a + b if n else c)\n", "y = 2 * (a + b)\n"),
        ("if n and x:\n    f()\n", "if x:\n    f()\n"),
        ("y = {1: f, 2: g}[n](x)\n", "y = g(x)\n"),
        ("y = getattr(x, name)\n", "y = x.real\n"),
        ("y = (lambda a: a * 2)(b + c)\n", "y = (b + c) * 2\n"),
        ("with control('it sees'):\n    f()  # Kept.\n", "# Control: it sees.\nf()  # Kept.\n"),
        ("def main():\n    if n:\n        return 1\n    g()\n", "def main():\n    return 1\n"),
    ],
)
def test_folding_settles_what_the_parameters_decide(before, after):
    assert Folder(Linker([]), {"n": 2, "name": "real"}).fold(before) == after


@pytest.mark.parametrize(
    "text",
    [
        "if x == 1:\n    f()\n",
        "n = g()\nif n == 1:\n    f()\n",
        "y = {1: f}[n]\n",
        "y = (lambda a: a + a)(g())\n",
        "y = (lambda a: 0)(g())\n",
        "table = {2: f}\ntable[2] = g\ntable[n]()\n",
    ],
)
def test_folding_leaves_what_they_do_not(text):
    assert Folder(Linker([]), {"n": 2}).fold(text) == text


@pytest.mark.parametrize(
    "before, after",
    [
        ("def h(a):\n    return a + 1\ny = 2 * h(x)\n", "y = 2 * (x + 1)\n"),
        ("def h(a, b=3):\n    return a - b\ny = h(a=x)\n", "y = x - 3\n"),
        ("def h(a):\n    assert a, 'no'\nh(x)\n", "assert x, 'no'\n"),
        ("def h(a):\n    return a + 1\ny = h(x) + h(z)\n", "h = lambda a: a + 1\ny = h(x) + h(z)\n"),
        ("def h(a):\n    return a + a\ny = h(g())\n", "h = lambda a: a + a\ny = h(g())\n"),
        ("def h():\n    return k\ny = lambda k: h()\n", "h = lambda: k\ny = lambda k: h()\n"),
        ("def h(a):\n    return a\ny = jit(h)\n", "def h(a):\n    return a\ny = jit(h)\n"),
    ],
)
def test_a_helper_is_inlined_only_where_that_evaluates_the_same(before, after):
    assert inline_helpers(before, {"h"}) == after


def test_imports_are_merged_and_the_standard_library_comes_first():
    imports = {
        "np": [Import("numpy", alias="np")],
        "os": [Import("os")],
        "Mesh": [Import("jax.sharding", "Mesh")],
        "P": [Import("jax.sharding", "PartitionSpec", "P")],
    }
    others = ["import numpy as np", "from jax.sharding import Mesh, PartitionSpec as P"]
    assert import_lines(imports) == (["import os"], others)


LINKED = """
    SCALE = 10
    STEPS = {"root": lambda x: math.isqrt(x), "count": lambda x: Tally(str(x))["0"]}

    def scaled(x: int) -> int:
        "A docstring."
        result = x * SCALE
        return result

    def unused():
        return os.path.sep

    @law(RULE, step=list(STEPS), size=[10, 40])
    def test_rule(step, size):
        "The result is zero."
        SCALE = 3
        got = STEPS[step](scaled(size)) + SCALE
        assert got == 0, f"{step} gave {got}"
"""


def test_linking_copies_what_is_used_and_renames_what_clashes(tmp_path):
    script = script_of(load(tmp_path, LINKED), step="count", size=10)
    assert "SCALE_ = 10\n" in script and "SCALE = 3\n" in script
    assert "def scaled(x):\n    result = x * SCALE_\n" in script
    assert "from collections import Counter as Tally\n" in script
    assert [word for word in ("unused", "math", "docstring", "STEPS", "jaxconform") if word in script] == []


def test_a_longer_helper_does_not_count_against_the_budget(tmp_path):
    (tmp_path / "longer").mkdir()
    longer = LINKED.replace("        return result", "        result += 0\n" * 60 + "        return result")
    laws = load(tmp_path, LINKED), load(tmp_path / "longer", longer)
    short, long = (own_lines(law.case({"step": "root", "size": 10}, CPU)) for law in laws)
    assert short == long < 10


BRANCHING = """
    @law(RULE, way=["plain", "early", "closure"], size=[1, 2])
    def test_rule(way, size):
        "Nothing is seen."
        seen = []
        def see(x):
            seen.append(x * size)
        with control("the list is empty"):
            assert not seen, "it is not"
        if way == "early":
            assert size > 1, "too small"
            raise ValueError(size)
        for x in range(3):
            see(x) if way == "closure" else seen.append(-x)
        assert not seen, f"saw {seen}"
"""
SPLIT = """
    TABLE = {"double": lambda x: 2 * x, "square": lambda x: x * x}

    @law(RULE, size=[3])
    def test_rule(size):
        "Every part fails with its own message."
        for name in subcases(TABLE):
            assert False, f"{name} by key gave {TABLE[name](size)}"
        for name, step in subcases(TABLE.items()):
            with subcase("first"):
                assert False, f"{name} first gave {step(size)}"
            with subcase("second"), contextlib.suppress(KeyError):
                assert False, f"{name} second gave {step(size + 1)}"
        for a, b in subcases(
            [(1, [2]), (3, [4])],
            name=lambda pair: pair[0],
        ):
            if a == 1:
                continue
            assert False, f"a pair gave {a} and {b}"
        for step in subcases(reversed(TABLE.values())):
            assert False, f"a value gave {step(size)}"
        for key, value in subcases({"x": [size], "y": None}.items()):
            assert False, f"{key} holds {value}"
        assert False, "the end"
"""


def ending(function):
    try:
        function()
    except Exception as error:
        return Attempt(Status.BROKE, f"{type(error).__name__}: {error}".partition("\n")[0])
    return Attempt(Status.HELD)


def failures_of(law, case):
    def run_once(after, note):
        with tracked(after, note):
            return ending(lambda: law.run(case))

    return attempt_all(run_once).failures


@pytest.mark.parametrize(
    "text, count", [(LINKED, 4), (BRANCHING, 6), (SPLIT, 12)], ids=["linked", "if", "split"]
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_script_fails_with_the_very_message_of_its_law(tmp_path, monkeypatch, text, count, wrapped):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")  # A script sets it.
    law = load(tmp_path, text)
    cases = [law.case(params, CPU) for params in law.sample(None, 0).points]
    failures = [(case, failure) for case in cases for failure in failures_of(law, case)]
    assert len(failures) == count
    for case, failure in failures:
        script = emit(case, Style(wrapped=wrapped, subcase=failure.subcase))
        assert ending(lambda script=script: exec(script, {})).message == failure.message, script
        assert "subcase" not in script


def test_a_whole_script_keeps_every_subcase_and_no_trace_of_the_kit(tmp_path):
    script = script_of(load(tmp_path, SPLIT), size=3)
    assert script.count("assert False") == 7
    assert "subcase" not in script and "jaxconform" not in script
