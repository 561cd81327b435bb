"""What the stages say about a program, and what is settled at each stage."""

import functools
import inspect
import re

import jax
import numpy as np
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.programs import PROGRAMS, ROW
from jaxconform.kit.subcases import subcase, subcases

STAGES = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/jax/_src/stages.py"
)
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)


def types(tree):
    return jax.tree.map(lambda leaf: f"{leaf.dtype}{leaf.shape}", tree)


@law(STAGES, program=["plain", "unused", "keywords", "pytree", "forwarded", "constant", "key"])
def test_stages_describe_every_argument_and_result(program):
    """Each stage gives the structure and types of all the arguments, used or not, and of the results."""
    jitted, args, kwargs = PROGRAMS[program]()
    traced = jitted.trace(*args, **kwargs)
    stages = [traced, traced.lower(), traced.lower().compile()]
    result = jitted(*args, **kwargs)

    for stage in subcases(stages, name=lambda stage: type(stage).__name__):
        name = type(stage).__name__
        with subcase("in_tree"):
            assert stage.in_tree == jax.tree.structure((args, kwargs)), f"{name}.in_tree is {stage.in_tree}"
        with subcase("in_avals"):
            assert types(stage.in_avals) == types((args, kwargs)), f"{name}.in_avals is {stage.in_avals}"
        if hasattr(stage, "out_info"):
            with subcase("out_info"):
                assert types(stage.out_info) == types(result), f"{name}.out_info is {stage.out_info}"


@law(STAGES, devices=[1, 2], unused=[None, 0, 1, 2], full=["unused"])
def test_a_compiled_function_reports_the_sharding_of_each_argument(devices, unused):
    """`input_shardings` and `output_shardings` line up with the arguments and results, unused ones aside."""
    mesh = auto_mesh([devices], ["i"], shift=1)
    args = [jax.device_put(SQUARE, NamedSharding(mesh, spec)) for spec in (P("i"), P(), P(None, "i"))]
    compiled = jax.jit(lambda *xs: [x * 1 for n, x in enumerate(xs) if n != unused]).lower(*args).compile()

    reported, _ = compiled.input_shardings

    with subcase("count"):
        assert len(reported) == len(args), f"{len(reported)} shardings for {len(args)} arguments"
    with subcase("arguments"):
        for n, (sharding, x) in enumerate(zip(reported, args)):
            assert n == unused or sharding.is_equivalent_to(x.sharding, 2), (
                f"argument {n} is said to be {sharding}"
            )
    with subcase("results"):
        for sharding, y in zip(compiled.output_shardings, compiled(*args), strict=True):
            assert sharding == y.sharding, f"a result on {y.sharding} is said to be {sharding}"


@law(STAGES, needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")], unused=[None, 0, 1, 2])
def test_a_compiled_function_reports_the_layout_of_each_argument(unused):
    """`input_formats` and `output_formats` line up with the arguments and results, unused ones aside."""
    args = [np.ones((2,) * rank, "f4") for rank in (1, 2, 3)]
    used = [n for n in range(3) if n != unused]
    compiled = jax.jit(lambda *xs: [xs[n] * 1 for n in used]).lower(*args).compile()
    rank = lambda format: format.layout and len(format.layout.major_to_minor)

    want = [n + 1 for n in used]
    with subcase("arguments"):
        got = [rank(compiled.input_formats[0][n]) for n in used]
        assert got == want, f"the layouts of {used} have the ranks {got}"
    with subcase("results"):
        got = [rank(each) for each in compiled.output_formats]
        assert got == want, f"the layouts of the results have the ranks {got}"


@law(
    invariant("An earlier lowering must not change a later one."),
    order=[("cpu", "cuda"), ("cuda", "cpu"), ("rocm", "cuda")],
)
def test_each_lowering_is_for_the_platform_that_it_names(order):
    """Lowering one trace for several platforms in turn picks each platform's own branch."""
    marks = {"cpu": 1111, "cuda": 2222, "rocm": 3333}
    branches = {name: lambda x, mark=mark: x + mark for name, mark in marks.items()}
    traced = jax.jit(lambda x: jax.lax.platform_dependent(x, **branches)).trace(np.int32(0))

    texts = [traced.lower(lowering_platforms=(name,)).as_text() for name in order * 2]

    with subcase("repeatable"):
        assert texts[:2] == texts[2:], "the same platform was lowered in two ways"
    with subcase("distinct"):
        assert texts[0] != texts[1], "two platforms got the same lowering"
    with subcase("branch"):
        assert all(str(marks[name]) in text for name, text in zip(order, texts)), (
            "a platform lacks its branch"
        )


@law(
    invariant("A program's types are settled when it is traced"),
    config=lambda traced: {"jax_enable_x64": traced},
    traced=[True, False],
    flipped=["compile", "call"],
)
def test_a_lowered_program_ignores_a_later_change_of_x64(traced, flipped):
    """A program with a 64-bit constant gives the same result if `jax_enable_x64` changes after lowering."""
    constant = np.arange(100, 200, dtype=np.int64) + (2**40 if traced else 0)
    program = lambda x: (x.astype(int) + constant).astype(np.float32)
    lowered = jax.jit(program).lower(np.float32(1))
    compiled = lowered.compile() if flipped == "call" else None

    jax.config.update("jax_enable_x64", not traced)
    compiled = compiled or lowered.compile()

    for _ in range(2):
        np.testing.assert_array_equal(compiled(np.float32(1)), (constant + 1).astype(np.float32))


@law(
    STAGES,
    needs=[has.option("jax_use_simplified_jaxpr_constants"), has.spare_devices()],
    env={"JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS": "1"},
    slow=True,
)
def test_constants_that_become_arguments_stay_hidden():
    """A closed-over array that is passed to the executable is no argument of the `Compiled`."""
    mesh = auto_mesh([min(2, jax.device_count())], ["i"])
    table = jax.device_put(np.arange(4096, dtype=np.float32), NamedSharding(mesh, P()))
    with control("the array can be an ordinary argument"):
        jax.jit(lambda t, x: x + t[-4:]).lower(table, ROW)

    split = jax.device_put(ROW, NamedSharding(mesh, P("i")))
    compiled = jax.jit(lambda a, x: x + table[-4:]).lower(SQUARE, split).compile()

    with subcase("values"):
        for _ in range(2):
            np.testing.assert_array_equal(compiled(SQUARE, ROW), 2 * ROW + 4092, "wrong values")
    with subcase("checks"):
        assert isinstance(error_of(compiled, SQUARE, SQUARE), TypeError), "another shape was accepted"
    with subcase("in_avals"):
        assert types(compiled.in_avals) == types(((SQUARE, ROW), {})), f"in_avals is {compiled.in_avals}"
    with subcase("input_shardings"):
        reported = compiled.input_shardings[0]
        assert reported == (None, split.sharding), f"the arguments are said to have {reported}"


@law(
    stated("https://github.com/jax-ml/jax/commit/6fe7b1713a5c6b2de3c7ab2fe04bc36beeb8f8f9"),
    given=["numpy", "uncommitted", "struct"],
)
def test_a_program_for_one_device_reports_that_device(given):
    """Compiled for arguments with no sharding, a program reports the sharding that its results have."""
    x = {"numpy": ROW, "uncommitted": jax.device_put(ROW), "struct": jax.ShapeDtypeStruct((4,), "f4")}[given]
    compiled = jax.jit(lambda x: -x).lower(x).compile()
    got = [*compiled.input_shardings[0], compiled.output_shardings]
    assert got == [SingleDeviceSharding(jax.devices()[0])] * 2, f"it reports {got}"


# Each lowers a function of `a`, `b` and `c`, whose lengths are 1, 2 and 3.
CALLS = {
    "positional": lambda f, a, b, c: jax.jit(f).lower(a, b, c),
    "keywords_out_of_order": lambda f, a, b, c: jax.jit(f).lower(c=c, a=a, b=b),
    "mixed": lambda f, a, b, c: jax.jit(f).lower(a, c=c, b=b),
    "after_a_static_one": lambda f, a, b, c: jax.jit(lambda n, a, b, c: f(a, b, c), static_argnums=0).lower(
        7, a, c=c, b=b
    ),
    "keyword_only": lambda f, a, b, c: jax.jit(lambda *, c, b, a: f(a, b, c)).lower(b=b, c=c, a=a),
    "after_an_unused_one": lambda f, a, b, c: jax.jit(lambda n, a, b, c: f(a, b, c)).lower(7, a, b, c),
}


@law(
    invariant("A name that belongs to another argument misleads every reader of a dump or an error."),
    call=CALLS,
    full=["call"],
)
def test_a_lowered_program_gives_each_argument_its_own_name(call):
    """However arguments are passed, each one's name stands beside its own type."""
    lowered = CALLS[call](lambda a, b, c: (a * 2, b * 2, c * 2), *(np.ones(n, "float32") for n in (1, 2, 3)))

    text = lowered.compiler_ir().operation.get_asm(enable_debug_info=True)
    names = dict(re.findall(r'%arg\d+: tensor<(\d)xf32> (?:{[^}]*} )?loc\("(\w+)"\)', text))
    with control("arguments have names"):
        assert names, text
    assert names == {"1": "a", "2": "b", "3": "c"}, f"by length, the arguments are named {names}"


WRAPPERS = {
    "jit": lambda f: jax.jit(f),
    "pmap": lambda f: jax.pmap(f),
    "vmap": lambda f: jax.vmap(f),
    "checkpoint": lambda f: jax.checkpoint(f),
    "custom_jvp": lambda f: jax.custom_jvp(f),
    "custom_vjp": lambda f: jax.custom_vjp(f),
    "shard_map": lambda f: shard_map(f, auto_mesh([1], "x"), P(), P()),
}


@law(invariant("An outer jit finds static_argnames and donate_argnames in the signature."), wrapper=WRAPPERS)
def test_a_wrapped_function_keeps_its_name_and_signature(wrapper):
    """A transformation shows the name and the parameters of the function that it wraps."""

    def step(weights, batch):
        return weights + batch

    wrapped = WRAPPERS[wrapper](step)

    with subcase("name"):
        assert wrapped.__name__ == "step", f"it is named {wrapped.__name__}"
    with subcase("signature"):
        assert inspect.signature(wrapped) == inspect.signature(step), f"it takes {inspect.signature(wrapped)}"


@law(invariant("A stage of a function is a stage of that function, and not of one that it calls"), slow=True)
def test_a_wrapper_of_a_jit_does_not_inherit_its_stages():
    """A function made with `functools.wraps` has no stages, or has its own."""
    inner = jax.jit(lambda x: x)
    negated = functools.wraps(inner)(lambda x: -inner(x))

    for stage in subcases(["lower", "trace"]):
        if hasattr(negated, stage):
            staged = getattr(negated, stage)(1.0)
            got = (staged.lower() if stage == "trace" else staged).compile()(1.0)
            assert got == -1, "it stages the inner function alone"
