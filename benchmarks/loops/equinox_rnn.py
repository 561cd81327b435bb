"""An Equinox GRU with filtered transformations and donation, split by data."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


class Model(eqx.Module):
    cell: eqx.nn.GRUCell
    head: eqx.nn.MLP

    def __call__(self, sequence):
        last, _ = jax.lax.scan(lambda h, x: (self.cell(x, h), None), jnp.zeros(16), sequence)
        return self.head(last)


mesh = Mesh(np.array(jax.devices()), ("data",))
split, whole = NamedSharding(mesh, P("data")), NamedSharding(mesh, P())
optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adabelief(3e-3))


@eqx.filter_jit(donate="all")
def train_step(model, state, x, y):
    def loss_of(model):
        return optax.sigmoid_binary_cross_entropy(jax.vmap(model)(x), y).mean()

    loss, grads = eqx.filter_value_and_grad(loss_of)(model)
    updates, state = optimizer.update(grads, state)
    return *eqx.filter_shard((eqx.apply_updates(model, updates), state), whole), loss


@eqx.filter_jit
def predict(model, x):
    return jax.vmap(model)(x) > 0


first, second = jax.random.split(jax.random.key(0))
model = Model(eqx.nn.GRUCell(2, 16, key=first), eqx.nn.MLP(16, "scalar", 16, 1, key=second))
model, state = eqx.filter_shard((model, optimizer.init(eqx.filter(model, eqx.is_array))), whole)
rng = np.random.default_rng(0)
for _ in range(12):
    x = rng.normal(size=(16, 10, 2)).astype("float32")
    y = (x.sum((1, 2)) > 0).astype("float32")
    model, state, loss = train_step(model, state, *eqx.filter_shard((x, y), split))
print(loss, predict(model, jax.device_put(x, split)).mean())
