"""Which results are committed, by every route from a function to a result."""

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from jaxconform import has, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.shardings import on

PLACEMENT = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/placement.md"
)
PLACES = {
    "nowhere": lambda: None,
    "default_device": lambda: jax.devices()[0],
    "other_device": lambda: jax.devices()[1],
    "mesh": lambda: on(auto_mesh([2], "a"), "a"),
}
ROUTES = {
    "jit": lambda f, x: jax.jit(f),
    "vmap": lambda f, x: jax.vmap(jax.jit(f)),
    "compiled": lambda f, x: jax.jit(f).lower(x).compile(),
    "loaded": lambda f, x: deserialize_and_load(
        *serialize(jax.jit(f).lower(x).compile()), execution_devices=sorted(x.devices(), key=lambda d: d.id)
    ),
}


@law(
    PLACEMENT,
    place=list(PLACES),
    route=list(ROUTES),
    result=["numbers", "keys"],
    needs=[
        has.devices(2).when(place=["other_device", "mesh"]),
        has.api("jax.Array.committed"),
        has.api("jax.experimental.serialize_executable.deserialize_and_load(execution_devices)").when(
            route="loaded"
        ),
    ],
    full=[("place", "route"), ("place", "result")],
)
def test_every_call_commits_its_result_like_its_argument(place, route, result):
    """On the first call and on later ones, numbers and keys are committed just when the argument is."""
    with control("the argument is committed just when it is placed"):
        x = jax.device_put(np.ones((2, 2), "uint32"), PLACES[place]())
        assert x.committed == (place != "nowhere"), "it is not"
    f = ROUTES[route](lambda x: x * 1 if result == "numbers" else jax.random.wrap_key_data(x * 1), x)

    for call in ("first", "second"):
        y = f(x) if result == "numbers" else jax.random.key_data(f(x))
        assert y.committed == x.committed, f"after the {call} call, committed is {y.committed}"
        assert y.devices() == x.devices(), f"the {call} result is on {y.devices()}"
