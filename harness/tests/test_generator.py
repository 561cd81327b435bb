"""The grammar, the stored programs and the reducer. None of this runs JAX."""

import ast
import dataclasses
import functools

import numpy as np
import pytest

from jaxconform.generate import features, reduce
from jaxconform.generate.arrays import Argument
from jaxconform.generate.evaluate import evaluate
from jaxconform.generate.grammar import Machine, draw
from jaxconform.generate.operation import OPERATIONS
from jaxconform.generate.operations.collectives import AllReduce
from jaxconform.generate.operations.derivatives import Grad
from jaxconform.generate.operations.mappers import ShardMap
from jaxconform.generate.operations.movement import Rev, Slice, Transpose
from jaxconform.generate.operations.pointwise import Arithmetic
from jaxconform.generate.outlines import FAMILIES
from jaxconform.generate.program import Program, Step
from jaxconform.generate.routes import ROUTES
from jaxconform.generate.script import write_script
from jaxconform.generate.stored import read_stored, to_text
from jaxconform.generate.values import Invalid, Mesh, Spec
from jaxconform.ledger.files import load_ledger
from jaxconform.locations import GENERATED, GENERATED_LAW
from jaxconform.model import Backend

NEWEST = Machine(8, lambda name: True)
CPU = Backend("cpu", "cpu", 8)


@functools.cache
def drawn():
    return [draw(f"test/{number}", family, NEWEST) for family in FAMILIES for number in range(250)]


def on_two_devices(*steps, shape=(4,)):
    spec = Spec(("a", *[""] * (len(shape) - 1)))
    return Program(Mesh((2,)), Argument(shape, "float32"), steps, placed=spec)


def test_a_seed_gives_one_program():
    assert draw("test/3", "sharded", NEWEST).program == drawn()[3].program
    assert len({trace.program.id for trace in drawn()}) > 0.99 * len(drawn())


def test_a_drawn_program_survives_storage_and_is_python():
    for trace in drawn():
        assert Program.from_json(trace.program.to_json()) == trace.program
        ast.parse(write_script(trace, NEWEST.has, CPU).text)


def test_programs_fit_a_machine_with_one_device():
    for family in FAMILIES:
        traces = (draw(f"test/{number}", family, Machine(1, NEWEST.has)) for number in range(20))
        assert {trace.program.devices for trace in traces} == {1}


def test_the_stored_programs_have_every_operation_and_route():
    facts = {fact for each in read_stored(GENERATED) for fact in features.facts_of(evaluate(each.program))}
    assert {name for name in OPERATIONS if (name, "anywhere") not in facts} == set()
    assert {name for name in ROUTES if ("route", name) not in facts} == set()
    assert {name for name, _ in facts} <= set(features.names())


def test_the_stored_file_is_as_it_would_be_written():
    stored = read_stored(GENERATED)
    assert to_text(stored) == GENERATED.read_text()
    assert len({each.name for each in stored}) == len(stored)


def test_the_ledger_describes_each_program_that_shows_a_bug():
    clauses = load_ledger().clauses(GENERATED_LAW)
    for each in read_stored(GENERATED):
        if each.shows:
            facts, bug = features.features(evaluate(each.program, sketch=True)), each.name.split(".")[0]
            assert any(clause.bug == bug and clause.covers({}, facts) for clause in clauses), each.name


def test_a_damaged_line_is_named(tmp_path):
    file = tmp_path / "programs.jsonl"
    file.write_text(GENERATED.read_text().splitlines()[0] + '\n\n{"name": "x", "program": {"is": "rve"}}\n')
    with pytest.raises(ValueError, match="line 3 .*no operation 'rve'"):
        read_stored(file)


def test_an_id_outlives_new_fields():
    program = on_two_devices(Step(Rev((0,))))
    assert "x64" not in program.to_json()
    assert dataclasses.replace(program, x64=True).id != program.id


@pytest.mark.parametrize(
    "steps, want",
    [
        ([Step(Rev((0,)))], [4, 3, 2, 1]),
        ([Step(Grad("sum"), body=(Step(Arithmetic("square")),))], [2, 4, 6, 8]),
        ([Step(ShardMap("a", Spec(("a",)), (0,), True, False), body=(Step(Rev((0,))),))], [2, 1, 4, 3]),
        (
            [Step(ShardMap("a", Spec(("a",)), (0,), False, False), body=(Step(AllReduce("a", (), "sum")),))],
            [4, 6],
        ),
    ],
)
def test_the_model_agrees_with_arithmetic_by_hand(steps, want):
    np.testing.assert_array_equal(evaluate(on_two_devices(*steps)).result.data, want)


def test_the_model_refuses_a_collective_outside_a_map():
    with pytest.raises(Invalid):
        evaluate(on_two_devices(Step(AllReduce("a", (), "sum"))))


def test_the_reducer_keeps_only_what_the_failure_needs():
    def fails(trace):
        strided = ("slice_has", "strided") in features.facts_of(trace)
        return strided and trace.program.devices > 1

    body = (Step(Rev((0,))), Step(Slice((1, 2), (0, 1), (2, 3))), Step(Arithmetic("double")))
    program = on_two_devices(Step(Transpose((1, 0))), Step(Grad("sum"), body=body), shape=(8, 6))
    program = dataclasses.replace(program, mesh=Mesh((4, 2), shift=1), route="export", x64=True)

    small = reduce.reduce(evaluate(program), reduce.DETAIL, fails, lambda: True)
    assert [each.step.operation.name for each in small] == ["slice"]
    assert (small.program.route, small.program.x64, small.program.mesh) == ("jit", False, Mesh((2,)))
    assert len(small.program.input.shape) == 1


def test_the_reducer_stops_when_it_is_told_to():
    trace = evaluate(on_two_devices(Step(Rev((0,))), Step(Arithmetic("double"))))
    assert reduce.reduce(trace, reduce.DETAIL, lambda _: True, lambda: False) is trace
