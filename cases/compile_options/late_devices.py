"""Programs that get their devices from `compile(device_assignment=...)`."""

import jax
import numpy as np
from jax import export
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.compiler_options import STRICT, compiler_requests
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.programs import ROW
from jaxconform.kit.subcases import subcase, subcases

LATE_DEVICES = stated(
    "https://github.com/jax-ml/jax/commit/27a19b5ce61fd586479c2836f0eb62f41fba8396",
    "https://github.com/jax-ml/jax/commit/7a5431c57997a5450baed8f7b5012e051abd945d",
)
ASSIGNABLE = has.api("jax.stages.Lowered.compile(device_assignment)")


def lowered_without_devices(count):
    sharding = NamedSharding(auto_mesh([count], ["i"]).abstract_mesh, P("i"))
    traced = jax.jit(lambda x: x * 1).trace(jax.ShapeDtypeStruct((4,), np.float32, sharding=sharding))
    return traced.lower(lowering_platforms=(export.default_export_platform(),))


@law(LATE_DEVICES, needs=[ASSIGNABLE, has.devices(lambda count: count)], count=[1, 2], options=[False, True])
def test_each_compilation_uses_the_devices_that_it_is_given(count, options):
    """A program that was lowered without devices runs on those given to each `compile`, in their order."""
    lowered = lowered_without_devices(count)

    for devices in (jax.devices()[:count], jax.devices()[::-1][:count], jax.devices()[:count][::-1]):
        result = lowered.compile(STRICT if options else None, device_assignment=tuple(devices))(ROW)
        shards = sorted(result.addressable_shards, key=lambda shard: shard.index[0].start or 0)
        with subcase("devices"):
            assert [shard.device for shard in shards] == devices, f"it ran on {shards}, not on {devices}"
        with subcase("values"):
            np.testing.assert_array_equal(result, ROW, "wrong values")


@law(LATE_DEVICES, needs=[ASSIGNABLE], given=["jit", "compile", "both"])
def test_options_hold_when_devices_are_given_late(given):
    """The options of `jit` and of `compile` both reach the compiler, beside a device assignment."""
    early = STRICT if given != "compile" else {}
    late = {"xla_embed_ir_in_executable": True} if given != "jit" else {}
    lowered = jax.jit(lambda x: x * 1, compiler_options=early or None).lower(ROW)
    with control("the compilation is seen"), compiler_requests() as seen:
        lowered.compile(late or None, device_assignment=(jax.devices()[0],))
        [request] = seen

    assert dict(request.env_option_overrides) == early | late, f"it got {request.env_option_overrides}"


@law(LATE_DEVICES, needs=[ASSIGNABLE], devices=[2])
def test_a_lowering_does_not_remember_its_devices(devices):
    """Compiling without devices is refused alike before and after a compilation that was given some."""
    lowered = lowered_without_devices(devices)
    with control("devices are needed"):
        assert error_of(lowered.compile), "they are not"
        lowered.compile(device_assignment=tuple(jax.devices()[:devices]))

    assert error_of(lowered.compile), "the devices of an earlier compilation were used"


@law(LATE_DEVICES, needs=[ASSIGNABLE], devices=[2], warm=[False, True])
def test_devices_that_contradict_the_lowering_are_refused(devices, warm):
    """`compile` refuses other devices, or another order, than those of the arguments' shardings."""
    own = tuple(jax.devices()[:devices])
    lowered = jax.jit(lambda x: x * 1).lower(
        jax.device_put(ROW, NamedSharding(auto_mesh([devices], ["i"]), P("i")))
    )
    with control("its own devices are accepted"):
        lowered.compile(device_assignment=own)
        if warm:
            lowered.compile()

    for other in subcases((own[::-1], own[:1]), name=lambda other: [device.id for device in other]):
        error = error_of(lowered.compile, device_assignment=other)
        assert isinstance(error, ValueError), f"the devices {other} gave {error!r}"


@law(
    stated("https://github.com/jax-ml/jax/commit/d5bc1dd9cfbf657eca3e89b61bdb7ccdb08d1e97"),
    devices=[1, 2],
    sharded=[False, True],
    # Only a sharding tells older releases that the program is for several devices.
    valid=lambda devices, sharded: sharded or devices == 1,
    needs=[
        has.api("jax.stages.Lowered.compile(device_assignment)"),
        has.api("jax.sharding.use_abstract_mesh"),
    ],
)
def test_results_are_on_the_devices_that_were_given_late(devices, sharded):
    """A program that was lowered under an abstract mesh returns arrays on the concrete one."""
    mesh = explicit_mesh([devices], "i", shift=1)
    sharding = NamedSharding(mesh.abstract_mesh, P("i")) if sharded else None
    with jax.sharding.use_abstract_mesh(mesh.abstract_mesh):
        traced = jax.jit(lambda x: -x).trace(jax.ShapeDtypeStruct((4,), "float32", sharding=sharding))
        lowered = traced.lower(lowering_platforms=(export.default_export_platform(),))
    result = lowered.compile(device_assignment=tuple(mesh.devices))(ROW)
    with subcase("devices"):
        assert result.sharding.device_set == set(mesh.devices), f"the result has {result.sharding}"
    with subcase("values"):
        np.testing.assert_array_equal(result, -ROW, "wrong values")
