"""Samplers whose parameters are arrays, or have narrow types."""

import functools
import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import random
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import compile_quickly
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.keys import make_keys
from jaxconform.kit.meshes import explicit_mesh, set_mesh
from jaxconform.kit.subcases import subcase, subcases
from jaxconform.kit.toy_generators import hashing_key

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


# Valid scalars for the parameters that broadcast, by name.
SCALARS = {
    **{name: {"a": 2.0} for name in ("gamma", "loggamma")},
    **{name: {"df": 3.0} for name in ("chisquare", "t")},
    "bernoulli": {"p": 0.5},
    "beta": {"a": 2.0, "b": 3.0},
    "binomial": {"n": 1000.0, "p": 0.5},
    "double_sided_maxwell": {"loc": 1.0, "scale": 2.0},
    "f": {"dfnum": 4.0, "dfden": 9.0},
    "generalized_normal": {"p": 2.0},
    "geometric": {"p": 0.01},
    "lognormal": {"sigma": 0.5},
    "pareto": {"b": 3.0},
    "poisson": {"lam": 100.0},
    "rayleigh": {"scale": 2.0},
    "triangular": {"left": 0.0, "mode": 1.0, "right": 5.0},
    "truncated_normal": {"lower": 0.0, "upper": 9.0},
    "uniform": {"minval": 0.0, "maxval": 3.0},
    "wald": {"mean": 0.5},
    "weibull_min": {"scale": 3.0, "concentration": 2.0},
}
REJECTING = ["gamma", "loggamma", "chisquare", "beta", "binomial", "f", "poisson"]


@law(
    invariant("Each element of a draw is a draw of its own, with the parameters at its place."),
    sampler=SCALARS,
    full=["sampler"],
    config={"jax_numpy_rank_promotion": "allow", "jax_enable_x64": False},
)
def test_an_array_of_parameters_gets_a_draw_for_each_element(sampler):
    """If any one parameter is a vector, a sampler takes random bits for each element, or refuses it."""
    key = make_keys([]) if sampler == "poisson" else hashing_key()

    for name, shape in subcases(itertools.product(SCALARS[sampler], ["default", "given"])):
        parameters = SCALARS[sampler] | {name: np.full(40, SCALARS[sampler][name], "float32")}
        given = {"shape": (40,)} if shape == "given" else {}
        draw = functools.partial(getattr(random, sampler), **parameters, **given)
        if given or not isinstance(error_of(jax.eval_shape, draw, key), ValueError):
            assert jax.eval_shape(draw, key).shape == (40,), f"the draw is {jax.eval_shape(draw, key)}"
            # A rejection sampler takes long to compile, and splits a key for each element.
            if sampler not in REJECTING:
                got = compile_quickly(jax.jit(draw).lower(key))(key)
                assert len(np.unique(got)) > 1, "all elements share one draw"


# Each draws many numbers with a concentration, and has the derivative of their mean.
DIFFERENTIABLE = {
    "gamma": (lambda key, a: random.gamma(key, a, (4000,)), lambda a: 1),
    "beta": (lambda key, a: random.beta(key, a, 2.0, (4000,)), lambda a: 2 / (a + 2) ** 2),
    "dirichlet": (
        lambda key, a: random.dirichlet(key, jnp.array([a, 2.0]), (4000,))[:, 0],
        lambda a: 2 / (a + 2) ** 2,
    ),
}


@law(
    invariant("These samplers are reparameterized, so the mean of their gradients is that of their mean."),
    sampler=DIFFERENTIABLE,
    full=["sampler"],
    config={"jax_enable_x64": False},
    slow=True,
)
def test_the_gradient_of_a_draw_is_that_of_its_mean(sampler):
    """On average a draw changes with its concentration as its mean does, and a tiny one gives no NaN."""
    draw, slope = DIFFERENTIABLE[sampler]
    gradient = jax.jit(jax.grad(lambda a: draw(hashing_key(), a).mean()))

    for a in subcases([3.0, 0.5]):
        np.testing.assert_allclose(gradient(a), slope(a), rtol=0.1, err_msg="wrong gradient")
    with subcase("tiny"):
        assert not np.isnan(gradient(1e-37)), "the gradient is NaN"


# Each is a sampler of whole numbers, and the probabilities of 0, 1, 2 and so on.
DISCRETE = {
    "randint": (lambda key, n: random.randint(key, (n,), 0, 100, "int32"), np.full(100, 0.01)),
    "narrow_randint": (lambda key, n: random.randint(key, (n,), 0, 100, "uint8"), np.full(100, 0.01)),
    "narrow_geometric": (
        lambda key, n: random.geometric(key, jnp.bfloat16(0.5), (n,)) - 1,
        0.5 ** np.arange(1, 60),
    ),
    "narrow_categorical": (
        lambda key, n: random.categorical(key, jnp.zeros(200, "bfloat16"), shape=(n // 4,)) // 20,
        np.full(10, 0.1),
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
