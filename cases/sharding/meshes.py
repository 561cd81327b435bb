"""Meshes as values: what they report, when they are equal, and which are refused."""

import itertools

import jax
import numpy as np
from jax.experimental import mesh_utils
from jax.sharding import Mesh

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh, device_grid, typed_mesh
from jaxconform.kit.shardings import MESH_SHAPES, on
from jaxconform.kit.subcases import subcase, subcases

VALUE = invariant("A mesh is a value: it reports its parts, and equals just the meshes of the same parts.")
TYPES = has.api("jax.sharding.AxisType")
SHARDING = stated("https://docs.jax.dev/en/latest/jax.sharding.html")


@law(VALUE, devices=[1, 2, 8], full=["devices"])
def test_a_mesh_is_its_devices_and_names(devices):
    """A mesh reports the grid and names it was built from, and equals just the meshes built from the same."""
    grids = [device_grid(shape, shift) for shape in MESH_SHAPES[devices] for shift in (0, 1)]
    grids += [grid.T for grid in grids] + [np.asfortranarray(grid) for grid in grids]
    parts = [(grid, names) for grid in grids for names in itertools.permutations("abc"[: grid.ndim])]
    every = [
        (Mesh(grid, names), (grid.tolist(), names), dict(zip(names, grid.shape))) for grid, names in parts
    ]

    with subcase("parts"):
        for m, a, _ in every:
            assert (m.devices.tolist(), m.axis_names) == a, (
                f"the mesh of {a} reports {m.devices} {m.axis_names}"
            )
    with subcase("shape"):
        for m, a, sizes in every:
            assert list(m.shape.items()) == list(m.shape_tuple) == list(sizes.items()), f"wrong shape for {a}"
    with subcase("ids"):
        for m, a, _ in every:
            assert m.device_ids.ravel().tolist() == [d.id for d in m.local_devices], f"wrong ids for {a}"
    with subcase("size"):
        for m, a, _ in every:
            assert (m.size, m.empty, m.local_mesh) == (devices, False, m), f"wrong size or local mesh for {a}"
    pairs = list(itertools.product(every, repeat=2))
    with subcase("=="):
        for (m, a, _), (n, b, _) in pairs:
            assert (m == n) == (a == b), f"== is {m == n} for {a} and {b}"
    with subcase("hash"):
        for (m, a, _), (n, b, _) in pairs:
            assert m != n or hash(m) == hash(n), f"equal but hashed differently: {a} and {b}"


@law(VALUE, devices=[1, 2], form=["concrete", "abstract"], needs=[TYPES])
def test_axis_types_tell_meshes_apart(devices, form):
    """Meshes that differ only in the type of an axis are unequal, and each lists its axes by type."""
    kinds = list(itertools.product(["Auto", "Explicit", "Manual"], repeat=2))
    meshes = [typed_mesh([1, devices], "ab", types) for types in kinds]
    if form == "abstract":
        meshes = [mesh.abstract_mesh for mesh in meshes]

    every = list(zip(meshes, kinds))
    with subcase("axis_types"):
        for m, a in every:
            assert tuple(t.name for t in m.axis_types) == a, f"the mesh of {a} reports {m.axis_types}"
    if hasattr(jax.sharding.Mesh, "auto_axes"):
        with subcase("axes by type"):
            for m, a in every:
                want = [tuple(x for x, t in zip("ab", a) if t == k) for k in ("Auto", "Explicit", "Manual")]
                assert [m.auto_axes, m.explicit_axes, m.manual_axes] == want, f"{m} sorts its axes wrongly"
    with subcase("=="):
        for (m, a), (n, b) in itertools.product(every, repeat=2):
            assert (m == n) == (on(m) == on(n)) == (a == b), f"wrong equality of {m} and {n}"


@law(
    stated("https://docs.jax.dev/en/latest/parallel.html"),
    devices=[1, 2, 8],
    needs=[has.api("jax.sharding.AbstractMesh")],
)
def test_an_abstract_mesh_forgets_only_the_devices(devices):
    """Abstract meshes are equal just when their axes have the same names and sizes in the same order."""
    parts = [
        (shape, names)
        for shape in MESH_SHAPES[devices]
        for names in itertools.permutations("abc", len(shape))
    ]
    every = [
        (auto_mesh(*part, shift).abstract_mesh, tuple(zip(*part[::-1]))) for part in parts for shift in (0, 1)
    ]

    pairs = list(itertools.product(every, repeat=2))
    with subcase("shape"):
        for m, a in every:
            assert (m.shape_tuple, tuple(m.shape.items()), m.size) == (a, a, devices), f"{a} became {m}"
    with subcase("=="):
        for (m, a), (n, b) in pairs:
            assert (m == n) == (a == b), f"== is {m == n} for {m} and {n}"
    with subcase("hash"):
        for (m, _), (n, _) in pairs:
            assert m != n or hash(m) == hash(n), f"equal but hashed differently: {m} and {n}"


UPDATES = {
    "nothing": lambda m, types: (m.update(), m),
    "names": lambda m, types: (m.update(axis_names=("c", "d")), typed_mesh([1, 2], "cd", types)),
    "types": lambda m, types: (
        m.update(axis_types=m.axis_types[::-1]),
        typed_mesh([1, 2], "ab", types[::-1]),
    ),
    "devices": lambda m, types: (m.update(devices=m.devices[:, ::-1]), typed_mesh([1, 2], "ab", types, 1)),
    "abstract_names": lambda m, types: (
        m.abstract_mesh.update(axis_names=("c", "d")),
        typed_mesh([1, 2], "cd", types).abstract_mesh,
    ),
    "abstract_sizes": lambda m, types: (
        m.abstract_mesh.update(axis_sizes=(2, 1)),
        typed_mesh([2, 1], "ab", types).abstract_mesh,
    ),
    "abstract_type": lambda m, types: (
        m.abstract_mesh.update_axis_types({"b": jax.sharding.AxisType.Manual}),
        typed_mesh([1, 2], "ab", [types[0], "Manual"]).abstract_mesh,
    ),
}


@law(
    invariant("Changing one part of a value keeps its other parts."),
    change=list(UPDATES),
    needs=[has.devices(2), has.api("jax.sharding.Mesh.update"), has.api("jax.sharding.AbstractMesh.update")],
)
def test_an_updated_mesh_keeps_its_other_parts(change):
    """Updating one part of a mesh gives the mesh that would be built with that part."""
    types = ["Explicit", "Auto"]
    mesh = typed_mesh([1, 2], "ab", types)
    with control("the types are not the default"):
        assert mesh != auto_mesh([1, 2], "ab"), "they make no difference"

    got, want = UPDATES[change](mesh, types)

    assert got == want and hash(got) == hash(want), f"got {got!r}, not {want!r}"


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.make_mesh.html"),
    devices=[1, 2, 6, 8],
    maker=["make_mesh", "typed_make_mesh", "create_device_mesh"],
    needs=[has.api("jax.make_mesh").when(maker=["make_mesh"]), TYPES.when(maker=["typed_make_mesh"])],
    full=[("devices", "maker")],
)
def test_a_made_mesh_has_the_shape_and_devices_asked_for(devices, maker):
    """A mesh made from a list of devices has the given axes, and each of those devices once."""
    chosen = jax.devices()[::-1][:devices]

    for shape in subcases(MESH_SHAPES[devices]):
        names = tuple("cab"[: len(shape)])
        if maker == "make_mesh":
            mesh = jax.make_mesh(shape, names, devices=chosen)
        elif maker == "typed_make_mesh":
            types = typed_mesh(shape, names, ["Auto", "Explicit", "Auto"][: len(shape)]).axis_types
            mesh = jax.make_mesh(shape, names, devices=chosen, axis_types=types)
            with subcase("types"):
                assert mesh.axis_types == types, f"asked for {types}, got {mesh}"
        else:
            mesh = Mesh(mesh_utils.create_device_mesh(shape, chosen), names)
        with subcase("shape"):
            assert mesh.shape_tuple == tuple(zip(names, shape)), f"asked for {shape}, got {mesh}"
        with subcase("devices"):
            assert set(mesh.devices.flat) == set(chosen), f"asked for {chosen}, got {mesh.devices}"


@law(invariant("Each position of a mesh needs a device of its own."), needs=[has.api("jax.make_mesh")])
def test_a_made_mesh_takes_what_it_needs_of_all_devices():
    """Given no devices, `make_mesh` uses each at most once, and refuses to need more than there are."""
    count = len(jax.devices())

    for size in subcases(sorted({1, max(1, count // 2), count})):
        chosen = set(jax.make_mesh((1, size), ("a", "b")).devices.flat)
        assert len(chosen) == size and chosen <= set(jax.devices()), f"a mesh of {size} has {chosen}"
    with subcase("too many"):
        np.testing.assert_raises(ValueError, jax.make_mesh, (2, count), ("a", "b"))


MESH_MISTAKES = {
    "too_few_names": lambda grid: Mesh(grid, ("a",)),
    "too_many_names": lambda grid: Mesh(grid, ("a", "b", "c")),
    "too_few_types": lambda grid: Mesh(grid, ("a", "b"), axis_types=(jax.sharding.AxisType.Auto,)),
    "too_few_devices": lambda grid: jax.make_mesh((1, 2), ("a", "b"), devices=list(grid.flat)),
}


@law(
    SHARDING,
    mistake=list(MESH_MISTAKES),
    needs=[
        has.api("jax.sharding.AxisType").when(mistake=["too_few_types"]),
        has.api("jax.make_mesh").when(mistake=["too_few_devices"]),
    ],
)
def test_a_mesh_whose_parts_disagree_is_refused(mistake):
    """A mesh has one name and one type for each dimension, and a device for each position."""
    grid = device_grid([1, 1])
    with control("parts that agree are accepted"):
        Mesh(grid, ("a", "b"))
    with np.testing.assert_raises(ValueError):
        MESH_MISTAKES[mistake](grid)
