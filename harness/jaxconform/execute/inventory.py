"""Reading what this job may use: cores, memory and GPUs. It opens no GPU."""

import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from jaxconform.execute.gpu_policy import Inventory
from jaxconform.execute.gpus import Gpus, read_gpus


def read_inventory(environ: Mapping[str, str], with_gpus: bool = True, root: Path = Path("/")) -> Inventory:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    ram = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    ram = min([ram, *_memory_limits(root)])
    gpus = read_gpus(environ, ram) if with_gpus else Gpus()
    return Inventory(
        cores=min([cores, *_cpu_quotas(root)]),
        ram_bytes=ram,
        gpus=gpus.visible,
        variable=gpus.variable,
        jax_variable=gpus.jax_variable,
        preallocates=environ.get("XLA_PYTHON_CLIENT_PREALLOCATE", "false").lower() not in ("false", "0"),
    )


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """This process's control groups and their ancestors, in both versions. Any of them may set a limit."""
    for line in _words(root / "proc/self/cgroup") or ["0::/"]:
        _, _, rest = line.partition(":")
        controllers, _, path = rest.partition(":")
        group = Path(path.lstrip("/"))
        yield from (root / "sys/fs/cgroup" / controllers / each for each in (group, *group.parents))


def _cpu_quotas(root: Path) -> Iterator[int]:
    for folder in _cgroup_folders(root):
        old = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        words = _words(folder / "cpu.max") or old
        if len(words) == 2 and all(word.isdecimal() for word in words):
            yield math.ceil(int(words[0]) / int(words[1]))


def _memory_limits(root: Path) -> Iterator[int]:
    for folder in _cgroup_folders(root):
        words = _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        yield from (int(word) for word in words if word.isdecimal())
