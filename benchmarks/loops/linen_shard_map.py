"""A Flax Linen autoencoder whose step is a shard_map, with noise of its own on each device."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import flax.linen as nn
import jax
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


class Autoencoder(nn.Module):
    @nn.compact
    def __call__(self, x, key):
        mean, spread = nn.Dense(4)(x), nn.softplus(nn.Dense(4)(x))
        code = mean + spread * jax.random.normal(key, mean.shape)
        return nn.Dense(x.shape[-1])(nn.LayerNorm()(nn.tanh(nn.Dense(16)(code))))


mesh = Mesh(np.array(jax.devices()), ("data",))
optimizer = optax.chain(optax.rmsprop(1e-3), optax.ema(0.9))


@jax.jit
@jax.shard_map(mesh=mesh, in_specs=(P(), P(), P("data"), P()), out_specs=P())
def train_step(params, state, x, key):
    key = jax.random.fold_in(key, jax.lax.axis_index("data"))
    loss_of = lambda params: jax.lax.pmean(((Autoencoder().apply(params, x, key) - x) ** 2).mean(), "data")
    loss, grads = jax.value_and_grad(loss_of)(params)
    updates, state = optimizer.update(grads, state)
    return optax.apply_updates(params, updates), state, loss


rng, key = np.random.default_rng(0), jax.random.key(0)
params = Autoencoder().init(key, np.ones((1, 12), "float32"), key)
state = optimizer.init(params)
for step in range(12):
    x = jax.device_put(rng.normal(size=(16, 12)).astype("float32"), NamedSharding(mesh, P("data")))
    params, state, loss = train_step(params, state, x, jax.random.fold_in(key, step))
print(loss)
