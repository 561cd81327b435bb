"""Real runs on a made-up GPU machine, where a second CPU client stands in for the backend `cuda`."""

import os
import sys
from xml.etree import ElementTree

import pytest

from driver import CHECKOUT, assert_refused, run_suite, write_laws
from jaxconform import cli

LAWS = """
    @law(RULE, n=[1, 2, 3, 4])
    def test_single(n):
        "It sees one GPU."
        if os.environ["JAX_PLATFORMS"] != "cpu":
            assert os.environ["CUDA_VISIBLE_DEVICES"] in ("GPU-aa", "GPU-bb")

    @law(RULE, needs=[has.devices(2)], n=[1, 2, 3, 4])
    def test_several(n):
        "It sees all, and has them to itself."
        if os.environ["JAX_PLATFORMS"] != "cpu":
            assert "CUDA_VISIBLE_DEVICES" not in os.environ
            os.mkdir(os.environ["TURN"])
            time.sleep(0.1)
            os.rmdir(os.environ["TURN"])
            if n == 2 and "FREE" in os.environ:
                open(os.environ["FREE"], "w").write("9000")
            return f"{os.getppid()} {os.getpid()}"
"""
ORDERS = """
    from jaxconform.kit.meshes import auto_mesh

    @law(RULE, needs=[has.devices(2)], broken=["rotated", "always"])
    def test_order(broken):
        "It fails on a rotated mesh, or on any."
        if rotated := auto_mesh([2], "i", shift=1).devices[0].id != 0:
            print("XLA:GPU only supports IOTA device assignment.", file=sys.stderr)
        assert not rotated and broken != "always", "wrong values"
"""
SHADOWED = """
    from jaxconform.kit.meshes import auto_mesh
    from jaxconform.kit.shardings import on

    @law(RULE, devices=[1, 2], then=["sin", "tanh", "sqrt", "neg", "abs", "nothing", "wrong"],
         full=[("devices", "then")])
    def test_program(devices, then):
        "It runs on the CPU."
        x = jax.device_put(np.ones(2, "float32"), on(auto_mesh([devices], "i"), "i"))
        if then != "nothing":
            jax.jit(getattr(jax.lax, then, jax.lax.cos))(x)
        assert then != "wrong"
"""
COMPILER = """
import os

def compile_for_gpus(module, devices, options):
    if "stablehlo.tanh" in str(module):
        raise RuntimeError("no kernel for tanh")
    if "stablehlo.negate" in str(module):
        raise NotImplementedError("no rule for neg")
    if "stablehlo.abs" in str(module):
        import jax
        raise jax.errors.JaxRuntimeError("UNIMPLEMENTED: Can't lower one or more integer convolutions")
    if "stablehlo.sqrt" in str(module):
        os.abort()

def initialize():
    from jaxconform.child import shadow
    shadow._gpus, shadow._compile_for_described_gpus = list, compile_for_gpus
"""
STAND_IN = """
from jax._src import xla_bridge

def initialize():
    xla_bridge.register_backend_factory("cuda", xla_bridge.make_cpu_client, priority=-1)
    xla_bridge.hardware_utils.has_visible_nvidia_gpu = lambda: True
    from jaxconform.child import probes
    real = probes.Backend
    probes.Backend = lambda name, platform, *more, **named: real(
        name, "gpu" if name == "cuda" else platform, *more, **named
    )
"""


def gpu_machine(folder, *packages, plugin=None):
    (folder / "bin").mkdir()
    (folder / "free").write_text("16384")
    listing = f"echo 'GPU-aa, 16384, T4'; echo \"GPU-bb, $(cat '{folder}/free'), T4\""
    (folder / "bin/nvidia-smi").write_text(f"#!/bin/sh\n{listing}\n")
    (folder / "bin/nvidia-smi").chmod(0o755)
    (folder / "site/jax_plugins").mkdir(parents=True)
    if plugin:
        (folder / "site/jax_plugins/vendor.py").write_text(plugin)
    for name in packages:
        (record := folder / f"site/{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    return {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": folder / "site"}


pytestmark = pytest.mark.skipif("CUDA_VISIBLE_DEVICES" in os.environ, reason="it would hide the made-up GPUs")


def test_workers_are_pinned_and_one_takes_every_gpu_until_its_memory_has_grown(tmp_path):
    env = gpu_machine(tmp_path, plugin=STAND_IN) | {"FREE": str(tmp_path / "free")}
    run = run_suite(
        tmp_path, write_laws(tmp_path, LAWS), "-n2", "--jax_test_dut=gpu", TURN=str(tmp_path / "turn"), **env
    )
    assert run.code == 0 and list(run.outcomes.values()) == ["passed"] * 8, run.output
    assert {case["backend"] for case in run.cases.values()} == {"cuda"}
    several = [run.cases[f"mine/several[cuda-n:{n}]"]["fingerprint"].split() for n in (1, 2, 3, 4)]
    zygotes, children = zip(*several)
    assert len(set(zygotes)) == 1
    assert children[0] == children[1] != children[2] == children[3]


def test_a_failure_that_needs_a_disclaimed_order_of_devices_only_differs(tmp_path):
    env = gpu_machine(tmp_path, plugin=STAND_IN)
    run = run_suite(tmp_path, write_laws(tmp_path, ORDERS), "--jax_test_dut=gpu", "--no_confirm", **env)
    outcomes = [run.outcomes[f"mine/order[cuda-broken:{broken}]"] for broken in ("rotated", "always")]
    assert outcomes == ["differs", "failed"], run.output


def test_one_gpu_and_the_cpu_are_two_places(tmp_path):
    env = gpu_machine(tmp_path, plugin=STAND_IN) | {"XLA_FLAGS": "--xla_force_host_platform_device_count=1"}
    chosen = "--test_targets=chosen_device_beats"
    run = run_suite(tmp_path, CHECKOUT / "cases", chosen, "--jax_test_dut=gpu", **env)
    assert set(run.outcomes.values()) == {"passed"}, run.output


def test_multi_device_laws_are_judged_by_the_gpus_compiler_alone(tmp_path):
    env = gpu_machine(tmp_path, "jax_cuda13_plugin", plugin=COMPILER)
    run = run_suite(tmp_path, write_laws(tmp_path, SHADOWED), "--jax_test_dut=cuda_compiled", **env)
    cases = {name.rstrip("]").rpartition(":")[2]: case for name, case in run.cases.items()}
    assert len(run.cases) == 7 and all("devices:2" in name for name in run.cases), run.output
    assert {cases[name]["outcome"] for name in ("sin", "wrong", "abs")} == {"passed"}
    assert (cases["nothing"]["outcome"], cases["neg"]["outcome"]) == ("unsupported", "failed")
    assert cases["tanh"]["message"] == "CudaCompilerError: RuntimeError: no kernel for tanh"
    assert "stablehlo.tanh" in cases["tanh"]["details"] and cases["sin"]["stage"] == "compiled"
    assert (cases["sqrt"]["outcome"], cases["sqrt"]["kind"]) == ("failed", "crash")


def test_a_gpu_with_no_plugin_is_named_in_the_first_lines(tmp_path):
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), **gpu_machine(tmp_path))
    head = (run.reports / "summary.md").read_text().splitlines()[:6]
    assert run.code == 0 and any("NO GPU IS TESTED: this machine has 2 GPUs" in line for line in head)


def test_a_gpu_whose_plugin_does_not_start_fails_the_plain_run(tmp_path):
    env = gpu_machine(
        tmp_path, "jax_cuda13_plugin", plugin="def initialize():\n    raise OSError('old driver')"
    )
    laws = write_laws(tmp_path, LAWS)
    run = run_suite(tmp_path, laws, **env)
    assert_refused(run.code, run.output, "2 GPUs, but the plugin jax-cuda13-plugin does not start")
    assert "old driver" in run.output and not run.results["complete"]
    assert run_suite(tmp_path, laws, "--jax_test_dut=cpu", **env).code == 0


def test_two_plugins_under_one_name_are_refused(tmp_path):
    env = gpu_machine(tmp_path, "jax_cuda12_plugin", "jax_cuda13_plugin")
    run = run_suite(tmp_path, write_laws(tmp_path, LAWS), **env)
    assert_refused(run.code, run.output, "both register the backend cuda")


def test_bazel_gets_its_files(tmp_path):
    files = {
        "TEST_SHARD_STATUS_FILE": str(tmp_path / "status"),
        "XML_OUTPUT_FILE": str(tmp_path / "test.xml"),
    }
    run = run_suite(
        tmp_path, write_laws(tmp_path, LAWS), TEST_SHARD_INDEX="0", TEST_TOTAL_SHARDS="2", **files
    )
    assert run.code == 0 and (tmp_path / "status").exists()
    assert len(ElementTree.parse(tmp_path / "test.xml").findall(".//testcase")) == len(run.cases) == 4


def test_another_system_is_refused(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert cli.main(["run"]) == 2 and "needs Linux" in capsys.readouterr().err
