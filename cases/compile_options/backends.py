"""Which backends start, and how many devices they have."""

import itertools

import jax
import jax.extend.backend
import numpy as np

from jaxconform import has, law, stated
from jaxconform.kit.clients import register_cpu_clients
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.subcases import subcase, subcases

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
    started = register_cpu_clients(low=-5, high=500, other=1)

    for listed in itertools.permutations(["low", "high", "other"], count):
        restart_with(",".join(listed))
        started.clear()
        default = jax.devices()[0].client
        with subcase(f"{listed} started"):
            assert set(started) == set(listed), f"{listed} started {list(started)}"
        with subcase(f"{listed} default"):
            assert default is started[listed[0]], f"the first of {listed} is not the default"
        with subcase(f"{listed} names"):
            assert all(jax.devices(name)[0].client is started[name] for name in listed), (
                "a name finds another"
            )
        with subcase(f"{listed} unlisted"):
            assert isinstance(error_of(jax.devices, "cpu"), RuntimeError), (
                "a backend that is not listed answers"
            )
    default = jax.devices()[0].client
    with subcase("jit"):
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

    for platforms in subcases((bad, f"{bad},cpu", f"cpu,{bad}")):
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

    ways = {"default": (None, clients[default])}
    for name, client in clients.items():
        ways[f"{name} by name"] = name, client
        ways[f"{name} by client"] = client, client
    for way in subcases(ways):
        backend, client = ways[way]
        want = client.devices()
        with subcase("list"):
            assert jax.devices(backend) == jax.local_devices(backend=backend) == want, (
                f"wrong list for {backend}"
            )
        with subcase("count"):
            assert jax.device_count(backend) == jax.local_device_count(backend) == len(want), "wrong count"
    for function in subcases((jax.devices, jax.device_count, jax.local_device_count, jax.process_index)):
        assert isinstance(error_of(function, "made_up"), RuntimeError), f"{function.__name__} took any name"
    with subcase("absent process"):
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
    jax.config.update("jax_num_cpu_devices", 4)
    jax.config.update("jax_num_cpu_devices", count or -1)

    ids = [device.id for device in jax.devices()]

    assert ids == list(range(count or 3)), f"the devices are {ids}"


@law(
    stated(
        "https://github.com/jax-ml/jax/commit/e1b62cede1602b00d5db51b069b2919357461db6",
        "https://github.com/jax-ml/jax/commit/3210a9d6273d0973be4ed6deccd934ac662d6e16",
    ),
    needs=[has.api("jax.config.jax_num_cpu_devices")],
    backends=["cpu"],
    isolation="fresh",
    value=["same", "other"],
)
def test_a_started_backend_refuses_only_a_new_device_count(value):
    """After the backend has started, `jax_num_cpu_devices` may be set to the value it has and to no other."""
    jax.config.update("jax_num_cpu_devices", 3)
    jax.devices()

    for count in subcases([3] if value == "same" else [2, 4, 1, -1]):
        error = error_of(jax.config.update, "jax_num_cpu_devices", count)
        with subcase("refusal"):
            assert isinstance(error, RuntimeError) == (value == "other"), (
                f"setting {count} after 3 gave {error!r}"
            )
        with subcase("count"):
            assert jax.config.jax_num_cpu_devices == jax.device_count() == 3, (
                "the option and the backend disagree"
            )
