# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "compile_options"
# source = "https://github.com/jax-ml/jax/commit/b668de20ef784054e5f88baae50bc77c10852ad8"
# options = ["jax_remat3"]
# ///
"""The leak checker accepts the gradient of a scan of checkpoints."""

import jax
import jax.numpy as jnp
from jax import lax
from jax.ad_checkpoint import checkpoint_name

jax.config.update("jax_remat3", True)
policy = jax.checkpoint_policies.save_only_these_names("block")
step = lambda c, w: (
    checkpoint_name(jax.checkpoint(lambda h, w: h * jnp.sin(w), policy=policy)(c, w), "block"),
    None,
)
with jax.checking_leaks():
    jax.grad(lambda x, w: lax.scan(step, x, w)[0].sum())(jnp.ones(3), jnp.ones((2, 3)))
