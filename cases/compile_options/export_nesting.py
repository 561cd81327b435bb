"""An `Exported` as a part of a larger program, and what its serialization must hold."""

import jax
from jax import export
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.programs import ROW, reloaded

EXPORT = stated("https://docs.jax.dev/en/latest/export/export.html")
FLATBUFFERS = has.package("flatbuffers")

CALLERS = {
    "scan": lambda f, x: jax.lax.map(f, x[None]),
    "cond": lambda f, x: jax.lax.cond(x[0] > 0, f, f, x),
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
    "shard_map": lambda f, x: shard_map(f, auto_mesh([1], "i"), P("i"), P("i"))(x),
    "platform_branch": lambda f, x: jax.lax.platform_dependent(x, cpu=f, default=abs),
}


@law(EXPORT, caller=list(CALLERS), full=["caller"])
def test_an_export_can_be_called_wherever_its_jit_can(caller):
    """A program that can be exported with a call of a jit can be exported with a call of its `Exported`."""
    jitted = jax.jit(lambda x: jax.lax.sin(x))
    platforms = ["cuda", "cpu"] if caller == "platform_branch" else ["cpu"]
    outer = lambda f: export.export(jax.jit(lambda x: CALLERS[caller](f, x)), platforms=platforms)(ROW)
    with control("the jit can be called there"):
        want = outer(jitted).out_avals
    got = outer(export.export(jitted, platforms=["cpu"])(ROW).call)
    assert got.out_avals == want and "sine" in got.mlir_module(), "the program changed"


PLACES = {
    "single": lambda: SingleDeviceSharding(jax.devices()[0]),
    "auto": lambda: NamedSharding(auto_mesh([2], "i"), P("i")),
    "explicit": lambda: NamedSharding(explicit_mesh([2], "i"), P("i")),
}


@law(
    stated("https://github.com/jax-ml/jax/issues/21314", *EXPORT.sources),
    place=list(PLACES),
    given=["argument", "shardings"],
    needs=[FLATBUFFERS, has.devices(2), has.api("jax.sharding.AxisType").when(place="explicit")],
    full=[("place", "given")],
)
def test_the_derivative_of_a_placed_export_can_be_saved(place, given):
    """An export is serialized with its derivative, wherever its argument and result are placed."""
    s = PLACES[place]()
    jitted = jax.jit(lambda x: -x, **(dict(in_shardings=s, out_shardings=s) if given == "shardings" else {}))
    exported = export.export(jitted)(jax.device_put(ROW, s))
    derivative = export.deserialize(exported.serialize(vjp_order=1)).vjp()
    assert derivative.nr_devices == exported.nr_devices, f"it is for {derivative.nr_devices} devices"


@law(
    stated("https://github.com/jax-ml/jax/commit/5a01e41c66b22840dbc13c814cf7fef4445c3535"),
    count=[2, 2**15, 2**16],
    needs=[FLATBUFFERS, has.api("jax.sharding.AxisType")],
)
def test_serialization_keeps_any_number_of_devices(count):
    """An export for an abstract mesh of any size comes back for that many devices."""
    sharding = NamedSharding(jax.sharding.AbstractMesh((count,), ("i",)), P("i"))
    x = jax.ShapeDtypeStruct((count,), "float32", sharding=sharding)
    exported = export.export(jax.jit(lambda x: -x), platforms=["cpu"])(x)
    assert reloaded(exported).nr_devices == count, "the number of devices changed"


@law(
    stated("https://github.com/jax-ml/jax/commit/561c90ab0b510ec0e0c25a6606793b5a5b046452"),
    reads_leaves=[False, True],
    needs=[FLATBUFFERS, has.api("jax.export.register_pytree_node_serialization")],
)
def test_serialization_keeps_registered_nodes(reads_leaves):
    """A registered pytree node survives serialization, even if building one looks at its leaves' shapes."""
    box = type("Box", (list,), {})
    build = lambda _, xs: box(x for x in xs if not reads_leaves or x.shape == ROW.shape)
    jax.tree_util.register_pytree_node(box, lambda xs: (list(xs), None), build)
    how = dict(serialize_auxdata=lambda _: b"", deserialize_auxdata=lambda _: None)
    export.register_pytree_node_serialization(box, serialized_name=f"Box{id(box)}", **how)
    exported = export.export(jax.jit(lambda x: box([x, -x])))(ROW)
    assert reloaded(exported).out_tree == exported.out_tree, "the structure changed"
