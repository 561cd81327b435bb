"""Parts of a program that run under other axis types: `shard_map`, `auto_axes` and `explicit_axes`."""

import math

import jax
from jax.sharding import PartitionSpec as P

from jaxconform import has, law, stated
from jaxconform.kit.arrays import numbered
from jaxconform.kit.mappers import partial_shard_map, shard_map
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.placement import holdings, pieces
from jaxconform.kit.shardings import every_sharding, on, sharding_name
from jaxconform.kit.subcases import subcase, subcases

EXPLICIT = stated("https://docs.jax.dev/en/latest/parallel.html")


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.shard_map.html"),
    style=["jit", "eager"],
    manual=["a", "b"],
    check=[True, False],
    # Eager maps over some axes came with `set_mesh`.
    needs=[has.devices(6), has.api("jax.shard_map"), has.api("jax.set_mesh").when(style="eager")],
    full=[("style", "check")],
    share=0.4,
    slow=True,
)
def test_a_partly_manual_map_cuts_by_its_own_axes_alone(style, manual, check):
    """A map over some axes of a mesh has a block for each position along those axes."""
    x = numbered(6, 2)
    mesh = auto_mesh([2, 3], "ab", 1)
    given = jax.device_put(x, on(mesh, manual))
    specs = dict(in_specs=P(manual), out_specs=P(None, manual))

    f = jax.shard_map(lambda block: block * 1, mesh=mesh, axis_names={manual}, check_vma=check, **specs)
    y = jax.jit(f)(given) if style == "jit" else f(given)

    want = x.reshape(mesh.shape[manual], -1, 2).swapaxes(0, 1).reshape(-1, 2 * mesh.shape[manual])
    assert y.tolist() == want.tolist(), f"the result is {y.tolist()}"


@law(
    stated(
        "https://docs.jax.dev/en/latest/_autosummary/jax.shard_map.html",
        "https://docs.jax.dev/en/latest/_autosummary/jax.lax.with_sharding_constraint.html",
    ),
    dim=[0, 1],
    needs=[has.devices(4), has.api("jax.set_mesh")],
    slow=True,
)
def test_a_constraint_holds_inside_a_partly_manual_map(dim):
    """Inside a map over one axis, a constraint splits the block over the axis that is still automatic."""
    x = numbered(4, 2)
    mesh = auto_mesh([2, 2], "ab", 1)
    given = jax.device_put(x, on(mesh, "a"))
    inner = lambda block: jax.lax.with_sharding_constraint(block * 1, P(*[None] * dim, "b"))

    with set_mesh(mesh):
        y = jax.jit(partial_shard_map(inner, mesh, P("a"), P("a"), {"a"}))(given)

    want = on(mesh, "a", "b") if dim else on(mesh, ("a", "b"))
    assert holdings(y) == pieces(x, want), f"the result has {y.sharding}"


# Each takes a matrix that is split as (a, b), and gives the spec that its region saw, and its result.
REGIONS = {
    "all_auto": (lambda f: jax.sharding.auto_axes(f, out_sharding=P("b")), (None, None), ("b", None)),
    "one_auto": (
        lambda f: jax.sharding.auto_axes(f, axes="a", out_sharding=P("b")),
        (None, "b"),
        ("b", None),
    ),
    "decorator": (
        lambda f: lambda x: jax.sharding.auto_axes(axes=("b",))(f)(x, out_sharding=P(None, "a")),
        ("a", None),
        (None, "a"),
    ),
    "explicit_again": (
        lambda f: jax.sharding.auto_axes(
            jax.sharding.explicit_axes(f, axes="a", in_sharding=P(None, "a")), out_sharding=P("a")
        ),
        (None, "a"),
        ("a", None),
    ),
}


@law(EXPLICIT, region=list(REGIONS), needs=[has.devices(4), has.api("jax.set_mesh")])
def test_a_region_has_the_axis_types_that_it_asks_for(region):
    """In `auto_axes` and `explicit_axes` types show just the Explicit axes, and the result is as asked."""
    wrap, inside, outside = REGIONS[region]
    seen = []

    def look(x):
        seen.append(jax.typeof(x).sharding.spec)
        return x

    mesh = explicit_mesh([2, 2], "ab")
    given = jax.device_put(numbered(2, 2), on(mesh, "a", "b"))

    with jax.set_mesh(mesh):
        (got,) = jax.make_jaxpr(wrap(look))(given).out_avals

    with subcase("inside"):
        assert seen == [P(*inside)], f"the region sees {seen}"
    with subcase("result"):
        assert got.sharding == on(mesh.abstract_mesh, *outside), f"the result has {got.sharding}"


PARTITIONER = dict(
    partitioner=["default", "gspmd"],
    config=lambda partitioner: {"jax_use_shardy_partitioner": False} if partitioner == "gspmd" else {},
)


@law(
    stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html"),
    shape=[(1, 1), (2, 2), (2, 3)],
    **PARTITIONER,
    full=["shape", "partitioner"],
    share=0.4,
    needs=[has.devices(lambda shape: math.prod(shape))],
    slow=True,
)
def test_shard_map_gives_each_device_its_piece(shape, partitioner):
    """For every spec, the block that `shard_map` hands to a device is the model's piece."""
    x = numbered(math.prod(shape), math.prod(shape))
    every = every_sharding([shape], shift=1)
    stack = lambda s: shard_map(lambda block: block[None], s.mesh, (s.spec,), P(("a", "b")), False)

    for s in subcases(every, name=sharding_name):
        y = jax.jit(stack(s))(x)
        assert y.tolist() == list(pieces(x, s).values()), f"wrong blocks for {s.spec}"
    with subcase("in one program"):
        got = [y.tolist() for y in jax.jit(lambda x: [stack(s)(x) for s in every])(x)]
        assert got == [list(pieces(x, s).values()) for s in every], "wrong blocks in one program"
