"""Differentiating through collectives."""

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.arrays import shuffled
from jaxconform.kit.collectives import CALLS, COLLECTIVES, MODELS, in_groups
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS, member_count

# Over one device a collective does nothing.
SEVERAL = has.devices(2).when(mapper=["pmap", "shard_map"])

# These have rules of their own for batching and transposition. The others are built from them.
PRIMITIVE = [
    "ppermute",
    "all_gather",
    "tiled_all_gather",
    "all_to_all",
    "psum",
    "psum_scatter",
    "tiled_psum_scatter",
]


@law(
    invariant("the transpose of a linear map is its adjoint"),
    collective=PRIMITIVE,
    mapper=["shard_map", "vmap", "pmap"],
    # vmap turns a collective into plain operations, so only the other mappers reach its transpose rule.
    valid=lambda collective, mapper: mapper == "shard_map" or collective in ("all_to_all", "psum"),
    full=[("collective", "mapper")],
    needs=[SEVERAL],
    slow=True,
)
def test_gradients_of_collectives_are_adjoints(collective, mapper):
    """Pulling `t` back through a linear collective `f` gives the `g` for which `g . x == t . f(x)`."""
    n = member_count(mapper)
    x = shuffled(n, n, 2 * n, n)
    call = CALLS[collective](n)[-1]
    y = MODELS[collective](x, **call)
    t = shuffled(*y.shape)[::-1]

    f = MAPPERS[mapper](lambda x: COLLECTIVES[collective](x, "i", **call), n)
    g = jax.jit(lambda x, t: jax.vjp(f, x)[1](t)[0])(x, t)

    assert np.vdot(np.float64(g), x) == np.vdot(np.float64(t), y), "the gradient is not the adjoint"


@law(
    invariant("the transpose of a linear map is its adjoint"),
    collective=["all_gather", "all_to_all", "psum", "tiled_psum_scatter"],
    needs=[has.devices(4)],
)
def test_gradients_stay_within_groups(collective):
    """The gradient of a collective over groups flows back within the same groups."""
    x = shuffled(4, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    groups = [[2, 0], [1, 3]]
    y = in_groups(MODELS[collective], x, groups, **call)
    t = shuffled(*y.shape)[::-1]

    f = MAPPERS["unchecked_shard_map"](
        lambda x: COLLECTIVES[collective](x, "i", axis_index_groups=groups, **call), 4
    )
    g = jax.jit(lambda x, t: jax.vjp(f, x)[1](t)[0])(x, t)

    assert np.vdot(np.float64(g), x) == np.vdot(np.float64(t), y), "the gradient is not the adjoint"


BASIC = ["psum", "ppermute", "all_gather", "all_to_all", "psum_scatter"]


# Each applies a collective `f` so that one of its results has no cotangent, and returns the others first.
WITHOUT_COTANGENT = {
    "unused_result": lambda f, x: (x, f(x)),
    "unused_leaf": lambda f, x: f((x, 2 * x)),
    "integer_leaf": lambda f, x: f((x, x.astype("int32"))),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/199d9f73cba51e940a69c3e90f666e869c13f413"),
    collective=BASIC,
    result=WITHOUT_COTANGENT,
    needs=[has.devices(2)],
    full=[("collective", "result")],
)
def test_collectives_can_be_transposed_without_a_cotangent(collective, result):
    """A gradient can be traced through a collective of which some result does not count."""
    x = shuffled(2, 2, 4, 2)
    call = CALLS[collective](2)[-1]
    move = lambda x: COLLECTIVES[collective](x, "i", **call)
    f = MAPPERS["shard_map"](lambda x: WITHOUT_COTANGENT[result](move, x), 2)
    with control("the function can be traced"):
        jax.eval_shape(f, x)
    assert jax.eval_shape(jax.grad(lambda x: f(x)[0].sum()), x).shape == x.shape, "wrong shape"
