"""The type of a reshaped array on Explicit axes, for every way to split, merge or pad its dimensions."""

import functools
import itertools
import math

import jax
import numpy as np
from jax import lax

from jaxconform import has, law, stated
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcase, subcases

GUIDE = stated("https://docs.jax.dev/en/latest/parallel.html")
NEEDS = [has.devices(2), has.api("jax.sharding.AxisType")]

# Each is a list of parts of a shape, with the dimensions of the part before and after a reshape.
KEPT, SPLIT, MERGED, ONE = ((4,), (4,)), ((6,), (2, 3)), ((2, 3), (6,)), ((1,), (1,))
CHANGES = {"split": [KEPT, SPLIT], "merge": [KEPT, MERGED]}
# Each adds dimensions of size 1 to such a list.
ONES = {
    "none": lambda parts: parts,
    "first": lambda parts: [ONE, *parts],
    "last": lambda parts: [*parts, ONE],
    "between": lambda parts: [parts[0], ONE, parts[1], ONE, KEPT],
}


def shape_and_spec(parts, side, split):
    """The shape before or after the reshape, and a spec that splits the first dimension of one part."""
    dims = [(size, k == split and not i) for k, part in enumerate(parts) for i, size in enumerate(part[side])]
    return tuple(size for size, _ in dims), tuple("x" if is_split else None for _, is_split in dims)


def reshaped_type(shape, spec, new_shape, mesh):
    x = jax.ShapeDtypeStruct(shape, "float32", sharding=on(mesh, *spec))
    return jax.make_jaxpr(lambda x: lax.reshape(x, new_shape))(x).out_avals[0]


@law(GUIDE, change=CHANGES, needs=[*NEEDS, has.api("jax.set_mesh")], full=["change"])
def test_a_reshape_keeps_an_axis_of_size_one_on_a_dimension_that_it_leaves_alone(change):
    """A mesh axis of size 1 stays on its dimension, of any size, while a later one is split or merged."""
    mesh, (old, new) = explicit_mesh([1, 2], "ux"), CHANGES[change][1]

    for size in subcases([4, 1]):
        with set_mesh(mesh):
            got = reshaped_type((size, *old), ("u", "x"), (size, *new), mesh)
        assert tuple(got.sharding.spec)[:2] == ("u", "x"), f"the result is {got}"


@law(GUIDE, change=CHANGES, ones=ONES, needs=NEEDS, full=[("change", "ones")])
def test_a_reshape_that_moves_no_data_keeps_its_axis(change, ones):
    """A reshape that splits or merges dimensions in one place keeps the axis, whatever has the size 1."""
    mesh = explicit_mesh([2], "x")

    for parts in (ONES[ones](order) for order in itertools.permutations(CHANGES[change])):
        for split in [k for k, part in enumerate(parts) if part != ONE]:
            (shape, spec), (new_shape, want) = (shape_and_spec(parts, side, split) for side in (0, 1))
            with set_mesh(mesh):
                got = reshaped_type(shape, spec, new_shape, mesh)
            assert tuple(got.sharding.spec) == want, f"{shape} with the spec {spec} becomes {got}"


def owners(shape, spec, mesh):
    """For each device, the row-major positions of the elements that it holds."""
    positions = np.arange(math.prod(shape)).reshape(shape)
    return {d: set(positions[index].flat) for d, index in on(mesh, *spec).devices_indices_map(shape).items()}


SHAPES = [(48,), (4, 12), (12, 4), (2, 24), (4, 6, 2), (2, 6, 4), (4, 1, 12), (4, 12, 1), (1, 4, 6, 2)]


@law(GUIDE, spec=[("x",), (None, "x")], needs=NEEDS, full=["spec"])
def test_a_reshape_leaves_each_element_on_its_device_or_is_refused(spec):
    """Whatever spec a reshape infers leaves each element where it was. Otherwise, it asks for a spec."""
    mesh = explicit_mesh([2], "x")
    fitting = [shape for shape in SHAPES if len(shape) >= len(spec) and 1 not in shape[: len(spec)]]
    reshape = functools.partial(reshaped_type, spec=spec, mesh=mesh)

    with set_mesh(mesh):
        pairs = itertools.product(fitting, SHAPES)
        errors = {(old, new): error_of(reshape, old, new_shape=new) for old, new in pairs}
        with subcase("refusals"):
            slips = {pair: e for pair, e in errors.items() if isinstance(e, (AssertionError, LookupError))}
            assert not slips, f"it fails inside JAX: {slips}"
        with subcase("types"):
            for old, new in [pair for pair, error in errors.items() if not error]:
                got = reshape(old, new_shape=new)
                assert owners(new, got.sharding.spec, mesh) == owners(old, spec, mesh), f"{old} becomes {got}"
