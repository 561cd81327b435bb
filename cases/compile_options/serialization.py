"""Round trips through `jax.experimental.serialize_executable`."""

import pickle

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.arrays import aligned_zeros
from jaxconform.kit.compiler_options import INEXACT, ROUTES, STRICT, first, new_probe
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.processes import in_fork
from jaxconform.kit.programs import PROGRAMS, ROW, described
from jaxconform.kit.subcases import subcase

ROUND_TRIP = invariant("What is loaded is what was saved")
NAMED_DEVICES = has.api("jax.experimental.serialize_executable.deserialize_and_load(execution_devices)")

LIBRARY_CALLS = {
    "none": lambda m: m * 2,
    "matmul": lambda m: m @ m,
    "fft": lambda m: jax.numpy.fft.fft(m).real,
    "cholesky": lambda m: jax.numpy.linalg.cholesky(m),
}

PLACES = {
    "all": lambda: jax.devices(),
    "first": lambda: jax.devices()[:1],
    "last": lambda: jax.devices()[-1:],
    "reversed": lambda: jax.devices()[::-1],
    "last_two_reversed": lambda: jax.devices()[::-1][:2],
}


def load(parts, devices):
    if "execution_devices" in deserialize_and_load.__code__.co_varnames:
        return deserialize_and_load(*parts, execution_devices=devices)
    return deserialize_and_load(*parts)


@law(ROUND_TRIP, full=["program"], program=list(PROGRAMS))
def test_a_loaded_executable_agrees_with_the_original(program):
    """A loaded executable takes the same arguments and gives the same results, on every call."""
    jitted, args, kwargs = PROGRAMS[program]()
    with control("the original runs"):
        compiled = jitted.lower(*args, **kwargs).compile()
        want = described(compiled(*args, **kwargs))

    loaded = load(serialize(compiled), jax.devices()[:1])

    with subcase("structure"):
        assert loaded.in_tree == compiled.in_tree, "the structure of the arguments changed"
    with subcase("results"):
        for function in (loaded, loaded, compiled):
            assert described(function(*args, **kwargs)) == want, "the result changed"


@law(
    ROUND_TRIP,
    needs=[has.api("jax.jit(compiler_options)").when(route="jit_lowered")],
    route=["compile", "jit_lowered"],
)
def test_a_loaded_executable_keeps_its_options(route):
    """Executables of one function with different options stay different when they are loaded."""
    probe = new_probe()
    with control("the option changes the result"):
        originals = [ROUTES[route](probe, INEXACT, options) for options in (None, STRICT)]
        want = [first(function(INEXACT)) for function in originals]
        assert want[0] != want[1], "the oracle is blind here"

    got = [first(load(serialize(function), jax.devices()[:1])(INEXACT)) for function in originals]

    assert got == want, f"the loaded executables gave {got}, not {want}"


@law(ROUND_TRIP, program=["plain", "unused", "scalars"])
def test_a_loaded_executable_has_the_same_argument_types(program):
    """The `in_avals` of a loaded executable equal those of the original."""
    jitted, args, kwargs = PROGRAMS[program]()
    with control("equal types compare equal"):
        lowered = jitted.lower(*args, **kwargs)
        compiled = lowered.compile()
        assert compiled.in_avals == lowered.in_avals, "they do not"

    loaded = load(serialize(compiled), jax.devices()[:1])

    with subcase("text"):
        assert str(loaded.in_avals) == str(compiled.in_avals), f"the types became {loaded.in_avals}"
    with subcase("equality"):
        assert loaded.in_avals == compiled.in_avals, "types that print the same are unequal"


@law(ROUND_TRIP)
def test_a_loaded_executable_can_be_saved_again():
    """An executable that was loaded survives a second round trip."""
    with control("one round trip works"):
        loaded = load(serialize(jax.jit(lambda x: x * 7 - 1).lower(ROW).compile()), jax.devices()[:1])
        np.testing.assert_array_equal(loaded(ROW), ROW * 7 - 1)

    again = load(serialize(loaded), jax.devices()[:1])

    np.testing.assert_array_equal(again(ROW), ROW * 7 - 1)


@law(ROUND_TRIP)
def test_a_loaded_executable_keeps_its_donations_and_checks():
    """A loaded executable consumes the donated argument alone, and refuses arguments of another type."""
    jitted = jax.jit(lambda a, x, y: x + y, donate_argnums=2)
    compiled = jitted.lower(ROW[:1], ROW, ROW).compile()
    args = [jax.numpy.array(x) for x in (ROW[:1], ROW, ROW)]

    loaded = load(serialize(compiled), jax.devices()[:1])
    loaded(*args).block_until_ready()

    with subcase("reported"):
        assert loaded.donate_argnums == (2,), f"it reports the donations {loaded.donate_argnums}"
    with subcase("consumed"):
        assert [x.is_deleted() for x in args] == [False, False, True], "other arguments were consumed"
    with subcase("checks"):
        for wrong in ((ROW, ROW, ROW), (ROW[:1], ROW.astype("i4"), ROW), (ROW, ROW)):
            assert isinstance(error_of(loaded, *wrong), TypeError), "an argument of another type was accepted"


@law(
    ROUND_TRIP,
    needs=[has.devices(2).when(place=list(PLACES)[1:]), NAMED_DEVICES.when(named=True)],
    isolation="fresh",
    slow=True,
    valid=lambda place, named: named or place in ("all", "first", "reversed"),
    place=list(PLACES),
    named=[False, True],
)
def test_a_loaded_executable_runs_on_its_own_devices(place, named):
    """A loaded executable puts each shard where the original does, whether or not its devices are named."""
    devices = PLACES[place]()
    x = jax.device_put(np.arange(2.0 * len(devices)), NamedSharding(Mesh(np.array(devices), ("i",)), P("i")))
    shards = lambda y: {shard.device: np.asarray(shard.data).tolist() for shard in y.addressable_shards}
    with control("the original runs"):
        compiled = jax.jit(lambda v: v[::-1] * 2, out_shardings=x.sharding).lower(x).compile()
        want = shards(compiled(x))

    loaded = deserialize_and_load(*serialize(compiled), **({"execution_devices": devices} if named else {}))

    with subcase("shards"):
        for given in (x, x, np.asarray(x)):
            assert shards(loaded(given)) == want, "the shards moved or changed"
    with subcase("sharding"):
        assert loaded(x).sharding == x.sharding, "the sharding changed"


@law(ROUND_TRIP, isolation="fresh", slow=True, call=list(LIBRARY_CALLS))
def test_an_executable_runs_in_a_process_that_never_compiled_it(call):
    """An executable runs in a new process, whichever libraries it calls."""
    matrix = np.float32([[4, 2], [2, 5]])

    def save():
        compiled = jax.jit(LIBRARY_CALLS[call]).lower(matrix).compile()
        return pickle.dumps(serialize(compiled)), np.asarray(compiled(matrix))

    with control("the original runs"):
        saved, want = in_fork(save)

    got = load(pickle.loads(saved), jax.devices()[:1])(matrix)

    np.testing.assert_array_equal(got, want)


@law(ROUND_TRIP, needs=[has.api("jax.new_ref")])
def test_an_executable_that_closes_over_a_ref_is_not_saved():
    """Saving is refused if the loaded executable could not update the caller's mutable array."""
    total = jax.new_ref(jax.numpy.zeros(4, np.float32))
    compiled = jax.jit(lambda x: total.__setitem__(..., x)).lower(ROW).compile()

    error = error_of(serialize, compiled)

    assert isinstance(error, ValueError | NotImplementedError), f"saving gave {error!r}"


@law(
    invariant("Donating an argument gives away JAX's copy of it, and not the caller's memory"),
    loaded=[False, True],
)
def test_donation_leaves_a_numpy_argument_alone(loaded):
    """An executable that donates its argument, loaded or not, does not write into a NumPy array."""
    x = aligned_zeros()
    compiled = jax.jit(lambda x: x + 1, donate_argnums=0).lower(x).compile()
    f = load(serialize(compiled), jax.devices()[:1]) if loaded else compiled
    for _ in range(2):
        f(x).block_until_ready()
    assert not x.any(), "the caller's array was overwritten"
