"""Conversion between host-local and global arrays, in one process and in two."""

import math

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, observed, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import assert_placed
from jaxconform.kit.ranks import TWO_RANKS, on_two_ranks, rank_name
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

UTILS = "https://docs.jax.dev/en/latest/_autosummary/jax.experimental.multihost_utils"
CONVERSION = stated(
    f"{UTILS}.host_local_array_to_global_array.html", f"{UTILS}.global_array_to_host_local_array.html"
)
COMMIT = "https://github.com/jax-ml/jax/commit"
SOURCES = {
    "numpy": lambda x, s: x,
    "uncommitted": lambda x, s: jax.device_put(x),
    "same": lambda x, s: jax.device_put(x, s),
    "other_spec": lambda x, s: jax.device_put(x, on(s.mesh, None, "b")),
    "other_order": lambda x, s: jax.device_put(
        x, NamedSharding(auto_mesh(s.mesh.devices.shape, "ab"), s.spec)
    ),
}


@law(CONVERSION, source=list(SOURCES), devices=[1, 4], full=[("source", "devices")])
def test_host_local_to_global_and_back_keeps_values(source, devices):
    """A host-local array becomes a global one with the sharding asked for, and comes back unchanged."""
    x = numbered(devices, devices)
    specs = [P(), P("a"), P(None, "a"), P("b", "a"), P(("b", "a")), P(None, ("a", "b"))]
    for spec in subcases(specs, name=tuple):
        s = NamedSharding(auto_mesh([math.isqrt(devices)] * 2, "ab", 1), spec)
        with control("the source has the values"):
            given = SOURCES[source](x, s)
            assert np.array_equal(given, x), "it does not"
        whole = multihost_utils.host_local_array_to_global_array(given, s.mesh, s.spec)
        with subcase("to global"):
            assert_placed(whole, x, s)
        with subcase("back"):
            assert_placed(multihost_utils.global_array_to_host_local_array(whole, s.mesh, s.spec), x, s)


@law(
    observed("Nothing says that these functions take a Python scalar."),
    value=["python", "numpy", "array"],
    needs=[has.spare_devices()],
)
def test_scalars_can_be_converted(value):
    """A host-local scalar of any kind becomes a replicated global one, and comes back unchanged."""
    x = {"python": 3.0, "numpy": np.float32(3), "array": jax.device_put(3.0)}[value]
    mesh = auto_mesh([min(2, jax.device_count())], "a", 1)

    whole = multihost_utils.host_local_array_to_global_array(x, mesh, P())

    with subcase("to global"):
        assert_placed(whole, np.float32(3), on(mesh))
    with subcase("back"):
        assert float(multihost_utils.global_array_to_host_local_array(whole, mesh, P())) == 3, (
            "the value changed"
        )


CONVERTERS = {
    "to_global": lambda: multihost_utils.host_local_array_to_global_array,
    "to_local": lambda: multihost_utils.global_array_to_host_local_array,
}
TRANSFORMS = {
    "jit": lambda f, x: jax.jit(f)(x),
    "jvp": lambda f, x: jax.jvp(f, (x * 2,), (x,))[1],
    "vjp": lambda f, x: jax.vjp(f, x * 2)[1](x)[0],
    "vmap": lambda f, x: jax.vmap(f)(x),
    "vmap_last": lambda f, x: jax.vmap(f, 1, 1)(x),
}


@law(
    invariant("A change of placement is the identity on values, under any transformation."),
    direction=list(CONVERTERS),
    transform=list(TRANSFORMS),
    devices=[1, 2],
    full=[("direction", "transform", "devices")],
)
def test_conversion_keeps_values_under_transformations(direction, transform, devices):
    """Either conversion is the identity on values under `jit`, differentiation and `vmap`."""
    x = numbered(4, 2)
    mesh = auto_mesh([devices], "a", 1)
    convert = lambda x: CONVERTERS[direction]()(x, mesh, P("a"))
    with control("it keeps values eagerly"):
        np.testing.assert_array_equal(convert(x), x)

    np.testing.assert_array_equal(TRANSFORMS[transform](convert, x), x)


@law(
    invariant("vmap(f) is f applied to each slice, wherever f places that slice."),
    dim=[0, 1, 2],
    axis=[None, "b"],
    needs=[has.devices(4)],
    full=[("dim", "axis")],
)
def test_vmap_inserts_its_dimension_into_the_global_spec(dim, axis):
    """Under `vmap`, the global array is split as its spec says, and its batch as `spmd_axis_name` says."""
    x = numbered(2, 2, 2)
    mesh = auto_mesh([2, 2], "ab", 1)
    spec = [None, "a"]
    convert = lambda x: multihost_utils.host_local_array_to_global_array(x, mesh, P(*spec))
    with control("one member is placed as asked"):
        assert_placed(convert(x[0]), x[0], on(mesh, *spec))

    y = jax.vmap(convert, dim, dim, spmd_axis_name=axis)(x)

    assert_placed(y, x, on(mesh, *spec[:dim], axis, *spec[dim:]))


@law(CONVERSION, direction=list(CONVERTERS), needs=[has.devices(2)])
def test_each_leaf_is_converted_by_its_own_spec(direction):
    """Specs form a prefix of the tree, and each leaf gets its own."""
    x = numbered(2, 2)
    mesh = auto_mesh([2], "a", 1)

    (first, second), third = CONVERTERS[direction]()(([x, x + 1], x + 2), mesh, (P("a"), P(None, "a")))

    with subcase("first"):
        assert_placed(first, x, on(mesh, "a"))
    with subcase("second"):
        assert_placed(second, x + 1, on(mesh, "a"))
    with subcase("third"):
        assert_placed(third, x + 2, on(mesh, None, "a"))


@law(
    stated(f"{UTILS}.host_local_array_to_global_array.html"),
    dim=[0, 1],
    slow=True,
    **TWO_RANKS,
)
def test_host_local_to_global_and_back_across_processes(dim):
    """Host-local arrays join in process order along the sharded dimension, and split back as they were."""
    parts = np.arange(8.0, dtype=np.float32).reshape(2, 2, 2)
    spec = P(*[None] * dim, "i")

    def round_trip(rank):
        mesh = Mesh(jax.devices(), "i")
        whole = multihost_utils.host_local_array_to_global_array(parts[rank], mesh, spec)
        back = multihost_utils.global_array_to_host_local_array(whole, mesh, spec)
        return np.asarray(jax.jit(abs, out_shardings=NamedSharding(mesh, P()))(whole)), np.asarray(back)

    for rank, (whole, back) in subcases(enumerate(on_two_ranks(round_trip)), name=rank_name):
        with subcase("to global"):
            np.testing.assert_array_equal(whole, np.concatenate(parts, dim), "wrong global array")
        with subcase("back"):
            np.testing.assert_array_equal(back, parts[rank], "wrong host-local array")


@law(stated("https://github.com/jax-ml/jax/commit/b698390171492b0cabc2a6a794e3f7ba8c6d84cd"), **TWO_RANKS)
def test_host_local_conversion_can_be_traced_across_processes():
    """Under tracing, host-local to global and back gives the shapes that it gives eagerly."""
    local = np.ones((2, 3), np.float32)

    def convert(x):
        mesh = Mesh(jax.devices(), "i")
        whole = multihost_utils.host_local_array_to_global_array(x, mesh, P("i"))
        return whole, multihost_utils.global_array_to_host_local_array(whole, mesh, P("i"))

    def shapes(rank):
        return [[y.shape for y in ys] for ys in (convert(local), jax.jit(convert).eval_shape(local))]

    for eager, traced in on_two_ranks(shapes):
        with control("the global array is twice as long"):
            assert eager == [(4, 3), (2, 3)], f"the eager shapes are {eager}"
        assert traced == eager, f"the traced shapes are {traced}, not {eager}"


@law(stated(f"{COMMIT}/b748db8ef10a0ddbfd0c4c01da64e583010f0986"), slow=True, **TWO_RANKS)
def test_a_global_array_becomes_local_by_the_spec_that_is_given():
    """A global array that is sharded another way is made host-local by the given spec, not by its own."""
    x = numbered(2, 2)

    def convert(rank):
        mesh = Mesh(jax.devices(), "i")
        y = jax.make_array_from_callback(x.shape, on(mesh, "i"), lambda index: x[index])
        return np.asarray(multihost_utils.global_array_to_host_local_array(y, mesh, P(None, "i"))).tolist()

    got = on_two_ranks(convert)
    assert got == [x[:, :1].tolist(), x[:, 1:].tolist()], f"the processes hold {got}"
