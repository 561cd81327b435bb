"""Host callbacks and custom partitioning rules, which each get the block of one device."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.mappers import partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, typed_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

SHARDY = "jax_use_shardy_partitioner"
# Releases from before axis types had only a part of Shardy.
BOTH_PARTITIONERS = [has.option(SHARDY), has.api("jax.sharding.AxisType")]


def partitioner_config(partitioner):
    return {} if partitioner == "default" else {SHARDY: not jax.config.values.get(SHARDY)}


CALLBACKS = {
    "pure": lambda f, like, x: jax.pure_callback(f, like, x),
    "io": lambda f, like, x: io_callback(f, like, x),
    "debug": lambda f, like, x: jax.debug.callback(f, x) or like,
}


@law(
    stated("https://docs.jax.dev/en/latest/external-callbacks.html"),
    callback=CALLBACKS,
    results=[1, 2, 0],
    partitioner=["default", "other"],
    needs=[has.devices(2), *(need.when(partitioner=["other"]) for need in BOTH_PARTITIONERS)],
    valid=lambda callback, results: {"pure": results > 0, "io": results != 1, "debug": not results}[callback],
    config=partitioner_config,
    full=[("callback", "results", "partitioner")],
    slow=True,
)
def test_a_mapped_callback_gets_each_block_and_returns_to_its_device(callback, results, partitioner):
    """In a shard_map, a callback is called once with each block, and each of its results stays there."""
    x, seen = shuffled(4), []

    def host(block):
        seen.append(np.asarray(block).tolist())
        return [np.asarray(block)[::-1] + k for k in range(results)]

    body = lambda block: CALLBACKS[callback](host, [block] * results, block)
    got = jax.jit(shard_map(body, auto_mesh([2], "x", shift=1), P("x"), P("x"), check=False))(x)
    jax.effects_barrier()

    np.testing.assert_array_equal(got, [x[[1, 0, 3, 2]] + k for k in range(results)])
    assert sorted(seen) == sorted(x.reshape(2, 2).tolist()), f"the callback gets {seen}"


def row_sums(x):
    return jnp.cumsum(x, 1)


def partitioned_by_rows(mesh):
    """`row_sums`, with rules that split its rows over "x" and keep each row whole."""
    f, rows = custom_partitioning(row_sums), on(mesh, "x")
    rules = {
        "partition": lambda mesh, arguments, result: (mesh, row_sums, rows, (rows,)),
        "infer_sharding_from_operands": lambda mesh, arguments, result: rows,
    }
    if "sharding_rule" in inspect.signature(f.def_partition).parameters:
        rules["sharding_rule"] = "i j -> i j"
    f.def_partition(**rules)
    return f


@law(
    stated("https://docs.jax.dev/en/latest/jax.experimental.custom_partitioning.html"),
    spec=[("x",), (None, "x"), ("y", "x")],
    partitioner=["default", "other"],
    needs=[has.devices(4), *(need.when(partitioner=["other"]) for need in BOTH_PARTITIONERS)],
    config=partitioner_config,
    full=["spec", "partitioner"],
    share=0.3,
    slow=True,
)
def test_a_custom_partitioning_gets_the_blocks_that_it_asks_for(spec, partitioner):
    """However its argument is sharded, a function with its own partitioning rule gives its plain result."""
    x, mesh = shuffled(4, 4), auto_mesh([2, 2], "xy")

    got = jax.jit(partitioned_by_rows(mesh))(jax.device_put(x, on(mesh, *spec)))

    np.testing.assert_array_equal(got, np.cumsum(x, 1))


EFFECTS = {
    "debug": lambda f, x: jax.debug.callback(f, x),
    "io": lambda f, x: io_callback(f, None, x),
    "ordered_io": lambda f, x: io_callback(f, None, x, ordered=True),
}


@law(
    invariant("A map runs its body once for each device, however few its devices, operands or results."),
    effect=EFFECTS,
    devices=[1, 2],
    partitioner=["default", "other"],
    needs=BOTH_PARTITIONERS,
    config=partitioner_config,
    full=[("effect", "devices", "partitioner")],
    slow=True,
)
def test_a_map_has_its_effects_with_no_operand_or_result(effect, devices, partitioner):
    """Each device calls back with its own index, whether or not anything goes into the map or comes out."""
    mesh = auto_mesh([devices], "x")

    for operands, results in subcases([(1, 1), (1, 0), (0, 0)]):
        seen = []

        def body(*blocks, seen=seen, results=results):
            EFFECTS[effect](lambda i: seen.append(int(i)), jax.lax.axis_index("x"))
            return blocks[:results]

        mapped = shard_map(body, mesh, P("x"), P("x"), check=False)
        f = jax.jit(lambda x: (-x, mapped(*[x] * operands)))  # noqa: B023
        jax.block_until_ready(f(jax.device_put(np.ones(2), on(mesh, "x"))))
        jax.effects_barrier()
        assert sorted(seen) == list(range(devices)), f"the calls came from {seen}"


@law(
    invariant("A rule gets the mesh of its program, of which the names, the order and the types are parts."),
    kind=["Auto", "Explicit"],
    needs=[has.devices(4), has.api("jax.set_mesh")],
    full=["kind"],
    slow=True,
)
def test_a_custom_partitioning_is_given_the_mesh_of_its_caller(kind):
    """The mesh that a partitioning rule is given equals the one that its argument lies on."""
    mesh, seen = typed_mesh([2, 2], "xy", [kind, kind], shift=1), []
    f = custom_partitioning(row_sums)

    def partition(given, arguments, result):
        seen.append(given)
        return given, row_sums, result.sharding, (arguments[0].sharding,)

    f.def_partition(partition=partition, sharding_rule="i j -> i j")
    jax.jit(f).lower(jax.device_put(shuffled(4, 4), on(mesh, "x"))).compile()

    assert seen and set(seen) == {mesh}, f"it is given {seen}"


@law(
    invariant("A callback does not mind how many meshes the rest of its program has."),
    callback=CALLBACKS,
    needs=[has.devices(4)],
    full=["callback"],
    slow=True,
)
def test_a_callback_works_in_a_program_with_two_meshes(callback):
    """A callback gets the whole array, when that has come from one mesh to another of the same devices."""
    x, seen = shuffled(4, 4), []

    def f(x):
        x = jax.lax.with_sharding_constraint(x, on(auto_mesh([4], "z"), "z"))
        return CALLBACKS[callback](lambda x: seen.append(np.asarray(x)) or seen[-1], x, x)

    got = jax.jit(f)(jax.device_put(x, on(auto_mesh([2, 2], "xy"), "y", "x")))
    jax.effects_barrier()

    np.testing.assert_array_equal([got, *seen], [x, x], "wrong values")


@law(
    stated("https://github.com/jax-ml/jax/commit/3681960427"),
    needs=[has.devices(4)],
    isolation="fresh",
    slow=True,
)
def test_a_debug_callback_works_in_a_partly_manual_map():
    """In a map that leaves one axis to the compiler, a debug callback gets each block of the other."""
    x, seen = shuffled(4), []
    body = lambda block: jax.debug.callback(lambda block: seen.append(tuple(np.asarray(block))), block)

    jax.jit(partial_shard_map(body, auto_mesh([2, 2], "xy"), P("x"), None, {"x"}))(x)
    jax.effects_barrier()

    assert set(seen) == set(map(tuple, x.reshape(2, 2))), f"the callback gets {seen}"
