"""Compiling for a described NVIDIA GPU, which needs the CUDA plugin but no GPU and no driver."""

import importlib.util
import pathlib
import tempfile
from typing import Any

import jax
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def described_gpus(count: int, major: int = 9) -> Any:
    """Made-up GPUs of that compute capability. The default platform would be the TPU."""
    facts = {
        "threads_per_block_limit": 1024,
        "threads_per_warp": 32,
        "threads_per_core_limit": 2048,
        "core_count": 100,
        "shared_memory_per_block": 2**15,
        "shared_memory_per_core": 2**16,
        "device_memory_size": 2**33,
        "memory_bandwidth": 2**40,
        "fpus_per_core": 64,
        "clock_rate_ghz": 1,
    }
    facts |= {f"block_dim_limit_{axis}": 65535 for axis in "xyz"}
    gpu = " ".join(f"{name}: {value}" for name, value in facts.items())
    config = f'gpu_device_info {{{gpu} cuda_compute_capability {{major: {major}}}}} platform_name: "CUDA"'
    return topologies.get_topology_desc(
        platform="cuda", target_config=config, topology=f"1x1x{count}"
    ).devices


def on_described_gpu(major: int = 9) -> Any:
    """An argument on made-up GPUs of that compute capability."""
    sharding = NamedSharding(Mesh(described_gpus(2, major), "gpu"), PartitionSpec())
    return jax.ShapeDtypeStruct((128,), "float32", sharding=sharding)


def can_describe_gpu() -> bool:
    """Whether this plugin builds a client for a described GPU, which is a need of every law here."""
    try:
        on_described_gpu()
    except Exception:
        return False
    return True


def installed_toolkit() -> pathlib.Path | None:
    """The folder of NVIDIA's compiler wheel. As in JAX, that of CUDA 13 comes before that of CUDA 12."""
    found = importlib.util.find_spec("nvidia")
    roots = (found and found.submodule_search_locations) or []
    folders = (pathlib.Path(root, name) for name in ("cu13", "cuda_nvcc") for root in roots)
    return next((folder for folder in folders if (folder / "bin/ptxas").exists()), None)


def logging_toolkit() -> pathlib.Path:
    """A CUDA data folder whose ptxas adds its arguments to the file `log` there."""
    real = installed_toolkit()
    folder = pathlib.Path(tempfile.mkdtemp())
    (folder / "nvvm").symlink_to(f"{real}/nvvm")
    ptxas = folder / "bin/ptxas"
    ptxas.parent.mkdir()
    ptxas.write_text(f"#!/bin/sh\necho \"$@\" >> '{folder}/log'\nexec '{real}/bin/ptxas' \"$@\"\n")
    ptxas.chmod(0o755)
    (folder / "log").touch()
    return folder


def assembled(toolkit: pathlib.Path) -> list[str]:
    """The arguments of each run of the toolkit's ptxas that assembled something."""
    return [line for line in (toolkit / "log").read_text().splitlines() if "-arch=" in line]
