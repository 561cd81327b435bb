"""One draw that is spread over devices."""

import re

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated, swept
from jaxconform.kit.control import control
from jaxconform.kit.keys import key_impls, make_keys, quick_impl
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.samplers import SAMPLERS
from jaxconform.kit.subcases import subcase

DOCS = stated("https://docs.jax.dev/en/latest/jax.random.html")
STEPS = {
    "bits": lambda key: jax.random.bits(key, (4, 4)),
    "split": lambda key: jax.random.key_data(jax.random.split(key, (4, 4))),
}


@law(
    DOCS,
    impl=swept(key_impls()),
    step=STEPS,
    spec=[("x",), ("y", "x")],
    partitionable=[True, False],
    valid=lambda impl, step, partitionable: (partitionable and step == "bits") or impl == "threefry2x32",
    config=lambda partitionable: {"jax_threefry_partitionable": partitionable},
    needs=[has.devices(4)],
    full=["partitionable"],
    share=0.1,
    slow=True,
)
def test_draws_do_not_depend_on_sharding(impl, step, spec, partitionable):
    """A key gives the same bits and children however the result is sharded."""
    key = make_keys([], impl)
    sharding = NamedSharding(auto_mesh([2, 2], "xy", shift=1), P(*spec))
    with control("it can be drawn on one device"):
        want = jax.jit(STEPS[step])(key)

    got = jax.jit(STEPS[step], out_shardings=sharding)(key)

    np.testing.assert_array_equal(got, want, err_msg="sharding changed the draw")


@law(
    stated(
        "https://docs.jax.dev/en/latest/jax.random.html",
        "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/tests/array_test.py#L1607",
    ),
    impl=swept(impl for impl in key_impls() if "rbg" not in impl),
    step=STEPS,
    config={"jax_threefry_partitionable": True},
    needs=[has.devices(4)],
    valid=lambda impl, step: step == "bits" or impl == "threefry2x32",
    share=0.1,
    slow=True,
)
def test_partitionable_draws_need_no_communication(impl, step):
    """Each device computes its own part of a partitionable draw, and no more."""
    sharding = NamedSharding(auto_mesh([2, 2], "xy"), P("x", "y"))
    compiled = lambda f, x: jax.jit(f, out_shardings=sharding).lower(x).compile().as_text()
    collective = re.compile("all-gather|all-reduce|all-to-all|collective-permute")
    with control("communication shows in the program"):
        assert collective.search(compiled(lambda x: x.T, jax.device_put(np.eye(8), sharding))), "it does not"

    text = compiled(STEPS[step], make_keys([], impl))

    with subcase("communication"):
        assert not collective.search(text), "devices communicate"
    with subcase("work"):
        assert not re.search(r"u32\[(4,4|16)\b", text), "each device draws the whole array"


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.random.normal.html", *DOCS.sources),
    sampler=["bits", "normal", "bernoulli", "permutation"],
    impl=["threefry2x32", "rbg"],
    needs=[has.devices(4), has.api("jax.random.bernoulli(out_sharding)")],
    share=0.2,
    slow=True,
)
def test_out_sharding_does_not_change_a_draw(sampler, impl):
    """A draw with out_sharding has the values of the draw without it, and lies where it was asked to."""
    key = make_keys([], impl)
    mesh = explicit_mesh([2, 2], "xy", shift=1)
    draw = lambda **extra: jax.jit(lambda key: SAMPLERS[sampler](key, shape=(4, 2), **extra))(key)
    with control("it can be drawn on one device"):
        want = np.float64(draw())

    with set_mesh(mesh):
        got = draw(out_sharding=P("y", "x"))

    with subcase("values"):
        np.testing.assert_allclose(np.float64(got), want, 1e-5, err_msg="out_sharding changed the draw")
    with subcase("sharding"):
        assert got.sharding.is_equivalent_to(NamedSharding(mesh, P("y", "x")), 2), (
            f"it lies on {got.sharding}"
        )


PER_ROW = {
    "categorical": lambda key, row: jax.random.categorical(key, row),
    "bernoulli": lambda key, row: jax.random.bernoulli(key, row),
    "permutation": lambda key, row: jax.random.permutation(key, row),
    "shared_key": lambda key, row: jax.lax.cond(
        row[0] > 0.5,
        lambda: jax.random.uniform(jax.random.key(0, impl=quick_impl()), (), "float32"),
        lambda: row[1],
    ),
}


@law(
    invariant("vmap(f) is f applied to each slice, wherever the slices lie."),
    draw=PER_ROW,
    needs=[has.devices(2), has.api("jax.sharding.AxisType")],
    slow=True,
)
def test_vmap_over_sharded_keys_and_parameters_draws_the_same(draw):
    """On Explicit axes, sharding the keys and parameters of a vmapped sampler does not change its draws."""
    keys = make_keys([4], quick_impl())
    rows = np.linspace(0, 1, 24, dtype="float32").reshape(4, 6)
    mesh = explicit_mesh([2], "x")
    f = jax.jit(jax.vmap(PER_ROW[draw]))
    with control("it can be drawn on one device"):
        want = f(keys, rows)

    place = lambda keys: jax.device_put((keys, rows), NamedSharding(mesh, P("x")))
    with set_mesh(mesh):
        f.lower(*place(make_keys([4])))  # Threefry has rules of its own, but is slow to compile.
        got = f(*place(keys))

    np.testing.assert_array_equal(got, want, err_msg="sharding changed the draws")
