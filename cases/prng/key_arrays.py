"""Key arrays as arrays: they can be rearranged like numbers, and nothing else."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.arrays import assert_no_repeats
from jaxconform.kit.control import control
from jaxconform.kit.keys import assert_keys, key_impls, make_keys, words
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcase, subcases

TYPED_KEYS = stated("https://docs.jax.dev/en/latest/jep/9263-typed-keys.html")

# Each rearranges an array of the shape (4, 2) in a few ways.
REARRANGEMENTS = {
    "transpose": lambda x: [x.T, x.reshape(2, 2, 2).transpose(1, 2, 0)],
    "reshape": lambda x: [x.reshape(2, 4), x[None].squeeze(0)],
    "transposing_reshape": lambda x: [lax.reshape(x, (8,), (1, 0))],
    "broadcast": lambda x: [lax.broadcast_in_dim(x, (4, 3, 2), (0, 2)), jnp.broadcast_to(x[1, 1], (3,))],
    "full": lambda x: [jnp.full((3,), x[1, 1])],
    "slice": lambda x: [x[1:, 1], lax.slice(x, (1, 0), (4, 2), (2, 1)), x[::-1]],
    "dynamic_slice": lambda x: [
        lax.dynamic_slice(x, (1, 1), (2, 1)),
        lax.dynamic_update_slice(x, x[:2, :1], (2, 1)),
    ],
    "gather": lambda x: [x[np.array([3, 0, 3])], x[np.array([2, 1]), np.array([0, 1])]],
    "scatter": lambda x: [x.at[np.array([3, 0])].set(x[1:3]), x.at[1, 0].set(x[3, 1])],
    "concatenate": lambda x: [
        jnp.concatenate([x, x[:, :1]], -1),
        jnp.stack([x, x[::-1]], -1),
        jnp.tile(x, 2),
    ],
    "pad": lambda x: [lax.pad(x, x[0, 1], [(1, 0, 1), (0, 1, 0)])],
    "sort": lambda x: [lax.sort_key_val(np.int32([3, 1, 2, 0]), x[:, 0])[1]],
    "select": lambda x: [jnp.where(np.eye(4, 2, dtype=bool), x, x[::-1]), lax.select(False, x, x[::-1])],
    "scan": lambda x: list(lax.scan(lambda last, row: (row, last), x[2], x, reverse=True)),
    "loop": lambda x: [lax.fori_loop(0, jnp.int32(3), lambda i, y: jnp.roll(y, 1, 0), x)],
    "batched_cond": lambda x: [
        jax.vmap(lambda p, r: lax.cond(p, lambda: r[0], lambda: r[1]))(np.arange(4) > 1, x)
    ],
}


@law(
    TYPED_KEYS,
    operation=REARRANGEMENTS,
    impl=["threefry2x32", "rbg"],
    devices=[1, 2],
    full=["operation"],
    slow=True,
)
def test_rearranging_keys_moves_whole_keys(operation, impl, devices):
    """An operation that only rearranges elements puts each key where it would put a number."""
    keys = make_keys((4, 2), impl)
    rows = NamedSharding(auto_mesh([devices], "x"), P("x"))
    rearrange = jax.jit(REARRANGEMENTS[operation])
    with control("positions can be rearranged"):
        sources = rearrange(np.arange(8).reshape(4, 2))

    for got, source in subcases(zip(rearrange(jax.device_put(keys, rows)), sources)):
        assert_keys(got, keys.dtype, words(keys).reshape(8, -1)[np.asarray(source)])


@law(
    stated("https://github.com/jax-ml/jax/commit/1babe227f6a0aadf4aa739782947fb93df285382"),
    impl=["threefry2x32", "rbg"],
)
def test_take_works_on_keys(impl):
    """jnp.take, whose default mode fills what is out of bounds, selects keys as it selects numbers."""
    keys = make_keys([4], impl)
    take = jax.jit(lambda x: jnp.take(x, np.array([3, 0, 9]), 0))
    with control("raw words can be taken"):
        want = take(words(keys))

    assert_keys(take(keys), keys.dtype, want)


@law(invariant("a key is its words"), impl=swept(key_impls()))
def test_keys_are_equal_when_all_their_words_are(impl):
    """Two keys are equal exactly when every word is, and != says the opposite."""
    data = words(make_keys([], impl))
    others = np.vstack([data, data ^ np.eye(len(data), dtype="uint32")])
    with control("only the first has the same words"):
        want = (others == data).all(-1)
        assert want.sum() == 1, "more do"

    wrap = lambda data: jax.random.wrap_key_data(data, impl=impl)
    equal, unequal = jax.jit(lambda a, b: (wrap(a) == wrap(b), wrap(a) != wrap(b)))(others, data)

    with subcase("=="):
        np.testing.assert_array_equal(equal, want, err_msg="== is wrong")
    with subcase("!="):
        np.testing.assert_array_equal(unequal, ~want, err_msg="!= is wrong")


@law(invariant("vmap(f) is f applied to each slice"), impl=swept(key_impls()))
def test_wrapping_words_follows_the_mapped_dimension(impl):
    """Under vmap, wrap_key_data and key_data work whichever dimension is mapped, the last included."""
    keys = make_keys((4, 3, 5), impl)
    with control("a misplaced word would show"):
        assert_no_repeats(words(keys))

    wrap = lambda data: jax.random.wrap_key_data(data, impl=impl)
    wrapped = lambda data: [jax.vmap(wrap, dim)(jnp.moveaxis(data, 0, dim)) for dim in range(4)]
    unwrapped = lambda keys: [jax.vmap(jax.random.key_data, dim, dim)(keys) for dim in range(3)]
    results, data = jax.jit(lambda keys, data: (wrapped(data), unwrapped(keys)))(keys, words(keys))

    with subcase("wrap_key_data"):
        for got in results:
            assert_keys(got, keys.dtype, words(keys))
    with subcase("key_data"):
        np.testing.assert_array_equal(data, [words(keys)] * 3, err_msg="key_data is wrong")


MISUSES = {
    "add": lambda key: key + 1,
    "negate": lambda key: -key,
    "sum": lambda key: jnp.sum(key[None]),
    "cast": lambda key: lax.convert_element_type(key, "uint32"),
    "join_kinds": lambda key: jnp.stack([key, jax.random.key(0, impl="unsafe_rbg")]),
    "select_kinds": lambda key: lax.select(True, key, jax.random.key(0, impl="unsafe_rbg")),
    "update_kinds": lambda key: lax.dynamic_update_slice(key, jax.random.key(0, impl="unsafe_rbg"), ()),
    "seed_with_key": lambda key: jax.random.key(key),
    "seed_with_float": lambda key: jax.random.key(1.5),
    "seed_with_vector": lambda key: jax.random.key(np.arange(2)),
    "draw_from_many": lambda key: jax.random.bits(key[None]),
    "split_many": lambda key: jax.random.split(key[None]),
    "fold_in_vector": lambda key: jax.random.fold_in(key, np.arange(2)),
    "wrap_too_few": lambda key: jax.random.wrap_key_data(np.zeros(2, "uint32"), impl="rbg"),
    "wrap_signed": lambda key: jax.random.wrap_key_data(np.zeros(4, "int32"), impl="rbg"),
    "unknown_impl": lambda key: jax.random.key(0, impl="mersenne"),
}


@law(
    invariant("an operation that has no valid key to give must not give one"), misuse=MISUSES, full=["misuse"]
)
def test_keys_refuse_what_would_corrupt_them(misuse):
    """Arithmetic on keys, mixing their kinds, and malformed seeds or words raise."""
    key = make_keys([], "rbg")
    with control("a proper use lowers"):
        jax.jit(lambda key: jnp.stack([key, key])).lower(key)

    with np.testing.assert_raises((TypeError, ValueError)):
        got = jax.jit(MISUSES[misuse]).lower(key).out_info
        raise AssertionError(f"an error is not raised: it gives {got.dtype}{got.shape}")


@law(
    stated("https://github.com/jax-ml/jax/commit/83383fc7171e62bdbc35cadc7659d542a33d9048"),
    conversion=["asarray", "array", "int", "float"],
)
def test_keys_do_not_turn_into_host_values(conversion):
    """Converting a key to a NumPy array or to a Python number raises a TypeError."""
    convert = {"asarray": np.asarray, "array": np.array, "int": int, "float": float}[conversion]
    with control("a number is converted"):
        convert(jax.device_put(1))
    with np.testing.assert_raises(TypeError):
        got = np.asarray(convert(make_keys([])))
        raise AssertionError(f"TypeError not raised: it gives the dtype {got.dtype}")


def constrain_layout(x):
    from jax.experimental.layout import Layout, with_layout_constraint

    return with_layout_constraint(x, Layout((1, 0)))


def through_custom_jvp(x):
    f = jax.custom_jvp(lambda x, y: (x, y))
    f.defjvp(lambda primals, tangents: (primals, tangents))
    return jax.jvp(lambda y: f(x, y), (1.0,), (1.0,))[0][0]


def through_custom_vjp(x):
    f = jax.custom_vjp(lambda x, y: (y, x))
    f.defvjp(lambda x, y: ((y, x), x), lambda _, g: (None, g[0]))
    return jax.grad(lambda y: f(x, y), has_aux=True)(1.0)[1]


def shown_to_debug_callback(x):
    jax.debug.callback(id, x)
    return x


def shown_to_pure_callback(x):
    jax.pure_callback(lambda _: np.float32(0), np.float32(0), x)
    return x


# Each returns its argument, a matrix of one row.
PASSAGES = {
    "stop_gradient": lambda x: lax.stop_gradient(x),
    "barrier": lambda x: lax.optimization_barrier(x),
    "layout_constraint": lambda x: constrain_layout(x),
    "custom_jvp": lambda x: through_custom_jvp(x),
    "custom_vjp": lambda x: through_custom_vjp(x),
    "debug_callback": lambda x: shown_to_debug_callback(x),
    "callback_argument": lambda x: shown_to_pure_callback(x),
    "pmap": lambda x: jax.pmap(lambda row: row)(x),
}


@law(
    TYPED_KEYS,
    passage=PASSAGES,
    needs=[
        has.api("jax.lax.optimization_barrier").when(passage="barrier"),
        has.api("jax.experimental.layout.Layout(major_to_minor)").when(passage="layout_constraint"),
    ],
    full=["passage"],
)
def test_keys_pass_through_whatever_passes_numbers(passage):
    """A construct that hands an array on unchanged can be lowered for keys, and keeps their type."""
    keys = make_keys((1, 2))
    f = jax.jit(lambda x: PASSAGES[passage](x))
    with control("it can be lowered for numbers"):
        f.lower(np.ones((1, 2), "float32"))
    got = f.lower(keys).out_info
    assert (got.shape, got.dtype) == (keys.shape, keys.dtype), f"the keys became {got}"


@law(TYPED_KEYS, impl=swept(key_impls()))
def test_the_type_of_a_key_names_its_generator(impl):
    """Key types are equal just for one generator, and `key_impl` leads back to that generator."""
    key = make_keys([], impl)
    others = [make_keys([], name).dtype for name in key_impls() if name != impl]
    with control("there are other generators"):
        assert others, "there are none"

    spec = jax.random.key_impl(key)
    seeded = jax.eval_shape(lambda: jax.random.key(0, impl=spec))
    alike = [
        seeded.dtype,
        jax.random.wrap_key_data(words(key), impl=spec).dtype,
        pickle.loads(pickle.dumps(key)).dtype,
    ]

    with subcase("same generator"):
        assert all(each == key.dtype and hash(each) == hash(key.dtype) for each in alike), f"got {alike}"
    with subcase("other generators"):
        assert key.dtype not in others, f"{key.dtype} equals the type of another generator"
    with subcase("key type"):
        assert jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key), f"{key.dtype} is no key type"
    with subcase("itemsize"):
        assert key.dtype.itemsize == words(key).nbytes, f"a key is said to take {key.dtype.itemsize} bytes"


def with_custom_vjp(f):
    g = jax.custom_vjp(f)
    g.defvjp(lambda key, x: (f(key, x), key), lambda key, ct: (None, ct[1]))
    return g


CARRIERS = {
    "plain": lambda f: f,
    "jit": lambda f: jax.jit(f),
    "custom_vjp": lambda f: with_custom_vjp(f),
    "scan": lambda f: lambda key, x: jax.lax.scan(lambda carry, _: (f(*carry), None), (key, x), None, 1)[0],
}


@law(invariant("Differentiating a function leaves its primal results as they were."), carrier=CARRIERS)
def test_keys_pass_through_differentiation(carrier):
    """Keys among the arguments and results of a differentiated function come out as they went in."""
    keys = make_keys([2], "rbg")
    f = CARRIERS[carrier](lambda keys, x: (keys, x * 1))
    with control("the function can be traced"):
        jax.eval_shape(f, keys, np.float32(1))

    slope, got = jax.jit(jax.grad(lambda x, keys: f(keys, x)[::-1], has_aux=True))(np.float32(1), keys)

    with subcase("slope"):
        assert slope == 1, f"the slope is {slope}"
    with subcase("keys"):
        assert_keys(got, keys.dtype, words(keys))
