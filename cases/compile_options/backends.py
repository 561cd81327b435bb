"""Which backends start, how many devices they have, and where a computation goes."""

import itertools

import jax
import jax.extend.backend
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.clients import register_cpu_clients
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of

CONFIG = stated("https://docs.jax.dev/en/latest/config_options.html")
FACTORIES = has.api("jax.extend.backend.register_backend_factory")
CPU_COUNT = has.option("jax_num_cpu_devices")
ROW = np.ones(2, np.float32)


def restart_with(platforms):
    jax.extend.backend.clear_backends()
    jax.config.update("jax_platforms", platforms)


@law(CONFIG, needs=[FACTORIES], backends=["cpu"], isolation="fresh", count=[1, 2, 3])
def test_platforms_are_those_listed_with_the_first_as_default(count):
    """`jax_platforms` starts just the listed backends, and the first is the default at any priority."""
    with control("backends can be registered"):
        started = register_cpu_clients(low=-5, high=500, other=1)

    for listed in itertools.permutations(["low", "high", "other"], count):
        restart_with(",".join(listed))
        started.clear()
        default = jax.devices()[0].client
        assert set(started) == set(listed), f"{listed} started {list(started)}"
        assert default is started[listed[0]], f"the first of {listed} is not the default"
        assert all(jax.devices(name)[0].client is started[name] for name in listed), "a name finds another"
        assert isinstance(error_of(jax.devices, "cpu"), RuntimeError), "a backend that is not listed answers"
    assert jax.jit(lambda x: x * 1)(ROW).device.client is default, "a jit ran on another backend"


@law(
    CONFIG,
    needs=[FACTORIES.when(bad=["broken", "absent"])],
    backends=["cpu"],
    isolation="fresh",
    bad=["made_up", "broken", "absent"],
)
def test_a_listed_platform_that_cannot_start_is_an_error(bad):
    """A listed backend that is unknown or fails to start raises by name, wherever it is in the list."""
    if bad != "made_up":
        factory = (lambda: 1 / 0) if bad == "broken" else (lambda: None)
        jax.extend.backend.register_backend_factory(bad, factory, fail_quietly=True)
    with control("it does no harm while it is not listed"):
        restart_with("cpu")
        jax.devices()

    for platforms in (bad, f"{bad},cpu", f"cpu,{bad}"):
        restart_with(platforms)
        error = error_of(jax.devices)
        assert isinstance(error, RuntimeError) and bad in str(error), f"{platforms} gave {error!r}"


@law(CONFIG, backends=["cpu"], isolation="fresh", platforms=["made_up,cpu", "cpu,made_up"])
def test_a_platform_that_failed_keeps_failing(platforms):
    """Once a listed backend has failed to start, a later call does not go on without it."""
    jax.config.update("jax_platforms", platforms)
    with control("the first call raises"):
        assert error_of(jax.devices), "it did not"

    assert error_of(jax.devices), "the second call went on without a listed platform"


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.devices.html"),
    needs=[FACTORIES],
    backends=["cpu"],
    isolation="fresh",
    default=["cpu", "second"],
)
def test_a_backend_argument_selects_that_backend(default):
    """The functions that list or count devices answer for the backend that they are given."""
    with control("two backends start"):
        register_cpu_clients(second=0)
        jax.config.update("jax_platforms", "cpu,second" if default == "cpu" else "second,cpu")
        clients = {name: jax.devices(name)[0].client for name in ("cpu", "second")}
        assert clients["cpu"] is not clients["second"], "they are one"

    for backend, client in [(None, clients[default]), *clients.items(), *zip(*[clients.values()] * 2)]:
        want = client.devices()
        assert jax.devices(backend) == jax.local_devices(backend=backend) == want, f"wrong list for {backend}"
        assert jax.device_count(backend) == jax.local_device_count(backend) == len(want), "wrong count"
    for function in (jax.devices, jax.device_count, jax.local_device_count, jax.process_index):
        assert isinstance(error_of(function, "made_up"), RuntimeError), f"{function.__name__} took any name"
    assert isinstance(error_of(jax.local_devices, 1), ValueError), "an absent process has devices"


@law(
    CONFIG,
    needs=[CPU_COUNT],
    backends=["cpu"],
    env={"XLA_FLAGS": "--xla_force_host_platform_device_count=3"},
    count=[None, 1, 2, 5],
)
def test_num_cpu_devices_beats_the_flag(count):
    """The CPU has `jax_num_cpu_devices` devices, or as many as XLA's flag says if that option is not set."""
    with control("the option can be set before the backend starts"):
        jax.config.update("jax_num_cpu_devices", 4)
        jax.config.update("jax_num_cpu_devices", count or -1)

    ids = [device.id for device in jax.devices()]

    assert ids == list(range(count or 3)), f"the devices are {ids}"


@law(
    stated(
        "https://github.com/jax-ml/jax/commit/e1b62cede1602b00d5db51b069b2919357461db6",
        "https://github.com/jax-ml/jax/commit/3210a9d6273d0973be4ed6deccd934ac662d6e16",
    ),
    needs=[CPU_COUNT],
    backends=["cpu"],
    isolation="fresh",
    value=["same", "other"],
)
def test_a_started_backend_refuses_only_a_new_device_count(value):
    """After the backend has started, `jax_num_cpu_devices` may be set to the value it has and to no other."""
    with control("the backend starts"):
        jax.config.update("jax_num_cpu_devices", 3)
        jax.devices()

    for count in [3] if value == "same" else [2, 4, 1, -1]:
        error = error_of(jax.config.update, "jax_num_cpu_devices", count)
        assert isinstance(error, RuntimeError) == (value == "other"), (
            f"setting {count} after 3 gave {error!r}"
        )
        assert jax.config.jax_num_cpu_devices == jax.device_count() == 3, (
            "the option and the backend disagree"
        )


MAKERS = {
    "jit": lambda copy: copy(ROW),
    "no_arguments": lambda copy: jax.jit(lambda: 1.0)(),
    "compiled": lambda copy: copy.lower(ROW).compile()(ROW),
    "device_put": lambda copy: jax.device_put(ROW),
    "eager": lambda copy: jax.numpy.zeros(2),
}


@law(
    CONFIG,
    needs=[has.devices(2)],
    config={"jax_default_device": None},
    maker=list(MAKERS),
    setter=["context", "update"],
    slow=True,
)
def test_uncommitted_work_goes_to_the_default_device(maker, setter):
    """Work on uncommitted values goes to the present default device, and its result stays uncommitted."""
    copy, (home, away) = jax.jit(lambda x: x * 1), jax.devices()[:2]
    with control("work starts on the first device"):
        assert MAKERS[maker](copy).devices() == {home}, "it does not"

    for device in (away, away, home, None, away):
        if setter == "update":
            jax.config.update("jax_default_device", device)
            result = MAKERS[maker](copy)
        else:
            with jax.default_device(device):
                result = MAKERS[maker](copy)
        assert result.devices() == {device or home}, f"with the default {device} it is on {result.devices()}"
    assert not error_of(jax.lax.add, result, jax.device_put(np.asarray(result), home)), "it is committed"


@law(invariant("A default yields to a choice"), needs=[has.devices(2)], chosen=["argument", "out_shardings"])
def test_a_chosen_device_beats_the_default_device(chosen):
    """A committed argument or an output sharding decides the device, whatever the default is."""
    for target, default in itertools.permutations(jax.devices()[:2]):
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
            assert copy(x).devices() == {target}, "the default device beat the choice"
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
        for name, make in MAKERS.items():
            assert make(copy).devices() == {jax.devices("cpu")[0]}, f"{name} ignored the default device"
    assert copy(ROW).device.client is started["second"], "the default device stayed"
