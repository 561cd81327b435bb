"""What commits a result, and how commitment passes to the arrays that are derived from it."""

import copy

import jax
import jax.numpy as jnp

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, set_mesh
from jaxconform.kit.shardings import on

PLACEMENT = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/placement.md"
)
PLACERS = {
    "in_shardings": lambda x, s: jax.jit(lambda x: x * 1, in_shardings=s)(x),
    "out_shardings": lambda x, s: jax.jit(lambda x: x * 1, out_shardings=s)(x),
    "constraint": lambda x, s: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, s))(x),
    "inner_in_shardings": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x * 1, in_shardings=s)(x))(x),
    "inner_out_shardings": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x * 1, out_shardings=s)(x))(x),
    "inlined_jit": lambda x, s: jax.jit(lambda x: jax.jit(lambda x: x, out_shardings=s, inline=True)(x))(x),
    "inner_device_put": lambda x, s: jax.jit(lambda x: jax.device_put(x, s))(x),
    "checkpoint": lambda x, s: jax.jit(jax.checkpoint(lambda x: jax.lax.with_sharding_constraint(x, s)))(x),
    "callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda index: x[index]),
    "device_callback": lambda x, s: jax.make_array_from_callback(x.shape, s, lambda _: jax.device_put(x)),
    "local_data": lambda x, s: jax.make_array_from_process_local_data(s, x, x.shape),
    "shards": lambda x, s: jax.make_array_from_single_device_arrays(x.shape, s, [jax.device_put(x, s)]),
}


@law(
    PLACEMENT,
    placer=[*PLACERS, "current_mesh"],
    needs=[
        has.devices(2),
        has.api("jax.Array.committed"),
        has.api("jax.set_mesh", "jax.sharding.use_mesh").when(placer="current_mesh"),
    ],
    full=["placer"],
)
def test_naming_one_device_anywhere_commits_the_result(placer):
    """Wherever a sharding of one device is named, the result is committed there, even on the default one."""
    x, meshes = numbered(2), [jax.sharding.Mesh([device], "a") for device in jax.devices()[:2]]
    with control("an array with no place is uncommitted"):
        assert not jax.device_put(x).committed, "it is committed"

    for mesh in meshes:
        if placer == "current_mesh":
            with set_mesh(mesh):
                y = jax.jit(lambda x: x * 1)(x)
        else:
            y = PLACERS[placer](x, on(mesh))
        assert y.devices() == set(mesh.devices), f"the result is on {y.devices()}, not {mesh.devices}"
        assert y.committed, f"the result is not committed to {mesh.devices}"


DERIVED = {
    "shard": lambda x: x.addressable_shards[0].data,
    "addressable_data": lambda x: x.addressable_data(0),
    "copy": lambda x: x.copy(),
    "deepcopy": copy.deepcopy,
    "asarray": jnp.asarray,
    "array": jnp.array,
    "index": lambda x: x[0],
    "iteration": lambda x: next(iter(x)),
    "zeros_like": jnp.zeros_like,
    "identity": lambda x: jax.jit(lambda x: x)(x),
    "compiled": lambda x: jax.jit(lambda x: x * 1).lower(x).compile()(x),
}


@law(PLACEMENT, way=list(DERIVED), needs=[has.devices(2), has.api("jax.Array.committed")], full=["way"])
def test_a_derived_array_is_committed_like_its_source(way):
    """A part, copy or likeness of an array is on that array's device, and committed just when it is."""
    with control("the sources are committed just when placed"):
        sources = [jax.device_put(numbered(1, 2), place) for place in (None, *jax.devices()[:2])]
        assert [x.committed for x in sources] == [False, True, True], "they are not"

    for x in sources:
        y = DERIVED[way](x)
        assert y.devices() == x.devices(), f"an array on {x.devices()} gave one on {y.devices()}"
        assert y.committed == x.committed, f"committed went from {x.committed} to {y.committed}"


@law(
    stated("https://github.com/jax-ml/jax/commit/9e989321f14358263b290dfd2ab33e76fa490feb"),
    free=["numpy", "scalar", "uncommitted", "struct"],
    needs=[has.devices(2)],
    full=["free"],
)
def test_an_argument_with_no_place_is_given_one_on_the_programs_mesh(free):
    """Beside an argument on a mesh, a compiled function reports one with no sharding as on that mesh too."""
    x, s = numbered(2), on(auto_mesh([2], "a", 1), "a")
    struct = jax.ShapeDtypeStruct(x.shape, x.dtype)
    other = {"numpy": x, "scalar": 1.0, "uncommitted": jax.device_put(x), "struct": struct}[free]
    with control("the program compiles"):
        compiled = jax.jit(lambda x, y: (x * 1, y * 1)).lower(other, jax.device_put(x, s)).compile()

    for got in [*compiled.input_shardings[0], *compiled.output_shardings]:
        assert getattr(got, "mesh", None) == s.mesh, f"it reports {got}"
