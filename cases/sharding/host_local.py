"""Host-local and global arrays in one process, where both have the same values."""

import math

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import assert_placed, pieces
from jaxconform.kit.shardings import (
    on,
)

UTILS = "https://docs.jax.dev/en/latest/_autosummary/jax.experimental.multihost_utils"
CONVERSION = stated(
    f"{UTILS}.host_local_array_to_global_array.html", f"{UTILS}.global_array_to_host_local_array.html"
)
TRACEABLE = stated("https://github.com/jax-ml/jax/commit/b698390171492b0cabc2a6a794e3f7ba8c6d84cd")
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
    for spec in [P(), P("a"), P(None, "a"), P("b", "a"), P(("b", "a")), P(None, ("a", "b"))]:
        s = NamedSharding(auto_mesh([math.isqrt(devices)] * 2, "ab", 1), spec)
        with control("the source has the values"):
            given = SOURCES[source](x, s)
            assert np.array_equal(given, x), "it does not"
        whole = multihost_utils.host_local_array_to_global_array(given, s.mesh, s.spec)
        assert_placed(whole, x, s)
        assert_placed(multihost_utils.global_array_to_host_local_array(whole, s.mesh, s.spec), x, s)


@law(invariant("A scalar is an array of rank 0."), value=["python", "numpy", "array"])
def test_scalars_can_be_converted(value):
    """A host-local scalar of any kind becomes a replicated global one, and comes back unchanged."""
    x = {"python": 3.0, "numpy": np.float32(3), "array": jax.device_put(3.0)}[value]
    with control("there is a mesh"):
        mesh = auto_mesh([min(2, jax.device_count())], "a", 1)

    whole = multihost_utils.host_local_array_to_global_array(x, mesh, P())

    assert_placed(whole, np.float32(3), on(mesh))
    assert float(multihost_utils.global_array_to_host_local_array(whole, mesh, P())) == 3, "the value changed"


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
    TRACEABLE,
    direction=list(CONVERTERS),
    transform=list(TRANSFORMS),
    devices=[1, 2],
    full=[("direction", "transform", "devices")],
)
def test_conversion_keeps_values_under_transformations(direction, transform, devices):
    """Either conversion is the identity on values under `jit`, differentiation and `vmap`."""
    x, mesh = numbered(4, 2), auto_mesh([devices], "a", 1)
    convert = lambda x: CONVERTERS[direction]()(x, mesh, P("a"))
    with control("it keeps values eagerly"):
        np.testing.assert_array_equal(convert(x), x)

    np.testing.assert_array_equal(TRANSFORMS[transform](convert, x), x)


@law(TRACEABLE, dim=[0, 1, 2], axis=[None, "b"], needs=[has.devices(4)], full=[("dim", "axis")])
def test_vmap_inserts_its_dimension_into_the_global_spec(dim, axis):
    """Under `vmap`, the global array is split as its spec says, and its batch as `spmd_axis_name` says."""
    x, mesh, spec = numbered(2, 2, 2), auto_mesh([2, 2], "ab", 1), [None, "a"]
    convert = lambda x: multihost_utils.host_local_array_to_global_array(x, mesh, P(*spec))
    with control("one member is placed as asked"):
        assert_placed(convert(x[0]), x[0], on(mesh, *spec))

    y = jax.vmap(convert, dim, dim, spmd_axis_name=axis)(x)

    assert_placed(y, x, on(mesh, *spec[:dim], axis, *spec[dim:]))


@law(CONVERSION, direction=list(CONVERTERS), needs=[has.devices(2)])
def test_each_leaf_is_converted_by_its_own_spec(direction):
    """Specs form a prefix of the tree, and each leaf gets its own."""
    x, mesh = numbered(2, 2), auto_mesh([2], "a", 1)
    with control("the specs place values differently"):
        assert pieces(x, on(mesh, "a")) != pieces(x, on(mesh, None, "a")), "they do not"

    (first, second), third = CONVERTERS[direction]()(([x, x + 1], x + 2), mesh, (P("a"), P(None, "a")))

    assert_placed(first, x, on(mesh, "a"))
    assert_placed(second, x + 1, on(mesh, "a"))
    assert_placed(third, x + 2, on(mesh, None, "a"))


@law(
    stated("https://github.com/jax-ml/jax/commit/b3833dc705a312e682014b7eb52c19118de7753a"),
    tiled=[False, True],
    source=["numpy", "sharded"],
)
def test_gathering_from_one_process_stacks_or_joins(tiled, source):
    """With one process, `process_allgather` adds a dimension of size 1, unless it is tiled."""
    x, s = numbered(2, 2), on(auto_mesh([min(2, jax.device_count())], "a", 1), "a")
    with control("there is one process"):
        assert jax.process_count() == 1, "there are more"

    got = multihost_utils.process_allgather(x if source == "numpy" else jax.device_put(x, s), tiled=tiled)

    assert got.tolist() == (x if tiled else x[None]).tolist(), f"the result has the shape {got.shape}"
