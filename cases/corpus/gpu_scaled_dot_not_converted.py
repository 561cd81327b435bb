# /// script
# dependencies = ["jax", "numpy", "jax-cuda12-plugin", "nvidia-cuda-nvcc-cu12"]
#
# [tool.jaxconform]
# area = "compile_options"
# stage = "compiled"
# api = ["jax.lax.scaled_dot"]
# ///
"""A scaled_dot can be compiled ahead of time for a GPU."""

import os
import sys

os.environ["JAX_PLATFORMS"] = "cpu"  # The GPUs are only described.
os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"

import jax
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding, PartitionSpec

GPU = """platform_name: "CUDA" gpu_device_info {
    cuda_compute_capability { major: 9 } core_count: 100 fpus_per_core: 64 clock_rate_ghz: 1
    threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048 block_dim_limit_x: 65535
    shared_memory_per_block: 32768 memory_bandwidth: 1000000000 device_memory_size: 1000000000 }"""
try:
    devices = topologies.get_topology_desc(platform="cuda", target_config=GPU, topology="1x1x2").devices
except Exception as error:
    print("this CUDA plugin cannot describe a GPU:", type(error).__name__)
    sys.exit(77)

x = jax.ShapeDtypeStruct((32, 32), "bfloat16", sharding=NamedSharding(Mesh(devices, "a"), PartitionSpec()))
product = jax.jit(lambda x: jax.lax.scaled_dot(x, x))

assert product.lower(x).compile().as_text(), "there is no program"
