"""Plain Optax on Explicit axes: sharded weights, bfloat16, remat, a schedule and accumulated gradients."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import AxisType
from jax.sharding import PartitionSpec as P

jax.set_mesh(jax.make_mesh((4,), ("data",), axis_types=(AxisType.Explicit,)))
schedule = optax.warmup_cosine_decay_schedule(1e-4, 1e-2, 3, 12)
optimizer = optax.MultiSteps(optax.chain(optax.clip_by_global_norm(1.0), optax.lion(schedule)), 2)


@jax.checkpoint
def layer(x, weights):
    return x + jax.nn.silu(jnp.dot(x, weights.astype(jnp.bfloat16), out_sharding=P("data"))), None


def loss_of(params, x, y):
    x, _ = jax.lax.scan(layer, x.astype(jnp.bfloat16), params["layers"])
    return optax.huber_loss(x.astype(jnp.float32) @ params["head"], y).mean()


@jax.jit
def train_step(params, state, x, y):
    loss, grads = jax.value_and_grad(loss_of)(params, x, y)
    updates, state = optimizer.update(grads, state, params)
    return optax.apply_updates(params, updates), state, loss


rng = np.random.default_rng(0)
normal = lambda shape, *axes: jax.device_put(rng.normal(size=shape).astype("float32"), P(*axes))
params = {"layers": normal((3, 32, 32), None, "data") / 6, "head": normal(32) / 6}
state = optimizer.init(params)
for _ in range(12):
    params, state, loss = train_step(params, state, normal((16, 32), "data"), normal(16, "data"))
print(loss)
