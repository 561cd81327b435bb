"""Each oracle of a generated program passes on a sound JAX, and fails under a fault that only it can see."""

import dataclasses
import subprocess
import sys
import textwrap

import pytest

from driver import environment
from jaxconform.generate import running
from jaxconform.generate.arrays import Argument
from jaxconform.generate.evaluate import evaluate
from jaxconform.generate.operations.derivatives import Grad
from jaxconform.generate.operations.movement import Rev
from jaxconform.generate.operations.randomness import Derive, Noise
from jaxconform.generate.program import Program, Step
from jaxconform.generate.refusals import reason_for
from jaxconform.generate.script import write_script
from jaxconform.generate.values import Mesh, Spec
from jaxconform.model import Backend, Stage

REVERSAL = Program(Mesh((2,)), Argument((4, 2), "float32"), (Step(Rev((0,))),), placed=Spec(("a", "")))

# The changes to that program, a fault that is planted before it runs, and what it must then say.
FAULTS = {
    "values": ({}, "jax.lax.rev = lambda x, axes: x", "wrong values"),
    "dtype": ({}, "rev = jax.lax.rev; jax.lax.rev = lambda *a: rev(*a).astype('int32')", "result is int32"),
    "gradient": (
        {"steps": (Step(Grad("weighted"), body=REVERSAL.steps),)},
        "from jax.interpreters import ad; ad.deflinear2(jax.lax.rev_p, lambda t, _, dimensions: [t])",
        "wrong values",
    ),
    "replicas": (
        {},
        "rev = jax.lax.rev\n"
        "def body(x): return rev(x, (0,)) + jax.lax.axis_index('a')\n"
        "mesh, P = jax.sharding.Mesh(jax.devices()[:2], 'a'), jax.P\n"
        "jax.lax.rev = lambda x, _: "
        "jax.shard_map(body, mesh=mesh, in_specs=P(), out_specs=P(), check_vma=False)(x)",
        "wrong values in a replica",
    ),
    "asked sharding": (
        {"out": Spec(("", "a"))},
        "jit = jax.jit; jax.jit = lambda f, **_: jit(f)",
        "it lies on",
    ),
    "keys": (
        {"input": Argument((4, 2), "key"), "steps": (Step(Derive("rewrap", 0)),)},
        "wrap = jax.random.wrap_key_data; jax.random.wrap_key_data = lambda x, **k: wrap(x + 1, **k)",
        "wrong values",
    ),
    "one device": (
        {"steps": (Step(Noise("permutation")),)},
        "shuffle = jax.random.permutation\n"
        "def permutation(key, x, *a, **k):\n"
        "    return shuffle(key, x, *a, **k) + jax.typeof(x).sharding.mesh.size\n"
        "jax.random.permutation = permutation",
        "wrong values",
    ),
    "export": (
        {"route": "export"},
        "from jax import export; call = export.Exported.call; export.Exported.call = lambda *a: 1 + call(*a)",
        "wrong values",
    ),
    "a key that omits the program": (
        {"route": "after_twin", "earlier": (Step(Rev((1,))),)},
        "from jax._src import cache_key; cache_key._hash_computation = lambda *a, **k: None",
        "wrong values",
    ),
    "a key that has the process": (
        {"route": "other_process"},
        "from jax._src import cache_key; cache_key.custom_hook = lambda: str(os.getpid())",
        "another process has another key",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_an_oracle_sees_its_fault(tmp_path, name):
    changes, fault, symptom = FAULTS[name]
    trace = evaluate(dataclasses.replace(REVERSAL, **changes))
    sound = write_script(trace, running.has, Backend("cpu", "cpu", 8)).text
    head, body = sound.split("\n\n", 1)

    def run(text):
        (tmp_path / "repro.py").write_text(text)
        env = environment(JAX_PLATFORMS="cpu")
        return subprocess.run(
            [sys.executable, tmp_path / "repro.py"], env=env, capture_output=True, text=True
        )

    assert run(sound).returncode == 0
    broken = run(f"{head}\n{fault}\n{body}")
    assert broken.returncode == 1
    assert symptom in broken.stderr.rpartition("AssertionError")[2], broken.stderr


@pytest.mark.parametrize(
    "message, is_refusal",
    [
        ("ShardingTypeError: Contracting dimensions are sharded [in _dot_general_sharding_rule]", True),
        ("ShardingTypeError: Contracting dimensions are sharded [in backward__dot_sharding_rule]", False),
        ("AttributeError: module 'jax' has no attribute 'typeof' [in script]", True),
        ("AttributeError: 'ShapedArray' object has no attribute 'vma' [in _sort_abstract_eval]", False),
        ("JaxRuntimeError: INTERNAL: RET_CHECK failure [in backend_compile]", False),
    ],
)
def test_only_a_deliberate_error_is_a_refusal(message, is_refusal):
    assert (reason_for(message) is not None) == is_refusal


def test_a_script_for_described_gpus_compiles_its_program_for_them(tmp_path):
    """The CPU's devices stand in for the described ones, and the script reports what it compiles."""
    stand_in = """
        import types, jax
        jax.config.update("jax_num_cpu_devices", 8)
        from jax.experimental import topologies

        topologies.get_topology_desc = lambda **_: types.SimpleNamespace(devices=jax.devices()[::-1])
        compile = jax.stages.Lowered.compile
        jax.stages.Lowered.compile = lambda self: print(compile(self).output_shardings.mesh.device_ids)
    """
    script = write_script(
        evaluate(REVERSAL), lambda name: True, Backend("cuda_compiled", "gpu", 8, Stage.COMPILED)
    )
    (tmp_path / "repro.py").write_text(
        script.text.replace("\nimport jax", textwrap.dedent(stand_in) + "import jax", 1)
    )

    done = subprocess.run(
        [sys.executable, tmp_path / "repro.py"], env=environment(), capture_output=True, text=True
    )

    assert (done.returncode, done.stdout) == (0, "[7 6]\n"), done.stderr
