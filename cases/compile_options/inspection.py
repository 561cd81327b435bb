"""Looking at a jit without running it, and giving it its devices late."""

import jax
import numpy as np
from jax import export
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import STRICT
from jaxconform.kit.control import control
from jaxconform.kit.meshes import explicit_mesh
from jaxconform.kit.programs import ROW

INSPECTIONS = {
    "eval_shape": lambda f: jax.eval_shape(f, ROW),
    "method": lambda f: f.eval_shape(ROW),
    "trace": lambda f: f.trace(ROW).jaxpr.out_avals[0],
    "make_jaxpr": lambda f: jax.make_jaxpr(f)(ROW).out_avals[0],
}


@law(
    invariant("Options are for the compiler, so they cannot matter where nothing is compiled"),
    inspection=list(INSPECTIONS),
    needs=[has.api("jax.jit(compiler_options)")],
)
def test_a_jit_with_options_can_be_inspected(inspection):
    """Asking for the types or the jaxpr of a top-level jit works with compiler options as without."""
    with control("it works without options"):
        want = INSPECTIONS[inspection](jax.jit(lambda x: -x))
    got = INSPECTIONS[inspection](jax.jit(lambda x: -x, compiler_options=STRICT))
    assert got == want, f"the result is {got}"


@law(
    stated("https://github.com/jax-ml/jax/commit/6fe7b1713a5c6b2de3c7ab2fe04bc36beeb8f8f9"),
    given=["numpy", "uncommitted", "struct"],
)
def test_a_program_for_one_device_reports_that_device(given):
    """Compiled for arguments with no sharding, a program reports the sharding that its results have."""
    x = {"numpy": ROW, "uncommitted": jax.device_put(ROW), "struct": jax.ShapeDtypeStruct((4,), "f4")}[given]
    with control("the program compiles"):
        compiled = jax.jit(lambda x: -x).lower(x).compile()
    got = [*compiled.input_shardings[0], compiled.output_shardings]
    assert got == [SingleDeviceSharding(jax.devices()[0])] * 2, f"it reports {got}"


@law(
    stated("https://github.com/jax-ml/jax/commit/d5bc1dd9cfbf657eca3e89b61bdb7ccdb08d1e97"),
    devices=[1, 2],
    sharded=[False, True],
    # Only a sharding tells older releases that the program is for several devices.
    valid=lambda devices, sharded: sharded or devices == 1,
    needs=[has.api("jax.stages.Lowered.compile(device_assignment)")],
)
def test_results_are_on_the_devices_that_were_given_late(devices, sharded):
    """A program that was lowered under an abstract mesh returns arrays on the concrete one."""
    mesh = explicit_mesh([devices], "i", shift=1)
    with control("the mesh has an abstract form"):
        sharding = NamedSharding(mesh.abstract_mesh, P("i")) if sharded else None
    with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
        traced = jax.jit(lambda x: -x).trace(jax.ShapeDtypeStruct((4,), "float32", sharding=sharding))
        lowered = traced.lower(lowering_platforms=(export.default_export_platform(),))
    result = lowered.compile(device_assignment=tuple(mesh.devices))(ROW)
    assert result.sharding.device_set == set(mesh.devices), f"the result has {result.sharding}"
    np.testing.assert_array_equal(result, -ROW, "wrong values")
