"""Every sampler of jax.random under every mapper."""

import hashlib

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, observed, stated, swept
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys, quick_impl
from jaxconform.kit.mappers import MAPPERS, member_count
from jaxconform.kit.meshes import explicit_mesh, set_mesh
from jaxconform.kit.samplers import SAMPLERS, sampler_names

DOCS = stated("https://docs.jax.dev/en/latest/jax.random.html")
OUT_SHARDING = stated("https://docs.jax.dev/en/latest/_autosummary/jax.random.normal.html")
PARAMETERS = has.feature("the kit has no parameters for this sampler", lambda sampler: sampler in SAMPLERS)
PRESENT = has.feature("no such sampler in this release", lambda sampler: hasattr(jax.random, sampler))
EXPLICIT = has.api("jax.sharding.AxisType")
# Some samplers multiply matrices, which a GPU may do in TF32 for one shape and not for another.
FULL_PRECISION = {"jax_default_matmul_precision": "highest"}


@law(
    DOCS, sampler=SAMPLERS, needs=[PRESENT, has.spare_devices()], share=0.4, slow=True, config=FULL_PRECISION
)
def test_a_mapped_draw_equals_a_draw_from_each_key(sampler):
    """Under vmap on each device, a sampler gives what it gives for each key alone."""
    n = min(2, jax.device_count())
    # poisson takes Threefry keys alone.
    keys = make_keys((n, 2), "threefry2x32" if sampler == "poisson" else quick_impl())
    draw = jax.jit(lambda key: SAMPLERS[sampler](key, shape=(5,)))
    with control("keys alone give draws that differ"):
        want = np.array([[draw(key) for key in row] for row in keys])
        assert (want != want[0, 0]).any(), "they are all the same"

    got = jax.pmap(jax.vmap(draw))(keys)

    np.testing.assert_allclose(np.float64(got), np.float64(want), 1e-4, 1e-5, err_msg="other draws")


@law(
    DOCS,
    mapper=["pmap", "shard_map", "vmap", "eager_shard_map", "explicit_shard_map"],
    impl=swept(key_impls()),
    # The rbg kinds have their own rule under vmap.
    valid=lambda mapper, impl: not (mapper == "vmap" and "rbg" in impl),
    needs=[
        has.devices(lambda mapper: 1 if mapper == "vmap" else 2),
        EXPLICIT.when(mapper="explicit_shard_map"),
    ],
    full=["mapper"],
    share=0.1,
    slow=True,
)
def test_every_kind_of_key_draws_alike_under_every_mapper(mapper, impl):
    """Each member's bits are those of its own key, for each implementation."""
    keys = make_keys([member_count(mapper)], impl)
    with control("keys can be drawn from alone"):
        want = np.array([jax.random.bits(key) for key in keys])

    got = MAPPERS[mapper](jax.random.bits, len(keys))(keys)

    np.testing.assert_array_equal(got, want, err_msg="other draws")


@law(
    invariant("A map over devices applies its function to each block, whatever the function draws."),
    sampler=swept(sampler_names()),
    mapper=["shard_map", "pmap", "explicit_shard_map"],
    needs=[PARAMETERS, EXPLICIT.when(mapper="explicit_shard_map")],
    full=[("sampler", "mapper")],
    slow=True,
    env={"JAX_ENABLE_X64": None},
)
def test_every_sampler_accepts_a_key_per_device(sampler, mapper):
    """A sampler can be traced with a different key on each device, and gives one draw for each."""
    keys = make_keys([member_count(mapper)])
    draw = lambda key: SAMPLERS[sampler](key, shape=(4,))
    with control("it accepts one key"):
        one = jax.eval_shape(draw, make_keys([]))

    got = jax.eval_shape(MAPPERS[mapper](draw, len(keys)), keys)

    assert (got.shape, got.dtype) == ((len(keys), *one.shape), one.dtype), f"it gives {got}"


@law(
    invariant("vmap(f) is f applied to each slice, wherever the slices lie."),
    sampler=swept(sampler_names()),
    needs=[PARAMETERS, EXPLICIT, has.devices(2)],
    slow=True,
)
def test_every_sampler_can_be_vmapped_over_sharded_keys(sampler):
    """On Explicit axes, vmap of a sampler over sharded keys can be traced, and gives one draw for each."""
    mesh = explicit_mesh([2], "x")
    keys = make_keys([2])
    draw = jax.jit(jax.vmap(lambda key: SAMPLERS[sampler](key, shape=(4,))))
    with control("it accepts keys on one device"):
        (want,) = draw.trace(keys).jaxpr.out_avals

    with set_mesh(mesh):
        (got,) = draw.trace(jax.device_put(keys, NamedSharding(mesh, P("x")))).jaxpr.out_avals

    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"it gives {got}"


@law(
    OUT_SHARDING,
    sampler=swept(sampler_names("out_sharding") or ["normal"]),
    needs=[PARAMETERS, has.api("jax.random.normal(out_sharding)"), has.devices(4)],
)
def test_out_sharding_decides_the_type_of_a_draw(sampler):
    """A sampler that takes out_sharding gives a draw with that sharding."""
    key = make_keys([])
    trace = lambda **extra: jax.jit(lambda key: SAMPLERS[sampler](key, shape=(4, 2), **extra)).trace(key)
    with control("it works without one"):
        (plain,) = trace().jaxpr.out_avals

    with set_mesh(explicit_mesh([2, 2], "xy")):
        (got,) = trace(out_sharding=P("y", "x")).jaxpr.out_avals

    assert (got.shape, got.sharding.spec[:2]) == (plain.shape, ("y", "x")), f"it gives {got}"


@law(
    invariant("a dtype argument names the type of the result"),
    sampler=swept(sampler_names("dtype")),
    needs=[PARAMETERS],
    config={"jax_enable_x64": True},
)
def test_a_draw_has_the_dtype_asked_for(sampler):
    """With 64-bit types enabled, a sampler that is asked for a 32-bit type gives that type."""

    def trace(**extra):
        return jax.eval_shape(lambda key: SAMPLERS[sampler](key, shape=(4,), **extra), make_keys([]))

    with control("it has a default type"):
        dtype = np.dtype(f"{trace().dtype.kind}4")

    got = trace(dtype=dtype)

    assert got.dtype == dtype, f"asked for {dtype}, got {got.dtype}"


@law(
    invariant("a sampler that uses one key twice draws correlated values"),
    sampler=swept(sampler_names()),
    needs=[PARAMETERS],
)
def test_no_sampler_reuses_its_key(sampler):
    """JAX's own reuse checker accepts each sampler."""
    trace = lambda: jax.jit(lambda key: SAMPLERS[sampler](key, shape=(4,))).trace(make_keys([]))
    with control("it works without the checker"):
        trace()

    with jax.debug_key_reuse(True):
        trace()


@law(invariant("vmap(f) is f applied to each slice"), in_axes=[(0, 1), (None, 1), (0, None)], slow=True)
def test_gamma_pairs_each_key_with_its_parameter(in_axes):
    """gamma, which has a batching rule of its own, may be mapped over keys, parameters or both."""
    keys = make_keys([3], quick_impl())
    a = np.float32([[0.5, 2, 9], [30, 4, 1]])
    pick = lambda k: (keys[0 if in_axes[0] is None else k], a[:, 0 if in_axes[1] is None else k])
    with control("each pair can be drawn from alone"):
        want = np.array([jax.random.gamma(*pick(k)) for k in range(3)])

    given = (keys[0] if in_axes[0] is None else keys, a[:, 0] if in_axes[1] is None else a)

    np.testing.assert_allclose(jax.vmap(jax.random.gamma, in_axes)(*given), want, 1e-4, err_msg="other draws")


@law(
    observed("JAX does not promise that a key gives the same samples in every release"),
    sampler=["bits", "uniform", "normal", "gumbel", "randint", "permutation"],
    share=0.3,
    slow=True,
)
def test_draws_have_a_fingerprint(sampler):
    """Drawing twice from one key gives the same bytes, whose digest shows drift between releases."""
    draw = jax.jit(lambda key: SAMPLERS[sampler](key, shape=(1000,)))
    digest = lambda key: hashlib.sha256(np.asarray(draw(key)).tobytes()).hexdigest()[:16]
    key, other = make_keys([2])
    with control("another key gives another digest"):
        assert digest(key) != digest(other), "it gives the same"

    assert digest(key) == digest(key), "the same key gave other bytes"
    return digest(key)


@law(
    stated("https://github.com/jax-ml/jax/commit/0d099df3ed7ad182c08c40df009999c00167c464"),
    impl=swept(key_impls()),
    needs=[EXPLICIT, has.devices(2)],
)
def test_every_kind_of_key_draws_under_an_explicit_mesh(impl):
    """With a current mesh of Explicit axes, seeding, deriving and drawing can be lowered for each kind."""
    derive = lambda seed: jax.random.fold_in(jax.random.split(jax.random.key(seed, impl=impl))[0], 1)
    lower = lambda: jax.jit(lambda seed: jax.random.bits(derive(seed), (4,))).lower(0).out_info
    with control("it can be lowered with no mesh"):
        want = lower()
    with set_mesh(explicit_mesh([2], "x")):
        got = lower()
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"it gives {got}"
