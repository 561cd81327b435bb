"""The platforms, devices and memories that an `Exported` is for."""

import functools

import jax
import jax.extend
import numpy as np
from jax import export
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.programs import ROW, WORDS, described, reloaded
from jaxconform.kit.subcases import subcase, subcases

EXPORT = stated("https://docs.jax.dev/en/latest/export/export.html")
SAVED = has.package("flatbuffers").when(saved=True)
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)
MESHES = {"auto": auto_mesh, "explicit": explicit_mesh}


@functools.cache
def platforms_here_first():
    here = export.export(jax.jit(lambda: 0))().platforms[0]
    return [here, *(name for name in ("cpu", "cuda", "rocm") if name != here)][:3]


def ffi_call(target, x):
    if hasattr(jax, "ffi"):
        return jax.ffi.ffi_call(target, x)(x)
    else:
        return jax.extend.ffi.ffi_call(target, x, x)


@law(
    EXPORT,
    needs=[SAVED],
    full=["order"],
    share=0.6,
    slow=True,
    order=[(0,), (0, 1), (1, 0), (1, 2, 0), (2, 0, 1)],
    again=[None, (0,), (0, 1), (1, 0)],
    saved=[False, True],
    valid=lambda order, again: set(again or ()) <= set(order),
)
def test_a_multi_platform_export_takes_the_branch_of_its_platform(order, again, saved):
    """An export for several platforms runs this one's branch, in any order, and when it is exported again."""
    names = platforms_here_first()
    branches = {name: lambda x, n=n: x + n for n, name in enumerate(names, 1)}
    jitted = jax.jit(lambda unused, x: jax.lax.platform_dependent(x, **branches))
    with control("the jit takes this platform's branch"):
        np.testing.assert_array_equal(jitted(ROW, ROW), ROW + 1)

    exported = export.export(jitted, platforms=[names[n] for n in order])(ROW, ROW)
    exported = reloaded(exported) if saved else exported
    if again:
        exported = export.export(jax.jit(exported.call), platforms=[names[n] for n in again])(ROW, ROW)

    with subcase("platforms"):
        assert exported.platforms == tuple(names[n] for n in again or order), (
            f"it is for {exported.platforms}"
        )
    with subcase("branch"):
        np.testing.assert_array_equal(exported.call(ROW, ROW), ROW + 1, "another platform's branch ran")


@law(EXPORT, needs=[SAVED], count=[1, 2], saved=[False, True])
def test_an_export_for_other_platforms_is_refused_unless_that_check_is_off(count, saved):
    """Calling an export for other platforms gets a ValueError, unless the platform check is disabled."""

    def exported(*checks):
        others = platforms_here_first()[1 : 1 + count]
        result = export.export(jax.jit(lambda x: -x), platforms=others, disabled_checks=checks)(ROW)
        return reloaded(result) if saved else result

    guarded = [exported(), exported(export.DisabledSafetyCheck.custom_call("mine"))]

    with subcase("refused"):
        for function in guarded:
            assert isinstance(error_of(function.call, ROW), ValueError), "it ran on another platform"
    with subcase("check off"):
        np.testing.assert_array_equal(exported(export.DisabledSafetyCheck.platform()).call(ROW), -ROW)


@law(EXPORT, needs=[has.api("jax.ffi.ffi_call", "jax.extend.ffi.ffi_call")], inside=["main", "jit", "scan"])
def test_an_unstable_custom_call_is_exported_only_by_name(inside):
    """A custom call with no compatibility guarantee is refused, unless the check is off for that target."""
    call = lambda x: ffi_call("mine", x)
    jitted = jax.jit(
        {"main": call, "jit": lambda x: -jax.jit(call)(x), "scan": lambda x: jax.lax.map(call, x)}[inside]
    )
    attempt = lambda *checks: error_of(export.export(jitted, disabled_checks=checks), ROW)
    with control("the program lowers"):
        jitted.lower(ROW)

    with subcase("named"):
        assert attempt(export.DisabledSafetyCheck.custom_call("mine")) is None, "the switch had no effect"
    others = {
        "no switch": [],
        "another target": [export.DisabledSafetyCheck.custom_call("other")],
        "platform switch": [export.DisabledSafetyCheck.platform()],
    }
    for name in subcases(others):
        checks = others[name]
        assert isinstance(attempt(*checks), ValueError), f"it was exported with {checks}"


@law(
    EXPORT,
    needs=[SAVED, has.devices(4), has.api("jax.sharding.AxisType").when(axes="explicit")],
    full=[("spec", "saved")],
    spec=[("i", "j"), (None, ("j", "i")), ("j",)],
    axes=list(MESHES),
    saved=[False, True],
    slow=True,
)
def test_an_export_keeps_its_shardings_on_other_devices(spec, axes, saved):
    """An export reports its shardings for any mesh of its shape, and runs on that mesh's devices."""
    mesh, other = (MESHES[axes]([2, 2], ["i", "j"], shift) for shift in (0, 1))
    ins = (NamedSharding(mesh, P()), NamedSharding(mesh, P(*spec)))
    out = NamedSharding(mesh, P(None, "i"))
    jitted = jax.jit(lambda unused, x: x * 2, in_shardings=ins, out_shardings=out)
    exported = export.export(jitted)(*jax.device_put((SQUARE, SQUARE), ins))
    exported = reloaded(exported) if saved else exported

    wanted = NamedSharding(other, P(*spec)), NamedSharding(other, P(None, "i"))
    reported = exported.in_shardings_jax(other)[1], exported.out_shardings_jax(other)[0]
    with subcase("device count"):
        assert exported.nr_devices == 4, f"it is for {exported.nr_devices} devices"
    with subcase("reported"):
        assert all(a.is_equivalent_to(b, 2) for a, b in zip(reported, wanted)), f"it reports {reported}"
    with subcase("call"):
        got = exported.call(*jax.device_put((SQUARE, SQUARE), (NamedSharding(other, P()), wanted[0])))
        np.testing.assert_array_equal(got, SQUARE * 2, "wrong values")
        assert got.sharding.is_equivalent_to(wanted[1], 2), f"the result is on {got.sharding}"


@law(
    EXPORT,
    needs=[SAVED, has.devices(lambda counts: max(counts))],
    counts=[(1, 2), (2, 1), (2, 4), (4, 2)],
    saved=[False, True],
)
def test_only_a_one_device_export_runs_on_another_number_of_devices(counts, saved):
    """An export for one device runs on any number of them, and any other export on its own number alone."""

    def place(n):
        return jax.device_put(SQUARE, NamedSharding(auto_mesh([n], ["i"]), P("i"))) if n > 1 else SQUARE

    exported = export.export(jax.jit(lambda x: x * 2))(place(counts[0]))
    exported = reloaded(exported) if saved else exported

    if counts[0] == 1:
        np.testing.assert_array_equal(exported.call(place(counts[1])), SQUARE * 2)
    else:
        error = error_of(exported.call, place(counts[1]))
        assert error and "devices" in str(error), f"another number of devices gave {error!r}"


@law(
    stated("https://github.com/jax-ml/jax/commit/a12e5d56e9f5a21ec21995d6c6d0a877fd74b22d"),
    devices=[1, 2],
    keys=["argument", "result"],
    env={"JAX_DEFAULT_PRNG_IMPL": None},
)
def test_an_export_takes_and_returns_sharded_keys(devices, keys):
    """Typed keys with a sharding pass into and out of an `Exported` as they do with its jit."""
    sharding = NamedSharding(auto_mesh([devices], ["i"]), P("i"))
    x = jax.device_put(
        jax.random.wrap_key_data(jax.device_put(WORDS)) if keys == "argument" else WORDS, sharding
    )
    convert = jax.random.key_data if keys == "argument" else jax.random.wrap_key_data
    with control("the jit runs"):
        jitted = jax.jit(lambda v: convert(v), in_shardings=sharding, out_shardings=sharding)
        want = described(jitted(x))

    got = described(export.export(jitted)(x).call(x))

    assert got == want, f"it gave {got}, not {want}"


@law(
    stated("https://github.com/jax-ml/jax/commit/8c75b516299c90a8ee097a1df9c830139320bdf7"),
    needs=[SAVED, has.memory_kind("pinned_host"), has.api("jax.memory.Space")],
    host=["both", "argument", "result"],
    saved=[False, True],
)
def test_an_export_keeps_memory_spaces(host, saved):
    """The types of an `Exported`, and of a call to it, are in the memory spaces of the jit's shardings."""
    kinds = ["device" if host == other else "pinned_host" for other in ("result", "argument")]
    source, target = (NamedSharding(Mesh(jax.devices()[:1], "i"), P(), memory_kind=kind) for kind in kinds)
    want = [jax.memory.Space.Device if kind == "device" else jax.memory.Space.Host for kind in kinds]
    x = jax.device_put(ROW, source)
    exported = export.export(jax.jit(lambda v: v, out_shardings=target))(x)
    exported = reloaded(exported) if saved else exported

    got = [aval.memory_space for aval in (*exported.in_avals, *exported.out_avals)]
    called = jax.make_jaxpr(exported.call)(x).out_avals[0].memory_space
    message = f"memory spaces of argument, result and call: {[*got, called]}"
    with subcase("argument"):
        assert got[:1] == want[:1], message
    with subcase("result"):
        assert got[1:] == want[1:], message
    with subcase("call"):
        assert called == want[1], message


@law(
    stated("https://github.com/jax-ml/jax/commit/c4bb9b671d3ca624ca14ae94177afdd52a04f6dd"), shape=["4", "n"]
)
def test_exporting_twice_gives_the_same_module(shape):
    """Exporting leaves the lowering of a jit as it was, so a second export has the same text."""
    jitted = jax.jit(lambda x: x * x.shape[0])
    spec = jax.ShapeDtypeStruct(export.symbolic_shape(shape), np.float32)
    before = jitted.lower(ROW).as_text()

    one, two = (export.export(jitted)(spec).mlir_module() for _ in range(2))

    with subcase("second export"):
        assert one == two, "the second export differs from the first"
    with subcase("lowering"):
        assert jitted.lower(ROW).as_text() == before, "exporting changed the lowering of the jit"
