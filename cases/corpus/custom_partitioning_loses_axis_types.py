# /// script
# dependencies = ["jax", "numpy"]
#
# [tool.jaxconform]
# area = "sharding"
# source = "https://github.com/jax-ml/jax/issues/34811"
# devices = 2
# api = ["jax.set_mesh"]
# ///
"""A partitioning rule gets the mesh of its caller, with its axis types."""

import os

os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=2"

import jax
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.array(jax.devices()[:2]), ("a",), axis_types=(AxisType.Explicit,))
f, seen = custom_partitioning(lambda x: -x), []


def partition(given, arguments, result):
    seen.append(given)
    return given, lambda x: -x, result.sharding, (arguments[0].sharding,)


f.def_partition(partition=partition, sharding_rule="i -> i")
jax.jit(f)(jax.device_put(np.float32([1, 2]), NamedSharding(mesh, P("a"))))

assert seen[0] == mesh, f"it is given {seen}"
