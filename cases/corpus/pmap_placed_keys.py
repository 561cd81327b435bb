# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "prng"
# source = "https://github.com/jax-ml/jax/commit/aeac6b0383"
# devices = 2
# ///
"""pmap takes keys that device_put_replicated has placed for it."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax

if "device_put_replicated" not in vars(jax):
    print("this release has deprecated device_put_replicated")
    raise SystemExit(77)

jax.pmap(jax.random.key_data)(jax.device_put_replicated(jax.random.key(0), jax.devices()[:2]))
