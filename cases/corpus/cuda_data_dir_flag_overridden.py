# /// script
# dependencies = ["jax", "numpy", "jax-cuda12-plugin", "nvidia-cuda-nvcc-cu12"]
#
# [tool.jaxconform]
# area = "compile_options"
# stage = "compiled"
# ///
"""xla_gpu_cuda_data_dir chooses the ptxas that runs when it is given in XLA_FLAGS."""

import importlib.util
import os
import pathlib
import sys
import tempfile

os.environ["JAX_PLATFORMS"] = "cpu"  # The GPU is only described.
os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"

wheels = pathlib.Path(importlib.util.find_spec("nvidia").submodule_search_locations[0])
nvcc = min(wheels.glob("*/bin/ptxas")).parents[1]  # CUDA 13 or 12.
data_dir = pathlib.Path(tempfile.mkdtemp())
(data_dir / "nvvm").symlink_to(nvcc / "nvvm")
(data_dir / "bin").mkdir()
spy = f"case \"$*\" in *-arch=*) touch '{data_dir}/used';; esac; exec '{nvcc}/bin/ptxas' \"$@\""
(data_dir / "bin/ptxas").write_text(f"#!/bin/sh\n{spy}\n")
(data_dir / "bin/ptxas").chmod(0o755)
os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={data_dir}"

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

x = jax.ShapeDtypeStruct((128,), "float32", sharding=NamedSharding(Mesh(devices, "gpu"), PartitionSpec()))
jax.jit(jax.lax.sin).lower(x).compile()

assert (data_dir / "used").exists(), "the ptxas in the data dir never ran"
