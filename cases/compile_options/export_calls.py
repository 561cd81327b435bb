"""An `Exported` computes what its jit computes, before and after serialization."""

import collections

import jax
import jax.numpy as jnp
import numpy as np
from jax import export

from jaxconform import has, invariant, law, observed, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.processes import in_fork
from jaxconform.kit.programs import PROGRAMS, ROW, described, reloaded
from jaxconform.kit.subcases import subcase, subcases

EXPORT = stated("https://docs.jax.dev/en/latest/export/export.html")
KEPT = invariant("What is loaded is what was saved.")
SHAPES = stated("https://docs.jax.dev/en/latest/export/shape_poly.html")
FLATBUFFERS = has.package("flatbuffers")
SAVED = FLATBUFFERS.when(saved=True)

CONVENTIONS = [
    export.minimum_supported_calling_convention_version,
    export.maximum_supported_calling_convention_version,
]
FIELDS = [
    *("fun_name", "in_tree", "in_avals", "out_tree", "out_avals", "nr_devices", "mlir_module_serialized"),
    *("calling_convention_version", "module_kept_var_idx", "uses_global_constants"),
]

Pair = collections.namedtuple("Pair", "first second")
TREES = {
    "empty_nodes": lambda x: [(), {}, None, x, []],
    "tuples_and_lists": lambda x: ([x], (x,), [(x, x)]),
    "unusual_text_keys": lambda x: {"": x, "\u00e9": x, "a\0b": x, "10": x, "9": x},
    "integer_keys": lambda x: {10: x, 9: x},
    "tuple_keys": lambda x: {(0, 1): x},
    "named_tuple": lambda x: Pair(x, x),
    "ordered_dict": lambda x: collections.OrderedDict(b=x, a=x),
    "default_dict": lambda x: collections.defaultdict(list, a=x),
}


@law(KEPT, tree=TREES, needs=[FLATBUFFERS], full=["tree"])
def test_serialization_keeps_a_pytree_or_refuses_it(tree):
    """A deserialized `Exported` has the original pytrees. What cannot be saved gets a plain refusal."""
    exported = export.export(jax.jit(lambda x: x))(TREES[tree](ROW))

    error = error_of(exported.serialize)
    assert not error or isinstance(error, (TypeError, ValueError, NotImplementedError)), (
        f"it fails with {error!r}"
    )
    if not error:
        again = reloaded(exported)
        assert (again.in_tree, again.out_tree) == (exported.in_tree, exported.out_tree), (
            f"it takes {again.in_tree}"
        )


DTYPES = {
    "integers": ["bool", *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (4, 8, 16, 32, 64))],
    "floats": ["bfloat16", "float16", "float32", "float64", "complex64", "complex128"],
    "float8": [f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz")],
    "microscaling": ["float4_e2m1fn", "float8_e3m4", "float8_e4m3", "float8_e8m0fnu"],
    "two_bit": ["int2", "uint2"],
    "float6": ["float6_e2m3fn", "float6_e3m2fn"],
}

# Symbolic shapes of two arguments, shapes that fit them, and shapes that do not.
POLYMORPHIC = {
    "shared": (("n, 2", "n"), [((3, 2), (3,)), ((1, 2), (1,))], [((3, 2), (4,)), ((3, 3), (3,))]),
    "two": (("n, m", "m"), [((2, 3), (3,))], [((2, 3), (2,)), ((0, 3), (3,))]),
    "multiple": (("2*n, 1", "n + 1"), [((4, 1), (3,))], [((5, 1), (3,)), ((4, 1), (2,))]),
}


@law(
    EXPORT,
    needs=[
        SAVED,
        has.api("jax.export.register_pytree_node_serialization").when(program="ordered_dict", saved=True),
    ],
    full=[("program", "saved")],
    slow=True,
    program=list(PROGRAMS),
    saved=[False, True],
    nested=[False, True],
)
def test_an_exported_function_agrees_with_its_jit(program, saved, nested):
    """Calling an `Exported`, alone or in a jit, gives the structure, dtypes and values that the jit gives."""
    jitted, args, kwargs = PROGRAMS[program]()
    with control("the jit runs"):
        want = described(jitted(*args, **kwargs))

    exported = export.export(jitted)(*args, **kwargs)
    exported = reloaded(exported) if saved else exported

    got = described((jax.jit(exported.call) if nested else exported.call)(*args, **kwargs))
    assert got == want, f"it gave {got}, not {want}"


@law(
    KEPT,
    needs=[FLATBUFFERS],
    config=lambda platforms: {"jax_export_calling_convention_version": CONVENTIONS[platforms - 1]},
    program=["plain", "unused", "keywords", "pytree"],
    platforms=[1, 2],
)
def test_serialization_keeps_every_field(program, platforms):
    """A deserialized `Exported` has the documented fields of the original."""
    jitted, args, kwargs = PROGRAMS[program]()
    checks = [export.DisabledSafetyCheck.custom_call("mine"), export.DisabledSafetyCheck.platform()]
    chosen = {"platforms": ("cuda", "cpu")[:platforms], "disabled_checks": checks[:platforms]}
    exported = export.export(jitted, **chosen)(*args, **kwargs)

    again = reloaded(exported)

    with subcase("choices"):
        assert (again.platforms, list(again.disabled_safety_checks)) == tuple(chosen.values()), (
            "choices changed"
        )
    for name in subcases(FIELDS):
        assert getattr(again, name) == getattr(exported, name), f"the field {name} changed"


@law(
    KEPT,
    needs=[FLATBUFFERS, has.feature("no such dtype", lambda family: hasattr(jnp, DTYPES[family][0]))],
    config={"jax_enable_x64": True},
    family=list(DTYPES),
)
def test_serialization_keeps_every_dtype(family):
    """The arguments and results of a deserialized `Exported` have their original dtypes and shapes."""
    specs = [jax.ShapeDtypeStruct((2, 3), getattr(jnp, name)) for name in DTYPES[family]]
    jitted = jax.jit(lambda *xs: [x.T for x in xs])
    with control("the program lowers"):
        jitted.lower(*specs)

    again = reloaded(export.export(jitted)(*specs))

    with subcase("arguments"):
        assert [(a.dtype, a.shape) for a in again.in_avals] == [(s.dtype, (2, 3)) for s in specs], (
            "arguments changed"
        )
    with subcase("results"):
        assert [(a.dtype, a.shape) for a in again.out_avals] == [(s.dtype, (3, 2)) for s in specs], (
            "results changed"
        )


@law(observed("Nothing says whether an export keeps weak types."), needs=[SAVED], saved=[False, True])
def test_an_exported_function_keeps_weak_types(saved):
    """A weakly typed result of a jit is weakly typed when its `Exported` is called."""
    jitted = jax.jit(lambda x: x * 2)
    with control("the result of the jit is weakly typed"):
        assert jitted(1.5).weak_type, "it is not"

    exported = export.export(jitted)(1.5)
    exported = reloaded(exported) if saved else exported

    assert exported.call(1.5).weak_type, "the result is no longer weakly typed"


@law(
    invariant("A program that was made for one type must not read another as if it were that."),
    needs=[SAVED],
    position=[1, 0, 2],
    saved=[False, True],
)
def test_an_exported_function_refuses_another_type(position, saved):
    """An argument of another shape, dtype or structure gets a ValueError, even if it is unused."""
    args = [np.ones((2, 3), np.float32)] * 3
    with control("the right arguments are accepted"):
        exported = export.export(jax.jit(lambda a, x, y: x + y))(*args)
        exported = reloaded(exported) if saved else exported
        jax.eval_shape(exported.call, *args)

    x = args[0]
    misfits = {
        "rows": x[:1],
        "columns": x[:, :1],
        "transposed": x.T,
        "higher rank": x[..., None],
        "lower rank": x[:, 0],
        "int32": x.astype("i4"),
        "float16": x.astype("f2"),
        "list": [x],
    }
    for misfit in subcases(misfits):
        wrong = misfits[misfit]
        error = error_of(exported.call, *args[:position], wrong, *args[position + 1 :])
        assert isinstance(error, ValueError), f"{wrong!r} gave {error!r}"


@law(SHAPES, needs=[SAVED], shapes=list(POLYMORPHIC), saved=[False, True])
def test_a_polymorphic_export_takes_just_the_shapes_that_fit(shapes, saved):
    """A function with symbolic shapes runs on each shape that fits them, and refuses the others."""
    symbolic, fitting, misfits = POLYMORPHIC[shapes]
    function = lambda x, y: x.T * x.shape[0] + y.shape[0]
    specs = export.symbolic_args_specs(tuple(np.ones(shape, "f4") for shape in fitting[0]), symbolic)
    exported = export.export(jax.jit(function))(*specs)
    exported = reloaded(exported) if saved else exported

    for pair in subcases(fitting):
        args = [np.ones(shape, "f4") for shape in pair]
        np.testing.assert_array_equal(exported.call(*args), function(*args), strict=True)
    for pair in subcases(misfits):
        error = error_of(exported.call, *(np.ones(shape, "f4") for shape in pair))
        assert isinstance(error, ValueError), f"the shapes {pair} gave {error!r}"


@law(SHAPES, needs=[SAVED], saved=[False, True])
def test_a_polymorphic_export_checks_its_constraints(saved):
    """A shape that breaks an explicit constraint on a dimension is refused."""
    spec = jax.ShapeDtypeStruct(export.symbolic_shape("n", constraints=["n >= 3"]), np.float32)
    with control("a shape that keeps the constraint is accepted"):
        exported = export.export(jax.jit(lambda x: x * 2))(spec)
        exported = reloaded(exported) if saved else exported
        exported.call(ROW[:3])

    assert isinstance(error_of(exported.call, ROW[:2]), ValueError), "a broken constraint went unnoticed"


@law(EXPORT, needs=[FLATBUFFERS.when(order=[0, 1, 2])], slow=True, order=[None, 0, 1, 2])
def test_an_export_has_as_many_derivatives_as_were_saved(order):
    """An `Exported` has the jit's derivatives up to `vjp_order`, and refuses the next."""
    x = np.float32(4)
    n = np.int32(5)
    y = np.float32(3)
    exported = export.export(jax.jit(lambda y, n, x: (y * n * x**3, n + 1)))(y, n, x)
    exported = exported if order is None else export.deserialize(exported.serialize(vjp_order=order))
    function = lambda x: exported.call(y, n, x)[0]

    with subcase("has_vjp"):
        assert exported.has_vjp() == (order != 0), "has_vjp is wrong"
    for want in [720, 360][:order]:
        function = jax.grad(function)
        with subcase("derivative"):
            assert function(x) == want, f"a derivative is {function(x)}, not {want}"
    with subcase("one too many"):
        assert order is None or isinstance(error_of(jax.grad(function), x), ValueError), (
            "one derivative too many"
        )


@law(EXPORT, needs=[FLATBUFFERS], isolation="fresh", slow=True)
def test_an_export_runs_in_a_process_that_never_traced_it():
    """A serialized function that calls a linear algebra library runs in a new process."""
    matrix = np.float32([[4, 2], [2, 5]])
    saved = in_fork(lambda: export.export(jax.jit(jnp.linalg.cholesky))(matrix).serialize())

    got = export.deserialize(saved).call(matrix)

    np.testing.assert_allclose(got, [[2, 0], [1, 2]], rtol=1e-5)


@law(
    EXPORT,
    config={"jax_export_calling_convention_version": export.maximum_supported_calling_convention_version},
)
def test_the_calling_convention_is_the_configured_one():
    """An export has the configured calling convention version, and an unsupported version is refused."""
    low = export.minimum_supported_calling_convention_version
    high = export.maximum_supported_calling_convention_version
    version = lambda: export.export(jax.jit(lambda x: -x))(ROW).calling_convention_version

    for wanted in subcases(range(low - 1, high + 2)):
        jax.config.update("jax_export_calling_convention_version", wanted)
        if low <= wanted <= high:
            assert version() == wanted, f"version {wanted} was not used"
        else:
            assert isinstance(error_of(version), ValueError), f"version {wanted} was accepted"
