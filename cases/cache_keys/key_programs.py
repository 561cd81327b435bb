"""What must change the key of the persistent cache: each part of a program, alone."""

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.cache import EMBED_CONSTANTS, KEEP_EVERYTHING, added_entries, entries, persistent_cache
from jaxconform.kit.control import control
from jaxconform.kit.memory import can_return_to_host, with_layout
from jaxconform.kit.meshes import auto_mesh

KEY_PARTS = stated("https://docs.jax.dev/en/latest/persistent_compilation_cache.html#how-it-works")

# These options choose other ways to turn a program into the bytes that are hashed.
HASHING = {
    "plain": {},
    "with_metadata": {"jax_compilation_cache_include_metadata_in_key": True},
    "without_pointers": {"jax_remove_custom_partitioning_ptr_from_cache_key": True},
}
HAS_HASHING = has.option("jax_remove_custom_partitioning_ptr_from_cache_key").when(
    hashing=["without_pointers"]
)

# Each is two programs, for i = 0 and 1, with the same name and source lines.
PROGRAMS = {
    "operation": lambda i, x: [jax.lax.sin, jax.lax.cos][i](x),
    "scalar": lambda i, x: x * np.nextafter(np.float32(2), np.float32(2 + i)),
    "signed_zero": lambda i, x: x * [0.0, -0.0][i],
    "constant": lambda i, x: x + np.float32([1, 2 + i]),
    "large_constant": lambda i, x: x.reshape(4, 1) + np.insert(np.arange(5000, dtype="float32"), 2500, i),
    "attribute": lambda i, x: jax.lax.rev(x, [i]),
    "operand_order": lambda i, x: jax.lax.sub(*[x, x * x][:: 1 - 2 * i]),
    "result_order": lambda i, x: (x, -x)[:: 1 - 2 * i],
    "inner_function": lambda i, x: jax.jit(lambda x: x + i)(x),
    "branch": lambda i, x: jax.lax.cond(x[0, 0] > 0, lambda: x, lambda: x + i),
    "precision": lambda i, x: jax.lax.dot(x, x, precision=["default", "highest"][i]),
    "custom_call": lambda i, x: jax.lax.linalg.eigh(x, lower=bool(i), symmetrize_input=False),
}


@law(
    KEY_PARTS,
    part=list(PROGRAMS),
    hashing=list(HASHING),
    needs=[HAS_HASHING],
    config=lambda hashing: KEEP_EVERYTHING | EMBED_CONSTANTS | HASHING[hashing],
    valid=lambda part, hashing: (
        hashing == "plain" or part in ("signed_zero", "large_constant", "custom_call")
    ),
    full=[("part", "hashing")],
    slow=True,
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)
def test_each_part_of_a_program_is_in_the_key(part, hashing):
    """Two programs that differ in one place get an entry each."""
    with persistent_cache() as folder:
        counts = []
        for i in (0, 1):
            jax.jit(lambda x, i=i: PROGRAMS[part](i, x)).lower(np.ones((2, 2), "float32")).compile()
            counts.append(len(entries(folder, "lambda")))

    with control("the first program leaves an entry"):
        assert counts[0] == 1, counts
    assert counts[1] == 2, "two programs share an entry"


def split(*spec, shift=0):
    return NamedSharding(Mesh(np.roll(jax.devices()[:2], shift), "a"), P(*spec))


def typed(shape=(2, 2), dtype="float32", sharding=None):
    return jax.ShapeDtypeStruct(shape, dtype, sharding=sharding)


SIGNATURES = {
    "shape": lambda i, f: jax.jit(f).lower(typed(shape=[(2, 3), (3, 2)][i])),
    "dtype": lambda i, f: jax.jit(f).lower(typed(dtype=["float32", "int32"][i])),
    "donation": lambda i, f: jax.jit(f, donate_argnums=(0,) * i).lower(typed()),
    "keep_unused": lambda i, f: jax.jit(lambda x, y: f(x), keep_unused=bool(i)).lower(typed(), typed()),
    "layout": lambda i, f: jax.jit(f, out_shardings=with_layout((i, 1 - i))).lower(typed()),
    "memory": lambda i, f: jax.jit(
        f, out_shardings=SingleDeviceSharding(jax.devices()[0], memory_kind=["device", "pinned_host"][i])
    ).lower(typed()),
    "device": lambda i, f: jax.jit(f).lower(typed(sharding=SingleDeviceSharding(jax.devices()[i]))),
    "device_order": lambda i, f: jax.jit(f).lower(typed(sharding=split("a", shift=i))),
    "device_count": lambda i, f: jax.jit(f).lower(
        typed(sharding=NamedSharding(auto_mesh([1 + i], "a"), P()))
    ),
    "in_sharding": lambda i, f: jax.jit(f).lower(typed(sharding=split(*[None] * i, "a"))),
    "out_sharding": lambda i, f: jax.jit(f, out_shardings=split(*[None] * i, "a")).lower(typed()),
    "constraint": lambda i, f: jax.jit(
        lambda x: jax.lax.with_sharding_constraint(f(x), split(*[None] * i, "a"))
    ).lower(typed()),
    "collective": lambda i, f: jax.pmap(lambda x: jax.lax.ppermute(x, "a", [(0, i), (1, 1 - i)]), "a").lower(
        typed()
    ),
    "pmap_devices": lambda i, f: jax.pmap(f, devices=jax.devices()[:2][:: 1 - 2 * i]).lower(typed()),
}


@law(
    KEY_PARTS,
    part=list(SIGNATURES),
    needs=[
        has.devices(
            lambda part: 1 if part in ("shape", "dtype", "donation", "keep_unused", "layout", "memory") else 2
        ),
        has.api("jax.experimental.layout.Layout(major_to_minor)").when(part=["layout"]),
        has.memory_kind("pinned_host").when(part=["memory"]),
        has.feature("jit cannot return host memory", can_return_to_host).when(part=["memory"]),
        # On GPUs one entry serves any devices of one kind, so that processes can share it.
        has.platform("cpu").when(part=["device", "device_order", "pmap_devices"]),
    ],
    config=KEEP_EVERYTHING,
    full=["part"],
    slow=True,
)
def test_each_part_of_a_signature_is_in_the_key(part):
    """One function with two types, placements or donations gets an entry for each."""
    with persistent_cache() as folder:
        build = lambda i: SIGNATURES[part](i, lambda x: x * 1).compile()
        with control("the first signature leaves an entry"):
            assert added_entries(folder, build, 0), "it does not"
        assert added_entries(folder, build, 1), "two signatures share an entry"
