"""A function lowers to one text, and so has one persistent key, however its names and objects hash."""

import re

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.ad_checkpoint import checkpoint_name
from jax.experimental import checkify, io_callback
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.features import accumulate, new_ref
from jaxconform.kit.mappers import partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.shardings import on


def grad(f):
    return jax.grad(lambda x: f(x).sum())


def mapped(f, names, spec=(), check=True):
    """A shard_map over three axes, whose result is split over all of them."""
    return shard_map(f, auto_mesh([2, 2, 2], names), P(*spec), P(names), check)


def closing_over_many(stage, x):
    """Stages a function that closes over several traced values."""
    values = [x + k for k in range(4)]
    return stage(lambda y: sum(jnp.sin(y * value) for value in values))(x)


def saving_by_name(names):
    policy = jax.checkpoint_policies.save_only_these_names(*names)
    f = lambda x: jnp.sin(sum(checkpoint_name(jnp.sin(x + k), name) ** 2 for k, name in enumerate(names)))
    return jax.checkpoint(f, policy=policy)


def writing_refs(x):
    refs = [new_ref(x + k) for k in range(4)]
    lax.fori_loop(0, 2, lambda i, y: sum(accumulate(ref, y) for ref in refs), x)
    return [ref[...] for ref in refs]


def with_effects(x):
    jax.debug.callback(print, x, ordered=True)
    return io_callback(np.negative, x, x, ordered=True)


def with_metadata(names, x):
    from jax.experimental.xla_metadata import set_xla_metadata

    with set_xla_metadata(**dict.fromkeys(names, "on")):
        return x * x


# Each takes three names, and gives a function of a vector of 8 floats.
PROGRAMS = {
    "axis_index": lambda n: mapped(lambda x: x * lax.axis_index(n), n),
    "shared_gradient": lambda n: grad(mapped(jnp.sin, n)),
    "unchecked_gradient": lambda n: grad(mapped(jnp.sin, n, check=False)),
    "residuals": lambda n: grad(mapped(lambda x: jnp.sin(x.sum()) * x, n, [n])),
    "partly_manual": lambda n: grad(
        partial_shard_map(jnp.sin, auto_mesh([2, 2, 2], n), P(), P(), set(n[1:]))
    ),
    "unreduced": lambda n: (
        lambda x: jnp.dot(x, x, out_sharding=jax.typeof(x).sharding.update(spec=P(unreduced=set(n))))
    ),
    "einsum": lambda n: (
        lambda x: jnp.einsum(*sum([[jnp.outer(x, x), ix] for ix in (n[:2], n[1:], n[::2])], []))
    ),
    "keywords": lambda n: lambda x: jax.jit(lambda **kw: kw)(**{name: x + k for k, name in enumerate(n)}),
    "saved_names": lambda n: grad(saving_by_name(n)),
    "metadata": lambda n: lambda x: with_metadata(n, x),
    "cond": lambda n: grad(lambda x: closing_over_many(lambda f: lambda y: lax.cond(y[0] > 0, f, f, y), x)),
    "scan": lambda n: grad(lambda x: closing_over_many(lambda f: lambda y: lax.map(f, y), x)),
    "constants": lambda n: lambda x: [x[0] * jax.device_put(np.arange(999.0) + k) for k in range(4)],
    "refs": lambda n: lambda x: writing_refs(x),
    "effects": lambda n: lambda x: lax.cond(x[0] > 0, with_effects, with_effects, x),
    "checkify": lambda n: checkify.checkify(lambda x: x[x.astype(int)] / x, checkify.all_checks),
}


@law(
    invariant("A program whose text follows the order of a set has another key in each process"),
    program=PROGRAMS,
    needs=[
        has.devices(8),
        has.api("jax.lax.pcast").when(program=["unreduced"]),
        has.api("jax.experimental.xla_metadata.set_xla_metadata").when(program=["metadata"]),
        has.api("jax.new_ref").when(program=["refs"]),
    ],
    full=["program"],
    slow=True,
)
def test_a_program_does_not_depend_on_hashes_or_addresses(program):
    """Built again from new objects and with names that hash differently, a function has the same text."""
    texts, alive = set(), []
    # Three things have six orders, so four tries give one order by chance once in 216 runs.
    for attempt in range(4):
        names, x = tuple(f"{name}_name{attempt}" for name in "abc"), np.ones(8, "float32")
        if program == "unreduced":
            x = jax.device_put(x, on(explicit_mesh([2, 2, 2], names), names))
        f = PROGRAMS[program](names)
        # Keeping each stops the next from taking its addresses.
        alive.append(jax.jit(f).lower(x))
        # The key leaves out the addresses of callbacks.
        texts.add(re.sub(r"(?<=_name)\d|\d{12,}", "", alive[-1].as_text()))

    assert len(texts) == 1, f"one function has {len(texts)} texts"
