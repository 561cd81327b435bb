"""How many workers a machine can carry, and which GPUs each case sees. Pure functions of an inventory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from jaxconform.model import Case, Stage

GIB = 2**30
WORKER_RAM = 3 * GIB // 2
GPU_WORKER_RAM = 6 * GIB
"""A process that has loaded the CUDA or ROCm libraries is several times larger."""
OWN_GPU_MEMORY = 3 * GIB
"""What a worker's warm and fresh children may take on the GPU that it is pinned to."""
CONTEXT_MEMORY = 1 * GIB
"""What the child for multi-device cases keeps on every GPU from its start."""
COLLECTIVE_MEMORY = 4 * GIB
"""How much that child may grow on any GPU. XLA keeps each NCCL communicator until the process ends."""
_RESERVE = 2 * GIB
"""Room for one more communicator."""


@dataclass(frozen=True)
class Gpu:
    name: str
    """How `variable` names it: an index or a UUID."""
    free_bytes: int


@dataclass(frozen=True)
class Inventory:
    cores: int
    ram_bytes: int
    gpus: tuple[Gpu, ...] = ()
    """Only those that the scheduler gave this job."""
    variable: str = "CUDA_VISIBLE_DEVICES"
    preallocates: bool = False
    """The user turned preallocation on, so a process takes most of every GPU that it sees."""
    jax_variable: str = ""
    """JAX's own, if the user chose by it among the GPUs that `variable` lists."""


def worker_count(inventory: Inventory) -> int:
    gpus = inventory.gpus
    most = min(inventory.cores, inventory.ram_bytes // (GPU_WORKER_RAM if gpus else WORKER_RAM))
    if gpus and inventory.preallocates:
        return 1
    return next((count for count in range(most, 1, -1) if _fits(count, gpus)), 1)


def _fits(workers: int, gpus: tuple[Gpu, ...]) -> bool:
    shared = CONTEXT_MEMORY + COLLECTIVE_MEMORY if len(gpus) > 1 else 0
    return all(math.ceil(workers / len(gpus)) * OWN_GPU_MEMORY + shared <= gpu.free_bytes for gpu in gpus)


@dataclass(frozen=True)
class Assignment:
    env: dict[str, str]
    exclusive: bool = False
    """No other such case may run meanwhile: collectives of two processes on the same GPUs can deadlock."""


def takes_every_gpu(case: Case) -> bool:
    """Such cases all go to one worker, so that NCCL is set up once."""
    several = case.backend.answers_to("gpu") and 1 < case.devices <= case.backend.devices
    return several and case.stage is not Stage.LOWERED


def has_outgrown(at_start: Sequence[Gpu], now: Sequence[Gpu]) -> bool:
    """Whether to replace the child for multi-device cases. Other workers' memory only hastens that."""
    return any(
        after.free_bytes < max(_RESERVE, before.free_bytes - COLLECTIVE_MEMORY)
        for before, after in zip(at_start, now)
    )


def assign(inventory: Inventory, worker: int, devices: int) -> Assignment:
    """For a case on a GPU backend that needs that many devices."""
    if devices > 1:
        return Assignment({}, exclusive=True)
    if len(inventory.gpus) < 2:
        return Assignment({})
    only = {inventory.jax_variable: "0"} if inventory.jax_variable else {}
    return Assignment({inventory.variable: inventory.gpus[worker % len(inventory.gpus)].name, **only})
