"""What a call that fails as it runs leaves behind for later calls."""

import jax
import numpy as np
from jax.experimental import io_callback

from jaxconform import has, invariant, law
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.mappers import MAPPERS
from jaxconform.kit.subcases import subcase


def refuse_negatives(x):
    if np.any(np.asarray(x) < 0):
        raise ValueError("it is negative")
    return np.asarray(x)


CALLBACKS = {
    "unordered": lambda f, x: io_callback(f, x, x),
    "ordered": lambda f, x: io_callback(f, x, x, ordered=True),
}


@law(
    invariant("A call depends on its own arguments, and not on whether an earlier call failed."),
    callback=CALLBACKS,
    mapper=["jit", "shard_map"],
    needs=[has.devices(2).when(mapper=["shard_map"])],
    full=[("callback", "mapper")],
    isolation="fresh",
    slow=True,
)
def test_a_call_that_failed_as_it_ran_leaves_later_calls_alone(callback, mapper):
    """After a callback has raised and its error was seen, the same function and others work again."""
    wrap = jax.jit if mapper == "jit" else lambda f: MAPPERS["unchecked_shard_map"](f, 2)
    f, other = (
        wrap(lambda x, host=host: CALLBACKS[callback](host, x)) for host in (refuse_negatives, np.abs)
    )
    x = np.float32([1, 2])

    with control("a negative number makes the call fail"):
        f(x).block_until_ready()
        assert error_of(f, -x), "it does not"

    with subcase("same"):
        np.testing.assert_array_equal(f(x), x, "wrong values")
    with subcase("other"):
        np.testing.assert_array_equal(other(-x), x, "wrong values")
