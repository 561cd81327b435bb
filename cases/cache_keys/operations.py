"""Operations that differ in one parameter, which the caches of eager dispatch and of lowering must see."""

import re

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.history import assert_told_apart
from jaxconform.kit.memory import computed_on, has_compute_on_context
from jaxconform.kit.subcases import subcases

NO_HISTORY = invariant("A cache may save work, but not change what an operation gives.")

# Each is an operation, its NumPy model and the parameters to try. -1 and -2 have the same hash, and
# 0.0 and -0.0 are equal.
OPERATIONS = {
    "power": (jax.lax.integer_pow, lambda x, n: x**n, [-1, -2]),
    "cumsum_axis": (jax.lax.cumsum, np.cumsum, [0, 1]),
    "reduce_axis": (jnp.max, np.max, [0, 1]),
    "reverse": (jax.lax.rev, np.flip, [(0,), (1,)]),
    "convert": (jax.lax.convert_element_type, lambda x, t: x.astype(t), ["int32", "uint32"]),
    "slice": (lambda x, i: jax.lax.slice_in_dim(x, i, i + 1), lambda x, i: x[i : i + 1], [0, 1]),
    "scalar_zero": (lambda x, z: x * z, lambda x, z: x * z, [0.0, -0.0]),
    "scalar_type": (
        lambda x, s: x.astype("int8") * s,
        lambda x, s: x.astype(type(s)) * s,
        [np.int16(1), np.float32(1)],
    ),
    "full_zero": (jnp.full_like, np.full_like, [0.0, -0.0]),
    "pad_zero": (
        lambda x, z: jax.lax.pad(x, z, [(1, 1, 0)] * 2),
        lambda x, z: np.pad(x, 1, constant_values=z),
        [0.0, -0.0],
    ),
    "fill_value": (
        lambda x, v: jnp.take(x, np.array([9]), fill_value=v),
        lambda x, v: np.float32([v]),
        [-1.0, -2.0],
    ),
    "fill_zero": (
        lambda x, z: x.at[np.array([9]), 0].get(mode="fill", fill_value=z),
        lambda x, z: np.float32([z]),
        [0.0, -0.0],
    ),
    "take_zero": (
        lambda x, z: jnp.take(x, np.array([9]), fill_value=z),
        lambda x, z: np.float32([z]),
        [0.0, -0.0],
    ),
    "reduce_zero": (
        lambda x, z: jax.lax.reduce(-x, np.float32(z), lambda a, b: jax.lax.max(a, b), [0]),
        lambda x, z: np.float32([z, z]),
        [0.0, -0.0],
    ),
    "nan_to_num_zero": (lambda x, z: jnp.nan_to_num(x * np.nan, nan=z), np.full_like, [0.0, -0.0]),
}


@law(
    NO_HISTORY,
    operation=list(OPERATIONS),
    route=["one_program", "eager"],
    full=["operation"],
    share=2,
    slow=True,
    env={"JAX_ENABLE_X64": None},
)
def test_operations_tell_their_parameters_apart(operation, route):
    """An operation matches NumPy in type and bits after the same operation with another parameter."""
    op, model, parameters = OPERATIONS[operation]
    x = np.float32([[1, 2], [4, 8]])
    exactly = lambda results: [repr(np.asarray(result)) for result in results]
    with control("the parameter changes the result"):
        want = exactly(model(x, parameter) for parameter in parameters)
        assert_told_apart(want)

    jax.clear_caches()
    each = lambda x: [op(x, parameter) for parameter in parameters]
    got = exactly(jax.jit(each)(x) if route == "one_program" else each(jax.device_put(x)))

    assert got == want, f"the parameters {parameters} give {got}"


def scale_on_host(factor):
    return lambda x: jax.pure_callback(lambda x: np.asarray(x) * factor, x, x)


def scale_gradient(factor):
    f = jax.custom_vjp(lambda x: x)
    f.defvjp(lambda x: (x, None), lambda _, g: (g * factor,))
    return lambda x: jax.vjp(f, x)[1](x)[0]


def scale_tangent(factor):
    f = jax.custom_jvp(lambda x: x)
    f.defjvps(lambda t, *_: t * factor)
    return lambda x: jax.jvp(f, (x,), (x,))[1]


# Each makes a function that multiplies by a factor. The functions share their code and their name.
SCALERS = {
    "jit": lambda k: jax.jit(lambda x: x * k),
    "default_argument": lambda k: jax.jit(lambda x, k=k: x * k),
    "partial": lambda k: jax.jit(jax.tree_util.Partial(jax.lax.mul, k)),
    "method": lambda k: jax.jit(type("Scaler", (), {"k": k, "scale": lambda self, x: x * self.k})().scale),
    "checkpoint": lambda k: jax.checkpoint(lambda x: x * k),
    "cond": lambda k: lambda x: jax.lax.cond(x[0] > 0, lambda: x * k, lambda: x * -k),
    "fori_loop": lambda k: lambda x: jax.lax.fori_loop(0, 1, lambda _, x: x * k, x),
    "callback": lambda k: scale_on_host(k),
    "custom_vjp": lambda k: scale_gradient(k),
    "custom_jvp": lambda k: scale_tangent(k),
}


@law(NO_HISTORY, scaler=list(SCALERS), route=["one_program", "eager"], full=["scaler"])
def test_closures_are_told_apart(scaler, route):
    """Functions with the same code and other constants each use their own, even if the first is gone."""
    x = np.ones(2000, "float32")
    # The constants differ only in the middle, where their text would be cut short.
    factors = [np.insert(x[1:], 1000, k) for k in (1, 2)]
    with control("the function scales"):
        assert jax.eval_shape(SCALERS[scaler](factors[0]), x).shape == x.shape, "the shape changed"

    each = lambda x: [SCALERS[scaler](k)(x) for k in factors]
    got = jax.jit(each)(x) if route == "one_program" else each(x)

    np.testing.assert_array_equal(got, factors, "one function uses the other's constant")


@law(NO_HISTORY, inner=["primitive", "jit"], needs=[has.api("jax.experimental.xla_metadata")])
def test_equal_operations_keep_their_own_metadata(inner):
    """Operations in one program that differ only in their XLA metadata each carry their own."""
    from jax.experimental.xla_metadata import set_xla_metadata

    op = jax.lax.sin if inner == "primitive" else jax.jit(jax.lax.sin)

    def tagged(x, tag):
        with set_xla_metadata(tag=tag):
            return op(x)

    def tags_in(*tags):
        text = jax.jit(lambda x: [tagged(x, tag) for tag in tags]).lower(np.float32(1)).as_text()
        return set(re.findall(r'tag = "(\w)"', text))

    with control("a tag shows in the program"):
        assert tags_in("a") == {"a"}, tags_in("a")
    assert tags_in("a", "b") == {"a", "b"}, "two operations share one tag"
    assert tags_in("c") == {"c"}, "an operation carries a tag from an earlier program"


@law(NO_HISTORY, first=[False, True], slow=True, env={"JAX_DEFAULT_PRNG_IMPL": None})
def test_equal_draws_keep_their_own_threefry_mode(first):
    """Draws in one program that differ only in `threefry_partitionable` each follow their own scope."""
    key = np.zeros(2, "uint32")

    def draw(key, mode):
        with jax.threefry_partitionable(mode):
            return jax.random.bits(key, (2,))

    got = jax.jit(lambda key: [draw(key, first), draw(key, not first)])(key)
    with control("something is drawn"):
        assert np.any(got[0]), got
    assert not np.array_equal(*got), "both draws use one mode"


def closing_over(constant):
    return lambda x: x + constant


READERS = {
    "a new function": lambda constant: jax.jit(closing_over(constant))(0),
    "jnp.asarray": lambda constant: jnp.asarray(constant),
    "jnp.array": lambda constant: jnp.array(constant),
    "device_put": lambda constant: jax.device_put(constant),
    "an argument": lambda constant: jax.jit(lambda x: x)(constant),
}


@law(
    NO_HISTORY,
    dtype=["float32", "float64", "int64"],
    size=[2, 1000],
    full=["dtype"],
    share=0.3,
    env={"JAX_ENABLE_X64": None},
)
def test_a_new_function_reads_a_constant_as_it_is_now(dtype, size):
    """Whatever reads a NumPy array after it changed sees the new values, though a jit closed over the old."""
    for reader in subcases(READERS):
        constant = np.ones(size, dtype)
        earlier = jax.jit(closing_over(constant))
        with control("the first function sees the first values"):
            assert np.asarray(earlier(0))[0] == 1, "it does not"
        constant += 1
        got = np.unique(READERS[reader](constant)).astype(float).tolist()
        assert got == [2], f"{reader} sees {'the old values' if got == [1] else got}"


CARRIERS = {
    "jit": lambda f: jax.jit(f),
    "inline_jit": lambda f: jax.jit(f, inline=True),
    "vmap_of_jit": lambda f: jax.vmap(jax.jit(f)),
    "jvp_of_jit": lambda f: lambda x: jax.jvp(jax.jit(f), (x,), (x,)),
    "scan": lambda f: lambda x: jax.lax.map(f, x),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/8b5b71750b009fdd979dfd0abeb43a359a60c664"),
    carrier=list(CARRIERS),
    needs=[has.feature("compute_on is no context manager", has_compute_on_context)],
)
def test_a_reused_trace_keeps_the_scopes_of_its_operations(carrier):
    """An operation stays in its `compute_on` scope when its trace is inlined or transformed."""
    text = lambda f: jax.jit(lambda x: f(x)).lower(np.ones(2, "float32")).as_text()

    def f(x):
        with computed_on("device_host"):
            return jax.lax.sin(x)

    with control("the scope shows in the program"):
        assert "_xla_compute_type" in text(f), "it does not"
    assert "_xla_compute_type" in text(CARRIERS[carrier](f)), "the operation lost its scope"
