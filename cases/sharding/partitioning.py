"""A partitioned program has the values and effects of the whole one."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

# Each moves the rows of a matrix of the shape (16, 4) across the borders of its shards.
ROW_MOVES = {
    "concatenate": lambda x: jnp.concatenate([x[:4], x]),
    "update": lambda x: x.at[:-1].set(x[1:]).at[-1].set(1.0),
    "roll": lambda x: jnp.roll(x, 3, 0),
    "stride": lambda x: x[::-3],
    "pad": lambda x: jax.lax.pad(x, 1.0, [(1, 2, 1), (0, 0, 0)]),
    "reshape": lambda x: x.reshape(2, -1).T,
    "scatter": lambda x: x.at[np.array([1, 9, 1])].add(x[:3]),
}


@law(
    invariant("A sharding says where values are, and not what they are."),
    operation=list(ROW_MOVES),
    needs=[has.devices(8)],
    share=0.3,
    slow=True,
)
def test_values_do_not_depend_on_sharding(operation):
    """An operation gives the same values on a sharded argument as on one device."""
    x = numbered(16, 4)
    f = jax.jit(ROW_MOVES[operation])
    with control("the operation works on one device"):
        want = f(x)
    for spec in subcases(["a", ("a", "b")]):
        got = f(jax.device_put(x, on(auto_mesh([4, 2], "ab"), spec)))
        np.testing.assert_array_equal(got, want, f"sharding over {spec} changed the values")


@law(
    stated("https://github.com/jax-ml/jax/issues/25671"),
    counts=[(1, 2), (2, 1), (2, 3)],
    needs=[has.devices(3)],
    isolation="fresh",
    slow=True,
)
def test_ordered_effects_pass_from_one_mesh_to_another(counts):
    """Ordered callbacks run in the order of their calls, though the calls use different devices."""
    seen = []

    @jax.jit
    def f(x):
        io_callback(lambda x: seen.append(int(x)), None, x, ordered=True)
        return x

    call = lambda n: f(jax.device_put(np.int32(n), on(auto_mesh([n], "a")))).block_until_ready()
    call(counts[0])
    call(counts[1])
    jax.effects_barrier()
    assert seen == list(counts), f"the callback saw {seen}"
