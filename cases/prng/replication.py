"""What a checked shard_map takes for the same on all devices. If it errs, one copy stands for all."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcases

GUIDE = stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html")


def assert_refused_or_replicated(body):
    f = jax.jit(shard_map(body, auto_mesh([4], "i"), P("i"), P()))
    x = shuffled(16, 4)
    if not error_of(f.trace, x):
        copies = np.array([shard.data for shard in f(x).addressable_shards])
        assert (copies == copies[0]).all(), "the result passes for replicated, and its copies differ"


@law(GUIDE, collective=COLLECTIVES, needs=[has.devices(4)], full=["collective"], slow=True)
def test_a_collective_passes_for_replicated_only_if_it_is(collective):
    """With groups or without, a result that may leave a map as replicated is the same on every device."""
    with control("a sum over all devices may"):
        jax.jit(shard_map(lambda x: lax.psum(x, "i"), auto_mesh([4], "i"), P("i"), P())).trace(np.ones(4))
    calls = {
        "all": CALLS[collective](4)[0],
        "groups": {**CALLS[collective](4)[0], "axis_index_groups": [[0, 1], [2, 3]]},
    }

    for call in subcases(calls):
        assert_refused_or_replicated(lambda x: COLLECTIVES[collective](x, "i", **calls[call]))  # noqa: B023


# Each takes a number that varies and a vector that does not. Only that number makes the result vary.
DEPENDENCES = {
    "predicate": lambda n, w: lax.cond(n > 1, lambda: w, lambda: -w),
    "switch": lambda n, w: lax.switch(n, [lambda: w, lambda: -w]),
    "trips": lambda n, w: lax.while_loop(lambda y: y[0] < n, lambda y: y + 1, w),
    "later_carry": lambda n, w: lax.scan(lambda c, _: ((c[1], c[1] + n), None), (w, w), length=2)[0][0],
    "start": lambda n, w: lax.dynamic_slice(w, [n], [1]),
    "written_at": lambda n, w: lax.dynamic_update_slice(w, w[:1], [n]),
    "index": lambda n, w: w[jnp.stack([n, n])],
    "scattered_at": lambda n, w: w.at[n].add(1),
    "sort_key": lambda n, w: lax.sort((w * (n - 1), w))[1],
    "padding": lambda n, w: lax.pad(w, n, [(1, 0, 0)]),
    "initial_value": lambda n, w: lax.reduce(w, n * 9, lax.max, [0]),
    "window_start": lambda n, w: lax.reduce_window(w, n * 9, lax.max, (2,), (1,), "VALID"),
    "tangent": lambda n, w: jax.jvp(jnp.sin, [w.astype("float32")], [(w * n).astype("float32")])[1],
    "export": lambda n, w: export.export(jax.jit(jnp.add))(np.int32(0), np.int32(0)).call(n, w[0]),
    "key": lambda n, w: jax.random.key_data(jax.random.fold_in(jax.random.key(0), n)),
    "barrier": lambda n, w: lax.optimization_barrier((w, w + n))[1],
    "checkpoint": lambda n, w: jax.checkpoint(lambda w: w + n)(w),
    "jit": lambda n, w: jax.jit(lambda w: w + n)(w),
}


@law(
    GUIDE,
    dependence=DEPENDENCES,
    needs=[has.devices(4), has.api("jax.shard_map")],
    full=["dependence"],
    slow=True,
)
def test_nothing_that_depends_on_its_device_passes_for_replicated(dependence):
    """A result that varies only through an index, a predicate or a closure is not taken for replicated."""
    with control("it can be traced where nothing varies"):
        jax.eval_shape(DEPENDENCES[dependence], np.int32(1), np.arange(4, dtype="int32"))

    assert_refused_or_replicated(
        lambda x: DEPENDENCES[dependence](lax.axis_index("i"), jnp.arange(4, dtype="int32"))
    )
