"""Samplers whose parameters are arrays, or have narrow types."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import random
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.keys import make_keys
from jaxconform.kit.meshes import explicit_mesh, set_mesh

# Each draws with a vector of parameters between 0 and 1.
WITH_VECTOR = {
    "bernoulli": lambda key, p: random.bernoulli(key, p),
    "uniform": lambda key, p: random.uniform(key, p.shape, minval=p),
    "randint": lambda key, p: random.randint(key, p.shape, 0, (9 * p).astype(int)),
    "categorical": lambda key, p: random.categorical(key, p),
    "choice": lambda key, p: random.choice(key, len(p), p=p),
    "permutation": lambda key, p: random.permutation(key, jnp.stack([p, p], 1)),
    "truncated_normal": lambda key, p: random.truncated_normal(key, p, 9.0),
    "geometric": lambda key, p: random.geometric(key, p),
    "lognormal": lambda key, p: random.lognormal(key, p),
    "pareto": lambda key, p: random.pareto(key, p),
    "rayleigh": lambda key, p: random.rayleigh(key, p),
    "triangular": lambda key, p: random.triangular(key, 0.0, p, 1.0),
    "wald": lambda key, p: random.wald(key, p),
    "gamma": lambda key, p: random.gamma(key, p),
    "t": lambda key, p: random.t(key, p, p.shape),
}


@law(
    invariant("vmap(f) is f applied to each slice, wherever the slices lie."),
    sampler=WITH_VECTOR,
    needs=[has.api("jax.sharding.AxisType"), has.devices(2)],
    full=["sampler"],
)
def test_samplers_can_be_vmapped_over_sharded_parameters(sampler):
    """On Explicit axes, vmap of a sampler over sharded parameters can be traced, and keeps their axis."""
    key = make_keys([])
    rows = np.full((2, 3), 0.5, "float32")
    draw = jax.jit(jax.vmap(WITH_VECTOR[sampler], (None, 0)))
    with control("it accepts parameters on one device"):
        (want,) = draw.trace(key, rows).jaxpr.out_avals
    mesh = explicit_mesh([2], "x")
    with set_mesh(mesh):
        (got,) = draw.trace(key, jax.device_put(rows, NamedSharding(mesh, P("x")))).jaxpr.out_avals
    assert (got.shape, got.sharding.spec[0]) == (want.shape, "x"), f"it gives {got}"


@law(
    stated(
        "https://docs.jax.dev/en/latest/jax.random.html",
        "https://github.com/jax-ml/jax/commit/b30d31f93d1da8065f2c08dfda083c3983a42e9f",
    ),
    sampler=["bernoulli", "chisquare", "gamma", "geometric", "lognormal", "pareto", "rayleigh", "t", "wald"],
)
def test_a_draw_has_the_shape_of_its_parameter(sampler):
    """Given no shape, a sampler of one parameter draws once for each element of that parameter."""
    draw = lambda p: jax.eval_shape(lambda key: getattr(random, sampler)(key, p), make_keys([]))
    with control("a scalar gives one draw"):
        assert draw(0.5).shape == (), "it does not"
    assert draw(np.full(3, 0.5, "float32")).shape == (3,), "the draw has another shape"


# Each is a sampler of whole numbers, and the probabilities of 0, 1, 2 and so on.
DISCRETE = {
    "randint": (lambda key, n: random.randint(key, (n,), 0, 100, "int32"), np.full(100, 0.01)),
    "narrow_randint": (lambda key, n: random.randint(key, (n,), 0, 100, "uint8"), np.full(100, 0.01)),
    "narrow_geometric": (
        lambda key, n: random.geometric(key, jnp.bfloat16(0.5), (n,)) - 1,
        0.5 ** np.arange(1, 60),
    ),
}


@law(
    invariant("A sampler draws from the distribution that it is named for."),
    sampler=DISCRETE,
    slow=True,
)
def test_discrete_draws_follow_their_distribution(sampler):
    """Each whole number is drawn about as often as its probability says, in narrow types too."""
    draw, want = DISCRETE[sampler]
    got = np.asarray(jax.jit(draw, static_argnums=1)(make_keys([], "rbg"), 200_000))
    assert 0 <= got.min() <= got.max() < len(want), f"it draws from {got.min()} to {got.max()}"
    error = np.abs(np.bincount(got, minlength=len(want)) / got.size - want) / want.max()
    assert error.max() < 0.15, f"a frequency is off by {error.max():.0%} of the largest"
