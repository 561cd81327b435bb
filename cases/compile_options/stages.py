"""What the stages say about a program, and what is settled at each stage."""

import jax
import numpy as np
from jax import export
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import STRICT, compiler_requests
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.programs import PROGRAMS, ROW

STAGES = stated("https://github.com/jax-ml/jax/blob/main/jax/_src/stages.py")
LATE_DEVICES = stated(
    "https://github.com/jax-ml/jax/commit/27a19b5ce61fd586479c2836f0eb62f41fba8396",
    "https://github.com/jax-ml/jax/commit/7a5431c57997a5450baed8f7b5012e051abd945d",
)
ASSIGNABLE = has.api("jax.stages.Lowered.compile(device_assignment)")
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)


def types(tree):
    return jax.tree.map(lambda leaf: f"{leaf.dtype}{leaf.shape}", tree)


def lowered_without_devices(count):
    sharding = NamedSharding(auto_mesh([count], ["i"]).abstract_mesh, P("i"))
    traced = jax.jit(lambda x: x * 1).trace(jax.ShapeDtypeStruct((4,), np.float32, sharding=sharding))
    return traced.lower(lowering_platforms=(export.default_export_platform(),))


@law(STAGES, program=["plain", "unused", "keywords", "pytree", "forwarded", "constant", "key"])
def test_stages_describe_every_argument_and_result(program):
    """Each stage gives the structure and types of all the arguments, used or not, and of the results."""
    jitted, args, kwargs = PROGRAMS[program]()
    with control("the program compiles"):
        traced = jitted.trace(*args, **kwargs)
        stages = [traced, traced.lower(), traced.lower().compile()]
        result = jitted(*args, **kwargs)

    for stage in stages:
        name = type(stage).__name__
        assert stage.in_tree == jax.tree.structure((args, kwargs)), f"{name}.in_tree is {stage.in_tree}"
        assert types(stage.in_avals) == types((args, kwargs)), f"{name}.in_avals is {stage.in_avals}"
        if hasattr(stage, "out_info"):
            assert types(stage.out_info) == types(result), f"{name}.out_info is {stage.out_info}"


@law(STAGES, devices=[1, 2], unused=[None, 0, 1, 2], full=["unused"])
def test_a_compiled_function_reports_the_sharding_of_each_argument(devices, unused):
    """`input_shardings` and `output_shardings` line up with the arguments and results, unused ones aside."""
    mesh = auto_mesh([devices], ["i"], shift=1)
    args = [jax.device_put(SQUARE, NamedSharding(mesh, spec)) for spec in (P("i"), P(), P(None, "i"))]
    with control("the program compiles"):
        compiled = (
            jax.jit(lambda *xs: [x * 1 for n, x in enumerate(xs) if n != unused]).lower(*args).compile()
        )

    reported, _ = compiled.input_shardings

    assert len(reported) == len(args), f"{len(reported)} shardings for {len(args)} arguments"
    for n, (sharding, x) in enumerate(zip(reported, args)):
        assert n == unused or sharding.is_equivalent_to(x.sharding, 2), (
            f"argument {n} is said to be {sharding}"
        )
    for sharding, y in zip(compiled.output_shardings, compiled(*args), strict=True):
        assert sharding == y.sharding, f"a result on {y.sharding} is said to be {sharding}"


@law(STAGES, needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")], unused=[None, 0, 1, 2])
def test_a_compiled_function_reports_the_layout_of_each_argument(unused):
    """`input_formats` and `output_formats` line up with the arguments and results, unused ones aside."""
    args, used = [np.ones((2,) * rank, "f4") for rank in (1, 2, 3)], [n for n in range(3) if n != unused]
    with control("the program compiles"):
        compiled = jax.jit(lambda *xs: [xs[n] * 1 for n in used]).lower(*args).compile()
    rank = lambda format: format.layout and len(format.layout.major_to_minor)

    got = [rank(compiled.input_formats[0][n]) for n in used], list(map(rank, compiled.output_formats))

    assert got == ([n + 1 for n in used],) * 2, f"the layouts of {used} have the ranks {got}"


@law(LATE_DEVICES, needs=[ASSIGNABLE, has.devices(lambda count: count)], count=[1, 2], options=[False, True])
def test_each_compilation_uses_the_devices_that_it_is_given(count, options):
    """A program that was lowered without devices runs on those given to each `compile`, in their order."""
    with control("the program lowers without devices"):
        lowered = lowered_without_devices(count)

    for devices in (jax.devices()[:count], jax.devices()[::-1][:count], jax.devices()[:count][::-1]):
        result = lowered.compile(STRICT if options else None, device_assignment=tuple(devices))(ROW)
        shards = sorted(result.addressable_shards, key=lambda shard: shard.index[0].start or 0)
        assert [shard.device for shard in shards] == devices, f"it ran on {shards}, not on {devices}"
        np.testing.assert_array_equal(result, ROW, "wrong values")


@law(LATE_DEVICES, needs=[ASSIGNABLE], given=["jit", "compile", "both"])
def test_options_hold_when_devices_are_given_late(given):
    """The options of `jit` and of `compile` both reach the compiler, beside a device assignment."""
    early = STRICT if given != "compile" else {}
    late = {"xla_embed_ir_in_executable": True} if given != "jit" else {}
    lowered = jax.jit(lambda x: x * 1, compiler_options=early or None).lower(ROW)
    with control("the compilation is seen"), compiler_requests() as seen:
        lowered.compile(late or None, device_assignment=(jax.devices()[0],))
        [request] = seen

    assert dict(request.env_option_overrides) == early | late, f"it got {request.env_option_overrides}"


@law(LATE_DEVICES, needs=[ASSIGNABLE], devices=[2])
def test_a_lowering_does_not_remember_its_devices(devices):
    """Compiling without devices is refused alike before and after a compilation that was given some."""
    lowered = lowered_without_devices(devices)
    with control("devices are needed"):
        assert error_of(lowered.compile), "they are not"
        lowered.compile(device_assignment=tuple(jax.devices()[:devices]))

    assert error_of(lowered.compile), "the devices of an earlier compilation were used"


@law(LATE_DEVICES, needs=[ASSIGNABLE], devices=[2], warm=[False, True])
def test_devices_that_contradict_the_lowering_are_refused(devices, warm):
    """`compile` refuses other devices, or another order, than those of the arguments' shardings."""
    own = tuple(jax.devices()[:devices])
    lowered = jax.jit(lambda x: x * 1).lower(
        jax.device_put(ROW, NamedSharding(auto_mesh([devices], ["i"]), P("i")))
    )
    with control("its own devices are accepted"):
        lowered.compile(device_assignment=own)
        if warm:
            lowered.compile()

    for other in (own[::-1], own[:1]):
        error = error_of(lowered.compile, device_assignment=other)
        assert isinstance(error, ValueError), f"the devices {other} gave {error!r}"


@law(STAGES, order=[("cpu", "cuda"), ("cuda", "cpu"), ("rocm", "cuda")])
def test_each_lowering_is_for_the_platform_that_it_names(order):
    """Lowering one trace for several platforms in turn picks each platform's own branch."""
    marks = {"cpu": 1111, "cuda": 2222, "rocm": 3333}
    branches = {name: lambda x, mark=mark: x + mark for name, mark in marks.items()}
    with control("the program traces"):
        traced = jax.jit(lambda x: jax.lax.platform_dependent(x, **branches)).trace(np.int32(0))

    texts = [traced.lower(lowering_platforms=(name,)).as_text() for name in order * 2]

    assert texts[:2] == texts[2:], "the same platform was lowered in two ways"
    assert texts[0] != texts[1], "two platforms got the same lowering"
    assert all(str(marks[name]) in text for name, text in zip(order, texts)), "a platform lacks its branch"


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
    with control("the program lowers"):
        lowered = jax.jit(program).lower(np.float32(1))
        compiled = lowered.compile() if flipped == "call" else None

    jax.config.update("jax_enable_x64", not traced)
    compiled = compiled or lowered.compile()

    for _ in range(2):
        np.testing.assert_array_equal(compiled(np.float32(1)), (constant + 1).astype(np.float32))


@law(
    invariant("A Compiled has the effects of its jit"),
    needs=[has.api("jax.new_ref")],
    ref=["argument", "closed_over"],
)
def test_a_compiled_function_updates_its_refs_on_every_call(ref):
    """Each call of a `Compiled` reads and writes the present value of a mutable array."""
    total = jax.new_ref(jax.numpy.zeros(4, np.float32))
    refs = [total] if ref == "argument" else []

    def add(unused, x, into=total):
        into[...] += x
        return into[...] * 2

    with control("the program compiles"):
        compiled = jax.jit(add).lower(ROW[:1], ROW, *refs).compile()

    for n in (1, 2, 3):
        np.testing.assert_array_equal(compiled(ROW[:1], ROW, *refs), 2 * n * ROW, "wrong result")
        np.testing.assert_array_equal(total[...], n * ROW, "wrong value in the ref")


@law(
    invariant("An executable reads its arguments in one layout"),
    needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")],
    warm=[False, True],
)
def test_a_compiled_function_refuses_another_layout(warm):
    """A `Compiled` reports the layout that it was asked for, and refuses a committed array with another."""
    from jax.experimental.layout import Format, Layout

    rows = jax.device_put(SQUARE, jax.devices()[0])
    with control("an array can have another layout"):
        columns = jax.device_put(rows, Format(Layout((1, 0)), rows.sharding))
        assert columns.format.layout != rows.format.layout, "it cannot"
    jitted = jax.jit(lambda a, x: x + 1, in_shardings=(None, columns.format))
    compiled = jitted.lower(ROW, jax.ShapeDtypeStruct(SQUARE.shape, SQUARE.dtype)).compile()

    assert compiled.input_formats[0][1].layout.major_to_minor == (1, 0), "another layout is reported"
    for given in (columns, columns, SQUARE) * warm:
        np.testing.assert_array_equal(compiled(ROW, given), SQUARE + 1, "wrong values")
    assert isinstance(error_of(compiled, ROW, rows), ValueError), "another layout was accepted"
    usual = jax.jit(lambda x: x * 1).lower(rows).compile()
    assert isinstance(error_of(usual, columns), ValueError), "another layout than the default was accepted"


@law(
    STAGES,
    needs=[has.option("jax_use_simplified_jaxpr_constants")],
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

    for _ in range(2):
        np.testing.assert_array_equal(compiled(SQUARE, ROW), 2 * ROW + 4092, "wrong values")
    assert isinstance(error_of(compiled, SQUARE, SQUARE), TypeError), "another shape was accepted"
    assert types(compiled.in_avals) == types(((SQUARE, ROW), {})), f"in_avals is {compiled.in_avals}"
    reported = compiled.input_shardings[0]
    assert reported == (None, split.sharding), f"the arguments are said to have {reported}"
