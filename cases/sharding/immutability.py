"""Meshes and shardings never change once built."""

import contextlib

import jax
import numpy as np
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

IMMUTABLE = invariant("Meshes and shardings are hashed and shared, so they must not change once built.")
GIVEN = {
    "list": lambda pool: pool.tolist(),
    "array": lambda pool: pool,
    "view": lambda pool: pool[:],
}


@law(IMMUTABLE, given=list(GIVEN), needs=[has.devices(2)], isolation="fresh")
def test_a_mesh_does_not_share_its_arguments(given):
    """Reordering what a mesh was built from is allowed, and changes neither it nor later meshes."""
    devices = jax.devices()[:2]
    pool = np.array(devices)
    names = ["a"]
    argument = GIVEN[given](pool)
    mesh = Mesh(argument, names)
    with control("the mesh starts in order"):
        assert list(mesh.devices) == devices, "it does not"

    pool[:] = devices[::-1]
    names[0] = "b"
    if given == "list":
        argument.reverse()

    for _, m in subcases({"its own": mesh, "a later one": Mesh(devices, "a")}.items()):
        assert (list(m.devices), m.axis_names) == (devices, ("a",)), f"the mesh changed to {m.devices}"


EDITS = {
    "devices": lambda s: s.mesh.devices.fill(None),
    "axis_names": lambda s: setattr(s.mesh, "axis_names", ("b",)),
    "spec": lambda s: setattr(s, "spec", P()),
    "device_set": lambda s: s.device_set.clear(),
    "addressable_devices": lambda s: s.addressable_devices.clear(),
    "array_devices": lambda s: jax.device_put(np.ones(2), s).devices().clear(),
}


@law(IMMUTABLE, edit=list(EDITS), isolation="fresh", slow=True)
def test_a_sharding_cannot_be_edited(edit):
    """An edit of a sharding, or of what it returns, is refused or leaves the sharding as it was."""
    s = on(auto_mesh([1], "a"), "a")
    state = lambda: str([s.mesh.devices, s.mesh.axis_names, s.spec, s.device_set, s.addressable_devices])
    with control("the state is steady"):
        before = state()
        assert state() == before, "it changes by itself"

    with contextlib.suppress(AttributeError, RuntimeError, TypeError, ValueError):
        EDITS[edit](s)

    assert state() == before, f"the sharding changed from {before} to {state()}"
