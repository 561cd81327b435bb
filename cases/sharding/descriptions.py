"""Every kind of object that describes a placement or a type behaves as a value."""

import copy
import itertools
import pickle

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, typed_mesh
from jaxconform.kit.shardings import as_gspmd, on
from jaxconform.kit.subcases import subcase


def pending_specs():
    kinds = [{}, {"unreduced": {"a"}}, {"reduced": {"a"}}, {"unreduced": {"b"}, "reduced": {"a"}}]
    return [P(None, **pending) for pending in kinds]


def meshes():
    shapes = [([2], "a"), ([2], "b"), ([1, 2], "ab"), ([2, 1], "ab"), ([2, 1], "ba"), ([], "")]
    return [auto_mesh(shape, names) for shape, names in shapes]


def layouts():
    from jax.experimental.layout import Layout

    return [Layout((0, 1)), Layout((1, 0)), Layout((0, 1), ((8,),))]


def formats():
    from jax.experimental.layout import Format

    return [Format(layout, SingleDeviceSharding(d)) for layout in layouts() for d in jax.devices()[:2]]


def struct(dtype="float32", **options):
    return jax.ShapeDtypeStruct((2, 2), dtype, **options)


# Each makes a list of descriptions that all mean different things.
FAMILIES = {
    "spec": lambda: [P("a"), P(None, "a"), P(("a", "b")), P("a", "b"), P(P.UNCONSTRAINED), P(None)],
    "pending_spec": pending_specs,
    "mesh": lambda: [*meshes(), auto_mesh([2], "a", shift=1)],
    "abstract_mesh": lambda: [mesh.abstract_mesh for mesh in meshes()],
    "typed_mesh": lambda: [
        typed_mesh([2, 1], "ab", types) for types in itertools.product(["Auto", "Explicit"], repeat=2)
    ],
    "sharding": lambda: [on(auto_mesh([2], "a"), "a"), on(auto_mesh([2], "a")), on(auto_mesh([1], "a"))],
    "open_sharding": lambda: [on(auto_mesh([2], "a"), entry) for entry in (P.UNCONSTRAINED, None)],
    "abstract_sharding": lambda: [on(auto_mesh([2], "a").abstract_mesh, entry) for entry in ("a", None)],
    "pending_sharding": lambda: [NamedSharding(explicit_mesh([2, 2], "ab"), s) for s in pending_specs()],
    "compiler_sharding": lambda: [as_gspmd(on(auto_mesh([2], "a", k), "a"), 2) for k in (0, 1)],
    "one_device": lambda: [SingleDeviceSharding(device) for device in jax.devices()[:2]],
    "layout": layouts,
    "format": formats,
    "struct": lambda: [struct(), struct("int32"), struct(sharding=on(auto_mesh([2], "a"), "a"))],
    "weak_struct": lambda: [struct(), struct(weak_type=True)],
    "formatted_struct": lambda: [struct(sharding=format) for format in formats()],
    "key_dtype": lambda: [jax.random.key(0, impl=impl).dtype for impl in ("threefry2x32", "rbg")],
    "key_impl": lambda: [jax.random.key_impl(jax.random.key(0, impl=i)) for i in ("threefry2x32", "rbg")],
    "type": lambda: [jax.typeof(struct(sharding=on(explicit_mesh([2], "a"), e))) for e in ("a", None)],
}
# A device belongs to its process, so what holds one is not meant to be pickled.
PORTABLE = {"spec", "pending_spec", "abstract_mesh", "abstract_sharding", "struct", "key_dtype", "key_impl"}


@law(
    invariant("Descriptions are dictionary keys and static arguments, so each must behave as a value"),
    family=FAMILIES,
    needs=[
        has.devices(4),
        has.api("jax.lax.pcast").when(family=["pending_spec", "pending_sharding"]),
        has.api("jax.sharding.AbstractMesh").when(family=["abstract_mesh", "abstract_sharding"]),
        has.api("jax.sharding.AxisType").when(family=["typed_mesh", "type"]),
        has.api("jax.experimental.layout.Layout(major_to_minor)").when(
            family=["layout", "format", "formatted_struct"]
        ),
        has.api("jax.ShapeDtypeStruct(weak_type)").when(family=["weak_struct"]),
    ],
    full=["family"],
)
def test_descriptions_are_equal_just_to_their_twins(family):
    """A description equals, and hashes like, one that is built alike or copied, and equals nothing else."""
    ours, theirs = FAMILIES[family](), FAMILIES[family]()

    with subcase("equality"):
        for (i, a), (j, b) in itertools.product(enumerate(ours), enumerate(theirs)):
            assert (a == b, a != b) == (i == j, i != j), f"== is {a == b} and != is {a != b} for {a} and {b}"
    with subcase("hash"):
        assert list(map(hash, ours)) == list(map(hash, theirs)), "twins hash differently"
    with subcase("strangers"):
        for a, stranger in itertools.product(ours, [None, 1, "a", object()]):
            assert a != stranger, f"{a!r} equals {stranger!r}"
    with subcase("copy"):
        assert list(map(copy.copy, ours)) == ours, "a copy is unequal"
    if family in PORTABLE:
        with subcase("pickle"):
            loaded = pickle.loads(pickle.dumps(ours[:2]))
            assert set(loaded) == set(ours[:2]), f"{ours[:2]} is loaded as {loaded}"
    if family.endswith("sharding"):
        with subcase("equivalence"):
            for (i, a), (j, b) in itertools.product(enumerate(ours), enumerate(theirs)):
                answer = a.is_equivalent_to(b, 2)
                assert answer == b.is_equivalent_to(a, 2), f"it is not symmetric for {a} and {b}"
                assert answer or i != j, f"{a} is not equivalent to its twin"


@law(
    invariant("A description of a mesh agrees with the mesh"),
    shape=[(), (1,), (2, 1)],
    full=["shape"],
    needs=[has.devices(2)],
)
def test_a_mesh_is_empty_just_if_its_size_is_zero(shape):
    """A mesh, even one with no axes, can be printed and hashed, and is empty just if its size is 0."""
    mesh = auto_mesh(shape, "ab"[: len(shape)]) if shape else Mesh(np.empty((), object), ())

    assert str(mesh) and repr(mesh) and mesh in {mesh}, "it cannot be shown or found"
    assert mesh.empty == (mesh.size == 0), f"empty is {mesh.empty}, and the size {mesh.size}"
