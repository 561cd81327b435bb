"""Asking the vendors' tools which GPUs this job may use, and how much memory each has free."""

import json
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jaxconform.execute.gpu_policy import GIB, Gpu

_UNKNOWN_MEMORY = 4 * GIB
"""It allows one worker."""
# HIP reads the first two as one setting, which counts within the third.
_ROCM_VARIABLES = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


@dataclass(frozen=True)
class Gpus:
    visible: tuple[Gpu, ...] = ()
    variable: str = ""
    jax_variable: str = ""
    """JAX's own, if it chooses among those that `variable` lists."""


@dataclass(frozen=True)
class _Card:
    gpu: Gpu
    model: str = ""
    slices: tuple[Gpu, ...] = ()
    """Under MIG, these are all that a process can use of it."""


def read_gpus(environ: Mapping[str, str], ram_bytes: int) -> Gpus:
    if cards := _nvidia_cards(ram_bytes):
        variable, jax_variable = "CUDA_VISIBLE_DEVICES", "JAX_CUDA_VISIBLE_DEVICES"
    else:
        cards, jax_variable = _amd_cards() or _rocm_cards(), "JAX_ROCM_VISIBLE_DEVICES"
        variable = next((name for name in _ROCM_VARIABLES if name in environ), _ROCM_VARIABLES[0])
    visible = _visible(cards, environ.get(variable), environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID")
    if (chosen := environ.get(jax_variable, "all")) == "all":
        return Gpus(visible, variable)
    numbers = [each.strip() for each in chosen.split(",")]
    return Gpus(tuple(gpu for at, gpu in enumerate(visible) if str(at) in numbers), variable, jax_variable)


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def _bytes(text: object, unit: int = 1, otherwise: int = _UNKNOWN_MEMORY) -> int:
    return int(str(text)) * unit if str(text).strip().isdecimal() else otherwise


def _slices() -> dict[str, tuple[Gpu, ...]]:
    """By the UUID of their GPU. A slice does not tell what is free, but its profile has its size."""
    found = {}
    for block in re.split(r"^(?=GPU \d+:)", _output("nvidia-smi", "-L"), flags=re.MULTILINE):
        if parent := re.search(r"UUID: (GPU-[^)]+)", block):
            listed = re.findall(r"MIG \S*?(\d+)gb.*UUID: (MIG-[^)]+)", block)
            found[parent[1]] = tuple(Gpu(name, int(size) * 10**9) for size, name in listed)
    return found


def _nvidia_cards(ram_bytes: int) -> list[_Card]:
    listing = _output("nvidia-smi", "--query-gpu=uuid,memory.free,name", "--format=csv,noheader,nounits")
    rows = [line.split(",", 2) for line in listing.splitlines() if "," in line]
    slices = _slices() if rows else {}
    # A GPU with unified memory has no figure of its own. Half of the host's is left to the host.
    return [
        _Card(
            Gpu(uuid, _bytes(free, 2**20, ram_bytes // 2 // len(rows))), "".join(model), slices.get(uuid, ())
        )
        for uuid, free, *model in rows
    ]


def _amd_cards() -> list[_Card]:
    try:
        answer = json.loads(_output("amd-smi", "metric", "--mem-usage", "--json"))
        listed = answer["gpu_data"] if isinstance(answer, dict) else answer
        sizes = [each["mem_usage"]["free_vram"] for each in listed]
    except (ValueError, LookupError, TypeError):
        return []
    values = (size.get("value") if isinstance(size, dict) else size for size in sizes)
    return [_Card(Gpu(str(index), _bytes(value, 2**20))) for index, value in enumerate(values)]


def _rocm_cards() -> list[_Card]:
    try:
        answer = json.loads(_output("rocm-smi", "--showmeminfo", "vram", "--json"))
    except ValueError:
        return []
    free = (
        _bytes(card.get("VRAM Total Memory (B)")) - _bytes(card.get("VRAM Total Used Memory (B)"), 1, 0)
        for name, card in answer.items()
        if name.startswith("card")
    )
    return [_Card(Gpu(str(index), size)) for index, size in enumerate(free)]


def _visible(cards: Sequence[_Card], listed: str | None, in_bus_order: bool) -> tuple[Gpu, ...]:
    """The GPUs in the scheduler's list, under its own names. As in CUDA, a bad entry ends the list."""
    usable = [gpu for card in cards for gpu in card.slices or [card.gpu]]
    if listed is None or not cards:
        return tuple(usable)
    # Naming a GPU that is cut into slices gives its first one.
    firsts = [(card.slices or [card.gpu])[0].free_bytes for card in cards]
    # CUDA numbers the fastest model first, so among several models an index may be any of them.
    numbered = in_bus_order or len({card.model for card in cards}) == 1
    by_name = {card.gpu.name: size for card, size in zip(cards, firsts)}
    by_name |= {gpu.name: gpu.free_bytes for gpu in usable}
    visible = []
    for name in map(str.strip, listed.split(",")):
        if name.isdecimal() and int(name) < len(cards):
            visible.append(Gpu(name, firsts[int(name)] if numbered else min(firsts)))
        elif name.startswith(("GPU-", "MIG-")):
            sizes = (size for uuid, size in by_name.items() if uuid.startswith(name))
            visible.append(Gpu(name, next(sizes, _UNKNOWN_MEMORY)))
        else:
            break
    return tuple(visible)
