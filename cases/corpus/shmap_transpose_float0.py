# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/commit/9500bd451a"
# devices = 2
# ///
"""The gradient of scanned shard_maps that pass an integer operand along gives float0 for it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

if hasattr(jax, "shard_map"):
    from jax import shard_map

    unchecked = {"check_vma": False}
else:
    from jax.experimental.shard_map import shard_map

    unchecked = {"check_rep": False}

mesh = Mesh(jax.devices()[:2], ("x",))


@jax.custom_vjp
def both(x, count):
    return x, count


@jax.custom_vjp
def first(x, count):
    return x


both.defvjp(lambda x, count: ((x, count), None), lambda _, cotangents: cotangents)
first.defvjp(
    lambda x, count: (x, jnp.zeros(count.shape, "int32")), lambda zeros, cotangent: (cotangent, zeros)
)


def total(x, count):
    return jax.lax.psum(first(x, count).sum(), "x")


def loss(xs, counts):
    produce = shard_map(both, mesh=mesh, in_specs=P("x"), out_specs=(P("x"), P()), **unchecked)
    consume = shard_map(total, mesh=mesh, in_specs=(P("x"), P()), out_specs=P())
    pairs = jax.lax.map(lambda pair: produce(*pair), (xs, counts))
    return jax.lax.map(lambda pair: consume(*pair), pairs).sum()


gradient = jax.jit(jax.grad(loss, (0, 1), allow_int=True))
got, of_counts = gradient(np.zeros((3, 4), "float32"), np.zeros((3, 4), "int32"))

assert of_counts.dtype == jax.dtypes.float0, f"the gradient of the integers is {of_counts.dtype}"
np.testing.assert_array_equal(got, np.ones((3, 4)), err_msg="wrong values")
