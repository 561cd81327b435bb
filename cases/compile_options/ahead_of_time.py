"""A `Compiled` does what its jit does, for the arguments that it was compiled for and no others."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import STRICT
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.programs import PROGRAMS, ROW, described
from jaxconform.kit.subcases import subcase, subcases

AOT = stated("https://docs.jax.dev/en/latest/aot.html")
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)

WRONG_TYPES = {
    "shape": lambda x: x[:2],
    "same_size": lambda x: x.reshape(2, 8),
    "rank": lambda x: x[None],
    "dtype": lambda x: x.astype(np.float16),
    "same_width": lambda x: x.astype(np.int32),
    "tree": lambda x: [x],
    "none": lambda x: None,
}

# The devices, the spec and the memory kind that a program is compiled for, and those that it is then given.
WRONG_PLACES = {
    "device": (([0], P(), None), ([1], P(), None)),
    "more_devices": (([0], P(), None), ([0, 1], P(), None)),
    "fewer_devices": (([0, 1], P(), None), ([0], P(), None)),
    "other_devices": (([0, 1], P("i"), None), ([2, 3], P("i"), None)),
    "device_order": (([0, 1], P("i"), None), ([1, 0], P("i"), None)),
    "dimension": (([0, 1], P("i"), None), ([0, 1], P(None, "i"), None)),
    "replicated": (([0, 1], P("i"), None), ([0, 1], P(), None)),
    "sharded": (([0, 1], P(), None), ([0, 1], P("i"), None)),
    "memory_kind": (([0], P(), None), ([0], P(), "pinned_host")),
}

TRANSFORMATIONS = {
    "jit": lambda f: jax.jit(f)(ROW),
    "vmap": lambda f: jax.vmap(f)(ROW[None]),
    "jvp": lambda f: jax.jvp(f, (ROW,), (ROW,)),
    "grad": lambda f: jax.vjp(f, ROW),
}


def placed(ids, spec, kind):
    mesh = jax.sharding.Mesh(np.array(jax.devices())[ids], ("i",))
    return jax.device_put(SQUARE, NamedSharding(mesh, spec, memory_kind=kind))


@law(AOT, full=["program"], program=list(PROGRAMS), options=[False, True])
def test_a_compiled_function_agrees_with_its_jit(program, options):
    """Each call of a `Compiled` gives the structure, types and values that the jit gives."""
    jitted, args, kwargs = PROGRAMS[program]()
    with control("the jit runs"):
        want = jitted(*args, **kwargs)
    weak = lambda result: [leaf.weak_type for leaf in jax.tree.leaves(result) if leaf.dtype in ("f4", "i4")]

    compiled = jitted.lower(*args, **kwargs).compile(STRICT if options else None)

    for call in ("first", "second"):
        got = compiled(*args, **dict(reversed(kwargs.items())))
        with subcase(f"{call} values"):
            assert described(got) == described(want), f"the {call} call gave {got}, not {want}"
        with subcase(f"{call} weak types"):
            assert weak(got) == weak(want), f"the {call} call has other weak types"


@law(AOT, by=["argnums", "argnames"])
def test_static_arguments_are_fixed_when_lowering(by):
    """A static argument is built into the program, and is left out of calls to the `Compiled`."""
    scale = lambda x, n, y: x * n - y
    jitted = jax.jit(scale, static_argnums=1) if by == "argnums" else jax.jit(scale, static_argnames="n")
    with control("the jit runs"):
        jitted(ROW, 2, ROW)

    for n in subcases((2, 3)):
        compiled = jitted.lower(ROW, n, jax.ShapeDtypeStruct(ROW.shape, ROW.dtype)).compile()
        with subcase("value"):
            np.testing.assert_array_equal(
                compiled(ROW, ROW + 1), ROW * n - ROW - 1, "another value is built in"
            )
        with subcase("signature"):
            assert isinstance(error_of(compiled, ROW, n, ROW), TypeError), (
                "the static argument was taken again"
            )


@law(AOT, full=[("position", "warm")], position=[1, 3, 0, 2], warm=[False, True])
def test_a_compiled_function_refuses_another_type(position, warm):
    """An argument of another shape, dtype or structure gets a TypeError, even if it is unused."""
    args = [SQUARE] * 4
    compiled = jax.jit(lambda a, x, b, y: (x * 1, y * 1)).lower(*args).compile()
    for _ in range(2 * warm):
        compiled(*args)
        compiled(*jax.device_put(args))

    for name, spoil in subcases(WRONG_TYPES.items()):
        wrong = [*args[:position], spoil(SQUARE), *args[position + 1 :]]
        for given in (wrong, jax.device_put(wrong)):
            error = error_of(compiled, *given)
            assert isinstance(error, TypeError), f"another {name} gave {error!r}"
    signatures = {
        "too few": (args[:3], {}),
        "too many": (args * 2, {}),
        "by keyword": (args[:3], {"y": SQUARE}),
        "extra keyword": (args, {"z": SQUARE}),
    }
    for signature in subcases(signatures):
        given, named = signatures[signature]
        assert isinstance(error_of(compiled, *given, **named), TypeError), "another signature was accepted"


@law(AOT, warm=[False, True])
def test_a_compiled_function_refuses_another_kind_of_key(warm):
    """A key of another implementation, or its raw words, gets a TypeError."""
    words = jax.device_put(np.arange(4, dtype=np.uint32))
    key = jax.random.wrap_key_data(words, impl="rbg")
    compiled = jax.jit(jax.random.key_data).lower(key).compile()
    for _ in range(2 * warm):
        compiled(key)

    other = jax.random.wrap_key_data(words, impl="unsafe_rbg")
    for wrong in subcases([other, words], name=lambda wrong: wrong.dtype):
        error = error_of(compiled, wrong)
        assert isinstance(error, TypeError), f"{wrong.dtype} gave {error!r}"


@law(
    stated("https://github.com/jax-ml/jax/commit/e6851e6b2226a8091049f8726d157295fd21882b"),
    needs=[
        has.devices(lambda wrong: 1 + max(max(ids) for ids, _, _ in WRONG_PLACES[wrong])),
        has.memory_kind("pinned_host").when(wrong="memory_kind"),
    ],
    full=["wrong"],
    wrong=list(WRONG_PLACES),
)
def test_a_compiled_function_refuses_another_placement(wrong):
    """A committed argument with another placement gets a ValueError, in any position, cold and warm."""
    good, bad = (placed(*place) for place in WRONG_PLACES[wrong])
    compiled = jax.jit(lambda a, x, y, z: x + y * z).lower(good, good, good, good).compile()

    for state in ("cold", "warm"):
        with subcase(f"{state} refusal"):
            for args in ((good, bad, good, good), (good, SQUARE, good, bad), (good, bad, bad, bad)):
                error = error_of(compiled, *args)
                assert isinstance(error, ValueError), f"a {state} call with another placement gave {error!r}"
        for _ in range(2):
            np.testing.assert_array_equal(compiled(good, good, good, good), SQUARE + SQUARE**2, "right call")


def with_token(_, x):
    jax.debug.callback(lambda: None, ordered=True)
    return x * 1


# Each is a value to close over, and a use of it that gives the executable an argument of its own.
HIDDEN = {
    "token": lambda: (None, with_token),
    "ref": lambda: (jax.new_ref(jax.device_put(SQUARE)), lambda ref, x: ref.__setitem__(..., x)),
    "constant": lambda: (jax.device_put(np.ones(2000)), lambda table, x: (x * 1, table)),
}


@law(AOT, hidden=list(HIDDEN), needs=[has.devices(2), has.api("jax.new_ref").when(hidden="ref")])
def test_hidden_arguments_do_not_shift_the_checks_of_a_compiled_function(hidden):
    """Whatever else its executable takes, a `Compiled` refuses another shape or device."""
    good = jax.device_put(SQUARE, jax.devices()[0])
    value, use = HIDDEN[hidden]()
    compiled = jax.jit(lambda x: use(value, x)).lower(good).compile()

    wrong = {"shape": SQUARE[:2], "device": jax.device_put(SQUARE, jax.devices()[1])}
    for state in ("cold", "warm"):
        for what, bad in wrong.items():
            error = error_of(compiled, bad)
            with subcase(f"{state} {what}"):
                assert isinstance(error, ValueError | TypeError), (
                    f"a {state} call with another {what} gave {error!r}"
                )
        jax.block_until_ready(compiled(good))


@law(invariant("What a jit may move or ignore, its Compiled may too"), devices=[1, 2])
def test_a_compiled_function_takes_any_argument_that_fits(devices):
    """NumPy arrays, uncommitted arrays and equivalent shardings are accepted, in any order of calls."""
    sharding = NamedSharding(auto_mesh([devices], ["i"], shift=1), P("i"))
    renamed = NamedSharding(auto_mesh([devices, 1], ["a", "b"], shift=1), P("a", None))
    x = jax.device_put(SQUARE, sharding)
    compiled = jax.jit(lambda v: v * 2).lower(x).compile()
    with jax.default_device(jax.devices()[-1]):
        uncommitted = jax.numpy.asarray(SQUARE)

    for given in [SQUARE, uncommitted, jax.device_put(SQUARE, renamed), x, np.asfortranarray(SQUARE)] * 2:
        got = compiled(given)
        with subcase("values"):
            np.testing.assert_array_equal(got, SQUARE * 2, "wrong values")
        with subcase("sharding"):
            assert got.sharding.is_equivalent_to(sharding, 2), f"the result is on {got.sharding}"


@law(AOT, transformation=list(TRANSFORMATIONS), warm=[False, True])
def test_a_compiled_function_cannot_be_transformed(transformation, warm):
    """Transforming a `Compiled` gets a TypeError that says so."""
    jitted = jax.jit(lambda x: x * 1)
    with control("the jit can be transformed"):
        jax.eval_shape(lambda: TRANSFORMATIONS[transformation](jitted))
        compiled = jitted.lower(ROW).compile()
        for _ in range(2 * warm):
            compiled(ROW)

    error = error_of(TRANSFORMATIONS[transformation], compiled)

    assert isinstance(error, TypeError) and "transformations" in str(error), f"it gave {error!r}"


@law(
    invariant("A Compiled donates what its jit donates"),
    donated=[(), (1,), (2,), (1, 2)],
    options=[False, True],
)
def test_a_compiled_function_consumes_just_the_donated_arguments(donated, options):
    """The stages report the donated arguments, and each call deletes those and no others."""
    lowered = jax.jit(lambda a, x, y: (x * 1, y * 1), donate_argnums=donated).lower(ROW[:1], ROW, ROW)
    compiled = lowered.compile(STRICT if options else None)

    with subcase("reported"):
        assert lowered.donate_argnums == compiled.donate_argnums == donated, "other arguments are reported"
    with subcase("deleted"):
        for call in ("first", "second"):
            args = [jax.numpy.array(x) for x in (ROW[:1], ROW, ROW)]
            jax.block_until_ready(compiled(*args))
            deleted = tuple(n for n, x in enumerate(args) if x.is_deleted())
            assert deleted == donated, f"the {call} call deleted {deleted}"


@law(invariant("A Compiled has the effects of its jit"), effect=["ordered", "unordered"])
def test_a_compiled_function_has_its_effects_on_every_call(effect):
    """A `Compiled` runs its callbacks once in each call, with that call's values."""
    seen = []
    note = lambda a, x: jax.debug.callback(lambda v: seen.append(int(v)), x, ordered=effect == "ordered")
    with control("compiling runs nothing"):
        compiled = jax.jit(note).lower(ROW, 0).compile()
        assert not seen, "it did"

    for n in range(4):
        compiled(ROW, n)
        jax.effects_barrier()

    assert seen == [0, 1, 2, 3], f"the callback saw {seen}"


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

    with subcase("reported"):
        assert compiled.input_formats[0][1].layout.major_to_minor == (1, 0), "another layout is reported"
    for given in (columns, columns, SQUARE) * warm:
        np.testing.assert_array_equal(compiled(ROW, given), SQUARE + 1, "wrong values")
    with subcase("rows for columns"):
        assert isinstance(error_of(compiled, ROW, rows), ValueError), "another layout was accepted"
    with subcase("columns for rows"):
        usual = jax.jit(lambda x: x * 1).lower(rows).compile()
        assert isinstance(error_of(usual, columns), ValueError), (
            "another layout than the default was accepted"
        )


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

    compiled = jax.jit(add).lower(ROW[:1], ROW, *refs).compile()

    for n in (1, 2, 3):
        np.testing.assert_array_equal(compiled(ROW[:1], ROW, *refs), 2 * n * ROW, "wrong result")
        np.testing.assert_array_equal(total[...], n * ROW, "wrong value in the ref")
