"""Real runs on a made-up GPU machine, where a second CPU client stands in for the backend `cuda`."""

import os
import sys
from xml.etree import ElementTree

import pytest

from driver import assert_refused, run_suite, write_laws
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
            time.sleep(0.3)
            os.rmdir(os.environ["TURN"])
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
    (folder / "bin/nvidia-smi").write_text("#!/bin/sh\necho 'GPU-aa, 16384, T4'; echo 'GPU-bb, 16384, T4'\n")
    (folder / "bin/nvidia-smi").chmod(0o755)
    (folder / "site/jax_plugins").mkdir(parents=True)
    if plugin:
        (folder / "site/jax_plugins/vendor.py").write_text(plugin)
    for name in packages:
        (record := folder / f"site/{name}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    return {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": folder / "site"}


pytestmark = pytest.mark.skipif("CUDA_VISIBLE_DEVICES" in os.environ, reason="it would hide the made-up GPUs")


def test_workers_are_pinned_and_take_turns(tmp_path):
    env = gpu_machine(tmp_path, plugin=STAND_IN)
    run = run_suite(
        tmp_path, write_laws(tmp_path, LAWS), "-n2", "--jax_test_dut=gpu", TURN=str(tmp_path / "turn"), **env
    )
    assert run.code == 0 and list(run.outcomes.values()) == ["passed"] * 8, run.output
    assert {case["backend"] for case in run.cases.values()} == {"cuda"}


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
