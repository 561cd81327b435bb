"""A Flax Linen CNN with batch norm, dropout and an Inception block. With --rows, images are split by rows."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import functools
import sys

import flax.linen as nn
import jax
import numpy as np
import optax
from flax.training import train_state
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


class Net(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        x = nn.relu(nn.BatchNorm(use_running_average=not train)(nn.Conv(8, (3, 3))(x)))
        x = nn.max_pool(x, (3, 3), strides=(2, 2), padding="SAME")
        branches = nn.Conv(4, (3, 3))(x), nn.Conv(4, (1, 1))(nn.max_pool(x, (3, 3), padding="SAME"))
        x = nn.relu(jax.numpy.concatenate(branches, -1)).mean((1, 2))
        return nn.Dense(10)(nn.Dropout(0.1, deterministic=not train)(x))


class State(train_state.TrainState):
    batch_stats: dict


@functools.partial(jax.jit, donate_argnums=0)
def train_step(state, images, labels, key):
    def loss_of(params):
        variables = {"params": params, "batch_stats": state.batch_stats}
        rngs = {"dropout": jax.random.fold_in(key, state.step)}
        logits, new = state.apply_fn(variables, images, True, mutable=["batch_stats"], rngs=rngs)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), new

    (loss, new), grads = jax.value_and_grad(loss_of, has_aux=True)(state.params)
    return state.apply_gradients(grads=grads, batch_stats=new["batch_stats"]), loss


@jax.jit
def accuracy(state, images, labels):
    logits = state.apply_fn({"params": state.params, "batch_stats": state.batch_stats}, images, False)
    return (logits.argmax(-1) == labels).mean()


mesh = Mesh(np.array(jax.devices()), ("data",))
split = NamedSharding(mesh, P(None, "data") if "--rows" in sys.argv else P("data"))
rng, key = np.random.default_rng(0), jax.random.key(0)
variables = jax.jit(Net().init, static_argnums=2)(key, np.ones((1, 16, 16, 3), "float32"), False)
state = State.create(apply_fn=Net().apply, tx=optax.adamw(1e-3), **variables)
state = jax.device_put(state, NamedSharding(mesh, P()))
for _ in range(12):
    images = jax.device_put(rng.normal(size=(16, 16, 16, 3)).astype("float32"), split)
    labels = rng.integers(10, size=16)
    state, loss = train_step(state, images, labels, key)
print(loss, accuracy(state, images, labels))
