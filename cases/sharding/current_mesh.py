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
from jaxconform.kit.subcases import subcase

SET_MESH = has.api("jax.sharding.AxisType")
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
    needs=[
        has.devices(2),
        SET_MESH.when(current=["auto", "explicit"]),
    ],
    full=[("operation", "current")],
    slow=True,
)
def test_a_current_mesh_leaves_open_shardings_open(operation, current):
    """Under its own mesh, an array that is given no other sharding keeps its values where they are."""
    x = numbered(2, 2)
    s = on(MESHES[current]([2], "a", 1), None, "a")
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
    mesh = MESHES[current]([2], "a")
    f = jax.jit(lambda x: x * 1)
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
    stated("https://github.com/jax-ml/jax/commit/cb26766b3a4f64faea83d3d84c561720fc02d435"),
    current=["auto", "explicit"],
    needs=[has.devices(2), has.api("jax.set_mesh"), has.feature("set_mesh does not take None", takes_none)],
)
def test_no_mesh_can_be_made_current(current):
    """Inside `set_mesh(None)` a jit runs as if there were no mesh, and afterwards the outer one is back."""
    devices = lambda: jax.jit(lambda x: x * 1)(numbered(2)).devices()
    with control("a result is on one device at first"):
        before = devices()
        assert len(before) == 1, "it is not"

    with jax.set_mesh(MESHES[current]([2], "a")):
        with jax.set_mesh(None):
            mesh = jax.sharding.get_abstract_mesh()
            inside = devices()
        with subcase("inside"):
            assert mesh.empty and inside == before, "the outer mesh still acts"
        with subcase("afterwards"):
            assert len(devices()) == 2, "the outer mesh is not back"


SPEC_USERS = {
    "device_put": lambda spec: lambda x: jax.device_put(x, spec),
    "out_shardings": lambda spec: jax.jit(abs, out_shardings=spec),
    "in_shardings": lambda spec: jax.jit(abs, in_shardings=spec),
    "constraint": lambda spec: jax.jit(lambda x: jax.lax.with_sharding_constraint(x, spec)),
    "eager_constraint": lambda spec: lambda x: jax.lax.with_sharding_constraint(x, spec),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.set_mesh.html"),
    route=list(SPEC_USERS),
    needs=[has.devices(2), has.api("jax.set_mesh")],
    slow=True,
)
def test_a_bare_spec_means_the_current_mesh(route):
    """A `PartitionSpec` given alone is read on the mesh of the moment, whichever was current before."""
    x = numbered(2, 2)
    spec = P("a")
    f = SPEC_USERS[route](spec)
    meshes = [auto_mesh([2], "a"), auto_mesh([2], "a", 1), auto_mesh([1, 2], "ab"), auto_mesh([1], "a")]
    with control("the meshes place values differently"):
        assert len({str(pieces(x, on(mesh, "a"))) for mesh in meshes}) == 4, "they do not"

    for mesh in 2 * meshes:
        with jax.set_mesh(mesh):
            y = f(x)
        with subcase("placement"):
            assert holdings(y) == pieces(x, on(mesh, "a")), f"under {mesh} the result has {y.sharding}"
        with subcase("mesh"):
            assert y.sharding.mesh == mesh, f"under {mesh} the result is on {y.sharding.mesh}"


@law(
    stated("https://github.com/jax-ml/jax/commit/653f65452d4a0b793b8e66f4a81057426f9648b0"),
    inner=["names", "order", "types"],
    leave=["normally", "by_error"],
    needs=[has.devices(2), SET_MESH],
)
def test_leaving_a_mesh_context_restores_the_outer_mesh(inner, leave):
    """Inside nested mesh contexts new arrays go to the innermost mesh, and afterwards to the outer again."""
    outer = explicit_mesh([2], "a")
    mesh = (
        auto_mesh([2], "a") if inner == "types" else explicit_mesh([2], "b" if inner == "names" else "a", 1)
    )
    current = lambda: (jax.sharding.get_abstract_mesh(), getattr(jnp.zeros(2).sharding, "mesh", None))
    with control("there is no mesh at first"):
        before = current()
        assert before[1] is None, "there is one"

    with set_mesh(outer):
        with contextlib.suppress(KeyError), set_mesh(mesh):
            with subcase("inner"):
                assert current() == (mesh.abstract_mesh, mesh), f"inside, the mesh is {current()}"
            if leave == "by_error":
                raise KeyError
        with subcase("outer"):
            assert current() == (outer.abstract_mesh, outer), (
                f"after the inner block, the mesh is {current()}"
            )
    with subcase("afterwards"):
        assert current() == before, f"after both blocks, the mesh is {current()}"
