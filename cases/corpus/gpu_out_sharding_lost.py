# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# stage = "compiled"
# ///
"""A result has the sharding that its jit asks for, on GPUs too."""

import os

os.environ.update(JAX_PLATFORMS="cpu", JAX_SKIP_CUDA_CONSTRAINTS_CHECK="1")
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_default_matmul_precision", "highest")
config = 'platform_name: "CUDA" gpu_device_info {cuda_compute_capability {major: 9} core_count: 100 '
config += "threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048 fpus_per_core: 64 "
config += "shared_memory_per_block: 32768 shared_memory_per_core: 65536 device_memory_size: 8000000000 "
config += "block_dim_limit_x: 65535 block_dim_limit_y: 65535 memory_bandwidth: 9000000000 clock_rate_ghz: 1}"
gpus = topologies.get_topology_desc(platform="cuda", target_config=config, topology="1x1x8").devices
mesh = Mesh(np.array(gpus[:2]), ("a",))


def f(x, i, w):
    def body(x):
        def inner(x):
            x = lax.dot_general(x, w, (((1, 2), (1, 2)), ((0,), (0,))))

            def innermost(x):
                return x.sum((0,))

            return jax.grad(lambda x: innermost(x).sum())(x)

        return lax.cond(jnp.asarray(i)[lax.axis_index("v")] > 0, inner, lambda x: -inner(x), x)

    return jax.vmap(body, axis_name="v")(x)


x = jax.ShapeDtypeStruct((1, 2, 1, 1), "float32", sharding=NamedSharding(mesh, P()))
i = jax.ShapeDtypeStruct((1,), "int32")
w = jax.ShapeDtypeStruct((2, 1, 1), "float32")
jax.jit(f, out_shardings=NamedSharding(mesh, P(None, "a"))).lower(x, i, w).compile()
