"""Where work goes under `jax_default_device`."""

import itertools

import jax
import jax.extend.backend
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.clients import register_cpu_clients
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import two_devices
from jaxconform.kit.subcases import subcase, subcases

CONFIG = stated("https://docs.jax.dev/en/latest/config_options.html")
ROW = np.ones(2, np.float32)
FACTORIES = has.api("jax.extend.backend.register_backend_factory")


MAKERS = {
    "jit": lambda copy: copy(ROW),
    "no_arguments": lambda copy: jax.jit(lambda: 1.0)(),
    "compiled": lambda copy: copy.lower(ROW).compile()(ROW),
    "device_put": lambda copy: jax.device_put(ROW),
    "eager": lambda copy: jax.numpy.zeros(2),
}


@law(
    CONFIG,
    needs=[has.two_places()],
    config={"jax_default_device": None},
    maker=list(MAKERS),
    setter=["context", "update"],
    slow=True,
)
def test_uncommitted_work_goes_to_the_default_device(maker, setter):
    """Work on uncommitted values goes to the present default device, and its result stays uncommitted."""
    copy = jax.jit(lambda x: x * 1)
    home, away = two_devices()
    with control("work starts on the first device"):
        first = MAKERS[maker](copy)
        assert first.devices() == {home}, "it does not"

    for device in (away, away, home, None, away):
        if setter == "update":
            jax.config.update("jax_default_device", device)
            result = MAKERS[maker](copy)
        else:
            with jax.default_device(device):
                result = MAKERS[maker](copy)
        with subcase("device"):
            assert result.devices() == {device or home}, (
                f"with the default {device} it is on {result.devices()}"
            )
    with subcase("uncommitted"):
        assert not error_of(jax.lax.add, result, jax.device_put(np.asarray(result), home)), "it is committed"


@law(
    invariant("A default yields to a choice"), needs=[has.two_places()], chosen=["argument", "out_shardings"]
)
def test_a_chosen_device_beats_the_default_device(chosen):
    """A committed argument or an output sharding decides the device, whatever the default is."""
    for target, default in subcases(
        itertools.permutations(two_devices()[::-1]), name=lambda pair: f"device {pair[0].id}"
    ):
        sharding = jax.sharding.SingleDeviceSharding(target)
        x = jax.device_put(ROW, target) if chosen == "argument" else ROW
        copy = (
            jax.jit(lambda v: v * 1)
            if chosen == "argument"
            else jax.jit(lambda v: v * 1, out_shardings=sharding)
        )
        with control("the choice is followed"):
            assert copy(x).devices() == {target}, "it is not"

        with jax.default_device(default):
            with subcase("call"):
                assert copy(x).devices() == {target}, "the default device beat the choice"
            with subcase("ahead of time"):
                assert copy.lower(x).compile()(x).devices() == {target}, (
                    "the default device beat it ahead of time"
                )


@law(
    stated("https://github.com/jax-ml/jax/commit/afa518aa0ef296d8b32c71bf2b2022514f520e70"),
    needs=[FACTORIES, has.api("jax.extend.backend.get_default_device")],
    backends=["cpu"],
    isolation="fresh",
)
def test_a_platform_name_may_be_the_default_device():
    """With a platform's name as the default device, uncommitted work goes to its first device."""
    copy = jax.jit(lambda x: x * 1)
    with control("another backend is the default"):
        started = register_cpu_clients(second=0)
        jax.config.update("jax_platforms", "second,cpu")
        assert copy(ROW).device.client is started["second"], "it is not"

    with jax.default_device("cpu"):
        for name, make in subcases(MAKERS.items()):
            assert make(copy).devices() == {jax.devices("cpu")[0]}, f"{name} ignored the default device"
    with subcase("afterwards"):
        assert copy(ROW).device.client is started["second"], "the default device stayed"
