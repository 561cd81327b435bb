"""Whole programs, whose results and effects must not depend on how their arguments are placed."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import on

# Each moves the rows of a matrix of the shape (16, 4) across the borders of its shards.
OPERATIONS = {
    "concatenate": lambda x: jnp.concatenate([x[:4], x]),
    "update": lambda x: x.at[:-1].set(x[1:]).at[-1].set(1.0),
    "roll": lambda x: jnp.roll(x, 3, 0),
    "stride": lambda x: x[::-3],
    "pad": lambda x: jax.lax.pad(x, 1.0, [(1, 2, 1), (0, 0, 0)]),
    "reshape": lambda x: x.reshape(2, -1).T,
    "scatter": lambda x: x.at[np.array([1, 9, 1])].add(x[:3]),
}


@law(
    stated("https://github.com/jax-ml/jax/issues/24576", "https://github.com/jax-ml/jax/issues/18434"),
    operation=list(OPERATIONS),
    needs=[has.devices(8)],
    share=0.3,
    slow=True,
)
def test_values_do_not_depend_on_sharding(operation):
    """An operation gives the same values on a sharded argument as on one device."""
    x, f = numbered(16, 4), jax.jit(OPERATIONS[operation])
    with control("the operation works on one device"):
        want = f(x)
    for spec in ["a", ("a", "b")]:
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
    f = jax.jit(lambda x: io_callback(lambda x: seen.append(int(x)), None, x, ordered=True) or x)
    call = lambda n: f(jax.device_put(np.int32(n), on(auto_mesh([n], "a")))).block_until_ready()
    with control("the first call runs"):
        call(counts[0])
    call(counts[1])
    jax.effects_barrier()
    assert seen == list(counts), f"the callback saw {seen}"


@law(
    invariant("vmap(f) is f applied to each slice, so a spec inside it speaks of the slice's dimensions."),
    place=["constraint", "device_put"],
    needs=[has.devices(2)],
)
def test_vmap_keeps_a_placement_off_its_own_dimension(place):
    """A sharding that fits each slice is accepted under `vmap`, whatever the size of the batch."""
    x, s = numbered(3, 2), on(auto_mesh([2], "a"), "a")
    f = lambda x: jax.device_put(x, s) if place == "device_put" else jax.lax.with_sharding_constraint(x, s)
    with control("a slice can be placed"):
        f(x[0])
    np.testing.assert_array_equal(jax.vmap(f)(x), x, "the values changed")


# Each returns a sharded array that it did not compute, under the settings of a jit.
PASSED_ON = {
    "closed_over": lambda x, **settings: jax.jit(lambda: x, **settings)(),
    "inner_closure": lambda x, **settings: jax.jit(lambda: jax.jit(lambda: x)(), **settings)(),
    "forwarded": lambda x, **settings: jax.jit(lambda x: x, **settings)(x),
    "forwarded_twice": lambda x, **settings: jax.jit(lambda x: (x, x), **settings)(x)[1],
    "inner_forwarded": lambda x, **settings: jax.jit(lambda x: jax.jit(lambda x: x, **settings)(x))(x),
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.jit.html"),
    route=list(PASSED_ON),
    needs=[has.devices(2)],
    slow=True,
)
def test_an_array_that_is_only_passed_on_gets_its_out_sharding(route):
    """An argument or a constant that a jit returns as it is keeps its values, and is placed as asked."""
    x, mesh = numbered(2, 2), auto_mesh([2], "a", 1)
    with control("the array is placed otherwise"):
        given, s = jax.device_put(x, on(mesh, "a")), on(mesh, None, "a")
        assert holdings(given) != pieces(x, s), "it is not"

    y = PASSED_ON[route](given, out_shardings=s)

    assert holdings(y) == pieces(x, s), f"the result has {y.sharding}"


@law(
    invariant("Reading part of an array does not depend on where its values are."),
    spec=[("a",), (None, "a"), ()],
    needs=[has.devices(2)],
    slow=True,
)
def test_rows_of_a_sharded_array_have_their_values(spec):
    """Iterating over a sharded array, or indexing it, gives its rows in order, also after a host copy."""
    x = numbered(2, 2)
    with control("the array has its values"):
        given = jax.device_put(x, on(auto_mesh([2], "a", 1), *spec))
        assert holdings(given) == pieces(x, given.sharding), "it does not"

    given.copy_to_host_async()

    for way, rows in {"iteration": list(given), "indexing": [given[0], given[-1]], "host": given}.items():
        assert np.asarray(rows).tolist() == x.tolist(), f"{way} gives other rows"


@law(
    invariant("A description of a result says what the result will be."),
    step=["eval_shape", "lowered", "compiled"],
    needs=[has.devices(2), has.api("jax.stages.Compiled.out_info").when(step="compiled")],
)
def test_described_results_carry_their_out_shardings(step):
    """The shapes that a jit gives ahead of time have the shardings that it was asked for, each its own."""
    x, mesh = numbered(2, 2), auto_mesh([2], "a", 1)
    f = jax.jit(lambda x: (x * 1, x * 1), out_shardings=(want := (on(mesh, "a"), on(mesh, None, "a"))))
    with control("the program lowers"):
        lowered = f.lower(x)

    if step == "eval_shape":
        shapes = f.eval_shape(x)
    else:
        shapes = (lowered if step == "lowered" else lowered.compile()).out_info

    assert tuple(each.sharding for each in shapes) == want, f"the results are described as {shapes}"
