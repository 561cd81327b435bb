# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# stage = "compiled"
# ///
"""A cumulative sum compiles for GPUs, however its result is sharded."""

import os

os.environ.update(JAX_PLATFORMS="cpu", JAX_SKIP_CUDA_CONSTRAINTS_CHECK="1")
import jax
import numpy as np
from jax import lax
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

config = 'platform_name: "CUDA" gpu_device_info {cuda_compute_capability {major: 9} core_count: 100 '
config += "threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048 fpus_per_core: 64 "
config += "shared_memory_per_block: 32768 shared_memory_per_core: 65536 device_memory_size: 8000000000 "
config += "block_dim_limit_x: 65535 block_dim_limit_y: 65535 memory_bandwidth: 9000000000 clock_rate_ghz: 1}"
gpus = topologies.get_topology_desc(platform="cuda", target_config=config, topology="1x1x8").devices
mesh = Mesh(np.array(gpus[:2]), ("a",))


def f(x):
    x = lax.cumsum(x, axis=2)
    return lax.with_sharding_constraint(x, NamedSharding(mesh, P(None, None, "a")))


x = jax.ShapeDtypeStruct((2, 1, 4), "float32", sharding=NamedSharding(mesh, P()))
jax.jit(f).lower(x).compile()
