"""Each part of where an argument lives, changed alone."""

import jax
import numpy as np
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.history import assert_told_apart, cold_and_warm
from jaxconform.kit.memory import with_layout
from jaxconform.kit.meshes import auto_mesh, explicit_mesh
from jaxconform.kit.subcases import subcases

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")


def on_mesh(mesh, *spec, **settings):
    return NamedSharding(mesh, P(*spec), **settings)


PLACES = {
    "device": lambda: jax.devices()[:2],
    "commitment": lambda: [None, jax.devices()[0]],
    "sharding_class": lambda: [jax.devices()[0], on_mesh(auto_mesh([1], "a"))],
    "spec": lambda: [on_mesh(auto_mesh([2], "a"), *spec) for spec in [("a",), (None, "a"), ()]],
    "device_order": lambda: [on_mesh(auto_mesh([2], "a", shift), "a") for shift in (0, 1)],
    "axis_name": lambda: [on_mesh(auto_mesh([2], name), name) for name in "ab"],
    "axis_order": lambda: [on_mesh(auto_mesh([2, 2], "ab"), tuple(axes)) for axes in ("ab", "ba")],
    "mesh_shape": lambda: [on_mesh(auto_mesh(shape, "ab"), "a") for shape in ([2, 1], [1, 2])],
    "axis_type": lambda: [on_mesh(mesh([2], "a"), "a") for mesh in (auto_mesh, explicit_mesh)],
    "memory": lambda: [on_mesh(auto_mesh([1], "a"), memory_kind=kind) for kind in ("device", "pinned_host")],
}
USES = {
    "jit": lambda f, x: f(x),
    "jvp": lambda f, x: jax.jvp(lambda: f(x), (), ())[0],
    "compiled": lambda f, x: f.lower(x).compile()(x),
    "eager": lambda f, x: x * 1,
}


@law(
    NO_HISTORY,
    change=list(PLACES),
    use=list(USES),
    needs=[
        has.devices(
            lambda change: {"commitment": 1, "sharding_class": 1, "memory": 1, "axis_order": 4}.get(change, 2)
        ),
        has.api("jax.Array.committed").when(change=["commitment"]),
        has.api("jax.sharding.AxisType").when(change=["axis_type"]),
        has.memory_kind("pinned_host").when(change=["memory"]),
    ],
    # Eager differentiation of arrays on Explicit axes needs a current mesh.
    valid=lambda change, use: (change, use) != ("axis_type", "jvp"),
    full=["change"],
    share=1.2,
    slow=True,
)
def test_calls_tell_placements_apart(change, use):
    """A result, its placement and its program do not depend on where earlier arguments were."""
    f = jax.jit(lambda x: x * 1)
    variants = PLACES[change]()

    def call(place):
        x = jax.device_put(np.arange(8, dtype="float32").reshape(4, 2), place)
        return {"argument": x, "result": USES[use](f, x), "plain call": f(x), "program": f.lower(x).as_text()}

    cold, warm = cold_and_warm(call, variants)
    with control("the placements differ"):
        assert_told_apart([str(each) for each in cold])
    for part in subcases(["argument", "result", "plain call", "program"]):
        for got, want in zip(warm, 2 * cold):
            assert got[part] == want[part], f"earlier calls change the {part}: {got[part]}, not {want[part]}"


@law(
    stated("https://github.com/jax-ml/jax/commit/1453a222d4dabd9357cc7d51f3939326ae0df2f3"),
    use=list(USES),
    first=[(0, 1), (1, 0)],
    needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")],
    full=["use"],
    share=0.4,
)
def test_calls_tell_layouts_apart(use, first):
    """An argument gives the same values in either layout, whichever came first."""
    f = jax.jit(lambda x: x * 1)
    x = np.arange(6, dtype="float32").reshape(2, 3)
    with control("an array keeps its values in either layout"):
        arrays = [jax.device_put(x, with_layout(order)) for order in (first, first[::-1])]
        np.testing.assert_array_equal(arrays, [x, x])

    for array in 2 * arrays:
        np.testing.assert_array_equal(USES[use](f, array), x, "the argument is read in another layout")


@law(
    stated("https://github.com/jax-ml/jax/commit/6e1c23610d4460958e3f893145c68ad112fe32d5"),
    use=["jit", "compiled"],
    devices=[1, 2],
    needs=[has.api("jax.experimental.layout.Layout(major_to_minor)")],
)
def test_free_arguments_take_the_layout_of_their_in_shardings(use, devices):
    """NumPy arrays in either order, and uncommitted arrays, keep their values under another layout."""
    from jax.experimental.layout import Format, Layout

    x = np.arange(12, dtype="float32").reshape(4, 3)
    columns = Format(Layout((1, 0)), on_mesh(auto_mesh([devices], "a"), "a"))
    f = jax.jit(lambda x: x * 1, in_shardings=columns)
    with control("an array keeps its values in that layout"):
        placed = jax.device_put(x, columns)
        np.testing.assert_array_equal(placed, x)
    call = f if use == "jit" else f.lower(placed).compile()

    for given in 2 * [jax.device_put(x), x, np.asfortranarray(x), placed]:
        np.testing.assert_array_equal(call(given), x, "the argument is read in another layout")
