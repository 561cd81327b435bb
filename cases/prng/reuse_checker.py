"""The reuse checker refuses a second use of a key, and nothing else."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.keys import make_keys
from jaxconform.kit.subcases import subcases

# Each hands on the keys of a vector of two, none of them twice, as a list of vectors.
HANDOVERS = {
    "slices": lambda keys: [keys[:1], keys[1:]],
    "nothing": lambda keys: [keys[:0]],
    "device_put": lambda keys: jax.device_put([keys[:1], keys[1:]]),
    "constraint": lambda keys: [
        lax.with_sharding_constraint(keys, jax.sharding.SingleDeviceSharding(jax.devices()[0]))
    ],
    "unstack": lambda keys: [key[None] for key in jnp.unstack(keys)],
    "split": lambda keys: jnp.split(keys, 2),
    "stack": lambda keys: [jnp.stack([keys[0], keys[1]])],
    "concatenate": lambda keys: [jnp.concatenate([keys[:1], keys[1:]])],
    "transpose": lambda keys: [keys.reshape(2, 1).T[0]],
    "checkpoint": lambda keys: [jax.checkpoint(lambda keys: keys)(keys)],
    "cond": lambda keys: [lax.cond(True, lambda keys: keys, lambda keys: keys, keys)],
}


@law(
    invariant("Moving a key draws nothing from it, so it cannot repeat a draw."),
    handover=HANDOVERS,
    needs=[has.api("jax.numpy.unstack").when(handover="unstack")],
    full=["handover"],
)
def test_moving_a_key_is_no_use_of_it(handover):
    """With jax_debug_key_reuse, keys that were only moved or regrouped may each be used once."""
    use = jax.vmap(lambda key: [jax.random.bits(child) for child in jax.random.split(key)])

    def trace():
        return jax.jit(lambda keys: [use(part) for part in HANDOVERS[handover](keys)]).trace(make_keys([2]))

    with control("it works without the checker"):
        trace()
    with jax.debug_key_reuse(True):
        trace()


# Each looks at a key, and draws nothing from it.
GLANCES = {
    "key_data": jax.random.key_data,
    "clone": jax.random.clone,
    "fold_in": lambda key: jax.random.fold_in(key, 1),
    "debug_callback": lambda key: jax.debug.callback(lambda key: None, key),
    "debug_print": lambda key: jax.debug.print("{}", key),
    "equality": lambda key: key == key,
}


@law(
    invariant("vmap(f) is f applied to each slice, so it reuses a key only if f does."),
    glance=GLANCES,
    config={"jax_debug_key_reuse": True},
    full=["glance"],
)
def test_vmap_adds_no_use_of_a_key(glance):
    """What the checker lets a function do with a key before and after its draw, it lets it do under vmap."""
    orders = {
        "before": lambda key: (GLANCES[glance](key), jax.random.bits(key))[1],
        "after": lambda key: (jax.random.bits(key), GLANCES[glance](key))[0],
    }

    for order in subcases(orders):
        if not error_of(jax.jit(orders[order]).trace, make_keys([])):
            jax.jit(jax.vmap(orders[order])).trace(make_keys([3]))


@law(
    stated("https://docs.jax.dev/en/latest/jax.experimental.key_reuse.html"),
    first=["bits", "split", "jit", "vmap", "scan"],
    config={"jax_debug_key_reuse": True},
)
def test_the_reuse_checker_sees_a_second_use(first):
    """With jax_debug_key_reuse, drawing from a key that was already consumed raises."""
    use = {
        "bits": lambda key: jax.random.bits(key),
        "split": lambda key: jax.random.split(key),
        "jit": lambda key: jax.jit(jax.random.normal)(key),
        "vmap": lambda key: jax.vmap(lambda x: x + jax.random.bits(key))(np.uint32([1, 2])),
        "scan": lambda key: lax.scan(lambda k, _: tuple(jax.random.split(k)), key, length=2),
    }
    with control("a clone may be used as well"):
        jax.jit(lambda key: (jax.random.bits(jax.random.clone(key)), use[first](key))).lower(make_keys([]))

    with np.testing.assert_raises(jax.errors.KeyReuseError):
        jax.jit(lambda key: (use[first](key), jax.random.bits(key))).lower(make_keys([]))
