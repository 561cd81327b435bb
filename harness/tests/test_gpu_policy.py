"""The policy for GPU runners, on made-up machines."""

from pathlib import Path

import pytest
from parameterized import parameterized

from jaxconform.execute.environment import base_environment
from jaxconform.execute.executor import Executor, Seat
from jaxconform.execute.gpu_policy import GIB, Gpu, Inventory, assign, worker_count
from jaxconform.execute.gpus import read_gpus
from jaxconform.execute.inventory import read_inventory
from jaxconform.flags import Settings
from jaxconform.model import Backend, Case, Isolation, Stage


def machine(gpus, gpu_gib=80, cores=64, ram_gib=1024, **more):
    return Inventory(cores, ram_gib * GIB, tuple(Gpu(str(2 * n), gpu_gib * GIB) for n in range(gpus)), **more)


@parameterized.expand(
    [
        (machine(0, cores=2), 2),
        (machine(0, ram_gib=6), 4),
        (machine(0, ram_gib=1), 1),
        (machine(1, gpu_gib=16), 5),
        (machine(1, gpu_gib=2), 1),
        (machine(1, ram_gib=24), 4),
        (machine(2, gpu_gib=16), 6),
        (machine(8), 64),
        (machine(8, gpu_gib=16), 24),
        (machine(8, cores=16), 16),
        (machine(8, preallocates=True), 1),
    ]
)
def test_workers_are_capped_by_the_scarcest_resource(inventory, workers):
    assert worker_count(inventory) == workers


@parameterized.expand([2, 8])
def test_single_device_cases_spread_over_the_gpus_that_the_job_has(count):
    seen = [assign(machine(count), worker, 1).env["CUDA_VISIBLE_DEVICES"] for worker in range(2 * count)]
    assert seen == [str(2 * n) for n in range(count)] * 2


@parameterized.expand([1, 2, 8])
def test_only_multi_device_cases_see_every_gpu_and_take_turns(count):
    assert not assign(machine(count), 0, 1).exclusive
    several = assign(machine(count), 1, 2)
    assert several.exclusive and several.env == {}


def test_the_executor_pins_gpu_cases_alone(tmp_path):
    executor = Executor({}, 1, Seat(machine(2), tmp_path, worker=1), zygote=object())
    case = lambda backend: Case("", "", Path(), backend, {}, "", Stage.EXECUTED, Isolation.WARM)
    pinned = executor.environment_of(case(Backend("cuda", "gpu", 2)))
    assert pinned == {"JAX_PLATFORMS": "cuda,cpu", "CUDA_VISIBLE_DEVICES": "2"}
    assert executor.environment_of(case(Backend("cpu", "cpu", 8))) == {"JAX_PLATFORMS": "cpu"}


def test_preallocation_is_off_unless_the_user_says_otherwise():
    name = "XLA_PYTHON_CLIENT_PREALLOCATE"
    assert base_environment({}, Settings())[name] == "false"
    assert base_environment({name: "true"}, Settings())[name] == "true"


def install(folder, monkeypatch, name, output):
    (folder / name).write_text(f"#!/bin/sh\nprintf '%s' '{output}'\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


@pytest.mark.parametrize(
    "listed, names",
    [
        (None, ["GPU-aa", "GPU-bb", "GPU-cc"]),
        ("2,0", ["2", "0"]),
        ("GPU-b", ["GPU-b"]),
        ("1,-1,0", ["1"]),
        ("", []),
    ],
)
def test_the_schedulers_cuda_list_is_respected(tmp_path, monkeypatch, listed, names):
    install(tmp_path, monkeypatch, "nvidia-smi", "GPU-aa, 16384\nGPU-bb, 16384\nGPU-cc, 16384\n")
    gpus = read_inventory({} if listed is None else {"CUDA_VISIBLE_DEVICES": listed}).gpus
    assert gpus == tuple(Gpu(name, 16 * GIB) for name in names)


@pytest.mark.parametrize("variable", ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"])
def test_the_schedulers_rocm_list_is_respected(tmp_path, monkeypatch, variable):
    cards = ", ".join(f'"card{n}": {{"VRAM Total Memory (B)": "{GIB}"}}' for n in range(4))
    install(tmp_path, monkeypatch, "rocm-smi", f"{{{cards}}}")
    assert assign(read_inventory({variable: "2,3"}), 1, 1).env == {variable: "3"}


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/a/b",
            "sys/fs/cgroup/a/cpu.max": "50000 100000",
            "sys/fs/cgroup/a/b/memory.max": "4096",
        },
        {
            "proc/self/cgroup": "2:cpu,cpuacct:/a\n1:memory:/a",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "4096",
        },
    ],
)
def test_cgroup_limits_count(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    inventory = read_inventory({}, with_gpus=False, root=tmp_path)
    assert (inventory.cores, inventory.ram_bytes) == (1, 4096)


MIG = """GPU 0: NVIDIA H100 (UUID: GPU-aa)
  MIG 1g.10gb     Device  0: (UUID: MIG-a0)
  MIG 3g.40gb     Device  1: (UUID: MIG-a1)
"""


@pytest.mark.parametrize(
    "query, listing, environ, gigabytes",
    [
        ("GPU-aa, 81000, H100", MIG, {}, {"MIG-a0": 10, "MIG-a1": 40}),
        ("GPU-aa, [N/A], H100", MIG, {"CUDA_VISIBLE_DEVICES": "0"}, {"0": 10}),
        ("GPU-aa, [N/A], H100", MIG, {"CUDA_VISIBLE_DEVICES": "MIG-a1"}, {"MIG-a1": 40}),
        ("GPU-aa, [N/A], GB10", "", {}, {"GPU-aa": 64}),
        ("GPU-aa, 100, H100\nGPU-bb, 76294, H100", "", {"CUDA_VISIBLE_DEVICES": "1"}, {"1": 80}),
        ("GPU-aa, 954, T4\nGPU-bb, 76294, H100", "", {"CUDA_VISIBLE_DEVICES": "1"}, {"1": 1}),
        ("GPU-aa, 100, H100\nGPU-bb, 76294, H100", "", {"JAX_CUDA_VISIBLE_DEVICES": "1"}, {"GPU-bb": 80}),
    ],
)
def test_slices_unified_memory_and_shared_nodes(tmp_path, monkeypatch, query, listing, environ, gigabytes):
    script = f"#!/bin/sh\nif [ $1 = -L ]; then echo '{listing}'; else echo '{query}'; fi\n"
    (tmp_path / "nvidia-smi").write_text(script)
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    gpus = read_gpus(environ, 128 * 10**9).visible
    assert {gpu.name: round(gpu.free_bytes / 10**9) for gpu in gpus} == gigabytes


def test_a_pinned_case_keeps_its_gpu_under_jaxs_own_variable():
    pinned = assign(machine(2, jax_variable="JAX_CUDA_VISIBLE_DEVICES"), 1, 1).env
    assert pinned == {"CUDA_VISIBLE_DEVICES": "2", "JAX_CUDA_VISIBLE_DEVICES": "0"}


@pytest.mark.parametrize(
    "tool, output",
    [
        ("amd-smi", '{"gpu_data": [{"mem_usage": {"free_vram": {"value": 1024, "unit": "MB"}}}]}'),
        ("amd-smi", '[{"mem_usage": {"free_vram": {"value": 1024, "unit": "MB"}}}]'),
        ("rocm-smi", '{"card0": {"VRAM Total Memory (B)": "1073741825", "VRAM Total Used Memory (B)": "1"}}'),
    ],
)
def test_amds_tools_give_the_free_memory(tmp_path, monkeypatch, tool, output):
    install(tmp_path, monkeypatch, tool, output)
    assert read_inventory({}).gpus == (Gpu("0", GIB),)
