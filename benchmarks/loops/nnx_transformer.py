"""A Flax NNX language model, split by data and by tensor."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import jax
import numpy as np
import optax
from flax import nnx
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P


class Model(nnx.Module):
    def __init__(self, rngs):
        def split(*axes):
            return nnx.with_partitioning(nnx.initializers.lecun_normal(), axes)

        self.embed = nnx.Embed(64, 16, embedding_init=split("model", None), rngs=rngs)
        self.norm = nnx.LayerNorm(16, rngs=rngs)
        self.attend = nnx.MultiHeadAttention(2, 16, decode=False, rngs=rngs)
        self.up = nnx.Linear(16, 32, kernel_init=split(None, "model"), rngs=rngs)
        self.down = nnx.Linear(32, 16, kernel_init=split("model", None), rngs=rngs)
        self.dropout = nnx.Dropout(0.1, rngs=rngs)

    def __call__(self, tokens):
        x = self.embed(tokens)
        x += self.attend(self.norm(x), mask=nnx.make_causal_mask(tokens))
        x += self.dropout(self.down(nnx.gelu(self.up(x))))
        return self.embed.attend(x)


@nnx.jit
def create():
    model = Model(nnx.Rngs(0))
    return model, nnx.Optimizer(model, optax.adam(1e-3), wrt=nnx.Param)


@nnx.jit
def train_step(model, optimizer, metrics, tokens):
    def loss_of(model):
        return optax.softmax_cross_entropy_with_integer_labels(model(tokens[:, :-1]), tokens[:, 1:]).mean()

    loss, grads = nnx.value_and_grad(loss_of)(model)
    optimizer.update(model, grads)
    metrics.update(values=loss)


mesh = jax.make_mesh((2, 2), ("data", "model"), axis_types=(AxisType.Auto,) * 2)
rng = np.random.default_rng(0)
with jax.set_mesh(mesh):
    (model, optimizer), metrics = create(), nnx.metrics.Average()
    for _ in range(12):
        tokens = jax.device_put(rng.integers(64, size=(8, 9)), NamedSharding(mesh, P("data")))
        train_step(model, optimizer, metrics, tokens)
    print(metrics.compute())
