"""What a current mesh changes, and what it leaves alone."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import on

SET_MESH = has.api("jax.set_mesh", "jax.sharding.use_mesh")
MESHES = {"auto": auto_mesh, "explicit": explicit_mesh, "legacy": auto_mesh}

# Each takes an array with the sharding `s`, and gives back its values, placed in the same way.
KEEPERS = {
    "jit": lambda x, s: jax.jit(lambda x: x * 1)(x),
    "open_output": lambda x, s: jax.jit(lambda x: x * 1, out_shardings=None)(x),
    "one_open_output": lambda x, s: jax.jit(lambda x: (x * 1, x * 1), out_shardings=(on(s.mesh), None))(x)[1],
    "open_input": lambda x, s: jax.jit(lambda x: x * 1, in_shardings=None)(x),
    "one_open_input": lambda x, s: jax.jit(lambda a, x: x * 1, in_shardings=(on(s.mesh), None))(0, x),
    "compiled": lambda x, s: jax.jit(lambda x: x * 1).lower(x).compile()(x),
    "donating": lambda x, s: jax.jit(lambda x: x * 1, donate_argnums=0)(x),
    "vjp": lambda x, s: jax.vjp(jax.jit(lambda x: x * 1, out_shardings=None), x)[1](x)[0],
    "vmap": lambda x, s: jax.vmap(jax.jit(lambda x: x * 1, out_shardings=None))(x),
    "shard_map": lambda x, s: jax.jit(shard_map(lambda x: x * 1, s.mesh, s.spec, s.spec))(x),
    "copy": lambda x, s: jnp.array(x),
    "no_target": lambda x, s: jax.device_put(x),
    "from_callback": lambda x, s: jax.make_array_from_callback(x.shape, s, np.asarray(x).__getitem__),
    "from_shards": lambda x, s: jax.make_array_from_single_device_arrays(
        x.shape, s, [shard.data for shard in x.addressable_shards]
    ),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/44ef14da8f15ec1d5487e8e772771d99269019cd"),
    operation=list(KEEPERS),
    current=list(MESHES),
    needs=[has.devices(2), SET_MESH.when(current=["auto", "explicit"])],
    full=[("operation", "current")],
    slow=True,
)
def test_a_current_mesh_leaves_open_shardings_open(operation, current):
    """Under its own mesh, an array that is given no other sharding keeps its values where they are."""
    x, s = numbered(2, 2), on(MESHES[current]([2], "a", 1), None, "a")
    with control("the argument is split"):
        given = jax.device_put(x, s)
        assert holdings(given) != pieces(x, on(s.mesh)), "it is not"

    with s.mesh if current == "legacy" else set_mesh(s.mesh):
        y = KEEPERS[operation](given, s)

    assert holdings(y) == pieces(x, s), f"the result has {y.sharding}"


STRANGERS = {
    "order": lambda make: on(make([2], "a", 1), "a"),
    "replicated_order": lambda make: on(make([2], "a", 1)),
    "subset": lambda make: jax.devices()[0],
    "other_device": lambda make: jax.devices()[2],
    "superset": lambda make: on(make([3], "a")),
}


@law(
    invariant("A computation has one list of devices, and a current mesh names it."),
    argument=list(STRANGERS),
    current=["auto", "explicit"],
    needs=[has.devices(3), has.api("jax.set_mesh")],
    full=[("argument", "current")],
)
def test_a_current_mesh_refuses_arguments_on_other_devices(argument, current):
    """Under `set_mesh`, a jit refuses an argument that is committed to other devices, or in another order."""
    mesh, f = MESHES[current]([2], "a"), jax.jit(lambda x: x * 1)
    ours, theirs = jax.device_put([numbered(2)] * 2, [on(mesh, "a"), STRANGERS[argument](MESHES[current])])
    with control("it is accepted with no current mesh"):
        f(theirs)

    with jax.set_mesh(mesh):
        f(ours)
        with np.testing.assert_raises_regex(ValueError, "incompatible devices|should match"):
            f(theirs)


def takes_none():
    with contextlib.suppress(ValueError), jax.set_mesh(None):
        return True


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.set_mesh.html"),
    current=["auto", "explicit"],
    needs=[has.devices(2), has.api("jax.set_mesh"), has.feature("set_mesh does not take None", takes_none)],
)
def test_no_mesh_can_be_made_current(current):
    """Inside `set_mesh(None)` a jit runs as if there were no mesh, and afterwards the outer one is back."""
    devices = lambda: jax.jit(lambda x: x * 1)(numbered(2)).devices()
    with control("a result is on one device at first"):
        assert len(before := devices()) == 1, "it is not"

    with jax.set_mesh(MESHES[current]([2], "a")):
        with jax.set_mesh(None):
            assert jax.sharding.get_abstract_mesh().empty and devices() == before, "the outer mesh still acts"
        assert len(devices()) == 2, "the outer mesh is not back"


@law(
    invariant("vmap(f) means the same however its batch is sharded."),
    style=["jit", "eager"],
    needs=[has.devices(4), has.api("jax.set_mesh")],
    slow=True,
)
def test_a_map_under_vmap_leaves_the_axis_of_the_batch_alone(style):
    """A `shard_map` on the current mesh can be vmapped over a batch that is split over another axis."""
    x, mesh = numbered(2, 4), explicit_mesh([2, 2], "ab", 1)
    with control("the batch can be placed"):
        given = jax.device_put(x, on(mesh, "a", "b"))
    f = jax.vmap(jax.shard_map(lambda x: jax.lax.psum(x, "b"), in_specs=P("b"), out_specs=P()))

    with jax.set_mesh(mesh):
        y = jax.jit(f)(given) if style == "jit" else f(given)

    assert holdings(y) == pieces(x[:, :2] + x[:, 2:], on(mesh, "a")), f"got {y.tolist()} on {y.sharding}"
