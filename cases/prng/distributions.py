"""What samplers draw at the edges of their parameters, of their dtypes and of their random bits."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

from jaxconform import has, invariant, law, stated
from jaxconform.kit.keys import make_keys
from jaxconform.kit.subcases import subcase, subcases
from jaxconform.kit.toy_generators import constant_key, hashing_key

DOCS = stated("https://docs.jax.dev/en/latest/jax.random.html")
INF = math.inf


def normal_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def standard(x, mean, variance):
    """`x`, shifted and scaled to the mean 0 and the variance 1."""
    return (x - mean) / np.sqrt(variance)


def flat(u):
    """`standard` for what is uniform between 0 and 1, as any CDF of its own draws is."""
    return standard(u, 0.5, 1 / 12)


# Each has the parameters to try, the ends of its support, and a score with the mean 0 and the variance 1.
CLOSED_FORM = {
    "normal": ([{}], lambda: (-INF, INF), lambda x: x),
    "exponential": ([{}], lambda: (0, INF), lambda x: x - 1),
    "cauchy": ([{}], lambda: (-INF, INF), lambda x: flat(np.arctan(x) / np.pi + 0.5)),
    "gumbel": ([{}], lambda: (-INF, INF), lambda x: flat(np.exp(-np.exp(-x)))),
    "laplace": ([{}], lambda: (-INF, INF), lambda x: standard(x, 0, 2)),
    "logistic": ([{}], lambda: (-INF, INF), lambda x: standard(x, 0, np.pi**2 / 3)),
    "uniform": (
        [dict(minval=a, maxval=b) for a, b in [(-1, 3), (0, 2**-80), (-(2**100), 2**100), (-3, -3)]],
        lambda minval, maxval: (minval, maxval),
        lambda x, minval, maxval: flat((x - minval) / (maxval - minval)),
    ),
    "truncated_normal": (
        [dict(lower=a, upper=b) for a, b in [(-1, 2), (0, INF), (-INF, INF), (3, 4), (-9, -6), (6, INF)]],
        lambda lower, upper: (lower, upper),
        lambda x, lower, upper: flat(
            (normal_cdf(x) - normal_cdf(lower)) / (normal_cdf(upper) - normal_cdf(lower))
        ),
    ),
    "lognormal": (
        [dict(sigma=sigma) for sigma in (0.5, 8, 0)],
        lambda sigma: (0, INF) if sigma else (1, 1),
        lambda x, sigma: np.log(x) / sigma,
    ),
    "pareto": ([dict(b=b) for b in (3, 0.25)], lambda b: (1, INF), lambda x, b: flat(x**-b)),
    "rayleigh": (
        [dict(scale=scale) for scale in (2, 2**-80, 2**80)],
        lambda scale: (0, INF),
        lambda x, scale: (x / scale) ** 2 / 2 - 1,
    ),
    "weibull_min": (
        [dict(scale=3, concentration=c) for c in (2, 0.25)],
        lambda scale, concentration: (0, INF),
        lambda x, scale, concentration: (x / scale) ** concentration - 1,
    ),
    "triangular": (
        [dict(left=-1, mode=mode, right=5) for mode in (0, -1, 5)],
        lambda left, mode, right: (left, right),
        lambda x, left, mode, right: standard(
            x, (left + mode + right) / 3, ((right - left) ** 2 - (mode - left) * (right - mode)) / 18
        ),
    ),
    "wald": (
        [dict(mean=mean) for mean in (0.5, 2**-8, 64, 4096)],
        lambda mean: (0, INF),
        lambda x, mean: standard((x - mean) ** 2 / (mean**2 * x), 1, 2),
    ),
    "bernoulli": (
        [dict(p=p) for p in (0.25, 2**-5, 1 - 2**-5, 0, 1)],
        lambda p: (p == 1, p > 0),
        lambda x, p: standard(x, p, p * (1 - p)),
    ),
    "geometric": (
        [dict(p=p) for p in (0.25, 2**-20, 0.75, 1)],
        lambda p: (1, 100 / p if p < 1 else 1),
        lambda x, p: standard(x, 1 / p, (1 - p) / p**2),
    ),
}
# These reject and draw again, which takes a second or two to compile.
LOOPING = {
    "gamma": (
        [dict(a=a) for a in (3, 1, 0.25, 256)],
        lambda a: (0, INF),
        lambda x, a: standard(x, a, a),
    ),
    "loggamma": (
        [dict(a=a) for a in (2**-6, 2**-20)],
        lambda a: (-INF, INF),
        lambda x, a: standard(x, -1 / a - np.euler_gamma, a**-2 + np.pi**2 / 6),
    ),
    "beta": (
        [dict(a=a, b=b) for a, b in [(2, 3), (2**-14, 2**-13), (0.25, 1), (100, 300)]],
        lambda a, b: (0, 1),
        lambda x, a, b: standard(x, a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)),
    ),
    "t": (
        [dict(df=df) for df in (1, 0.5, 10, 2**20)],
        lambda df: (-INF, INF),
        lambda x, df: standard(df / (df + x**2), df / (df + 1), 2 * df / (df + 1) ** 2 / (df + 3)),
    ),
    "generalized_normal": (
        [dict(p=p) for p in (2, 0.5, 256)],
        lambda p: (-INF, INF),
        lambda x, p: standard(x, 0, math.gamma(3 / p) / math.gamma(1 / p)),
    ),
    "chisquare": (
        [dict(df=df) for df in (3, 0.5, 256)],
        lambda df: (0, INF),
        lambda x, df: standard(x, df, 2 * df),
    ),
    "poisson": (
        [dict(lam=lam) for lam in (3, 0, 2**-4, 9.5, 10, 1024, 2**30)],
        lambda lam: (0, INF if lam else 0),
        lambda x, lam: standard(x, lam, lam),
    ),
    "binomial": (
        [dict(n=n, p=p) for n, p in [(8, 0.25), (64, 0.75), (2**24, 0.5), (2**30, 2**-28)]]
        + [dict(n=n, p=p) for n, p in [(1, 0.5), (0, 0.5), (50, 0), (50, 1)]],
        lambda n, p: (n * (p == 1), n * (p > 0)),
        lambda x, n, p: standard(x, n * p, n * p * (1 - p)),
    ),
}
COUNTS = ["bernoulli", "geometric", "poisson"]
# These take a logarithm of a uniform draw, of which bfloat16 has only 128.
COARSE = ["exponential", "logistic", "gumbel"]


# A generator gives every word sooner or later. These are the ends and the middle of a uniform draw.
RARE_WORDS = [0, 2**31 - 1, 2**31, 2**32 - 1]
NARROW = {"jax_enable_x64": False}


def draws(sampler, key, point, dtype):
    """8,000 draws. All points of one sampler share a compilation."""
    static = {"shape": (8_000,)} if sampler in COUNTS else {"shape": (8_000,), "dtype": dtype}
    given = {name: np.array(float(value), jnp.dtype(dtype)) for name, value in point.items()}
    draw = jax.jit(getattr(random, sampler), static_argnames=list(static))
    return np.asarray(draw(key, **given, **static), "float64")


def point_name(point):
    return ",".join(f"{name}={value:g}" for name, value in point.items()) or "standard"


def assert_within(x, low, high):
    assert np.isfinite(x).all(), f"{np.sum(~np.isfinite(x))} of {x.size} draws are not finite"
    assert low <= x.min() and x.max() <= high, f"the draws range from {x.min()} to {x.max()}"


def assert_distributed(x, point, support, score):
    low, high = support(**point)
    assert_within(x, low, high)
    if low < high:
        with np.errstate(all="ignore"):
            z = score(x, **point)
        # The margins are many standard errors wide, and leave room for the rounding of bfloat16.
        assert abs(z.mean()) < 0.1, f"the mean is off by {z.mean():.2f} standard deviations"
        assert 0.8 < z.var() < 1.2, f"the variance is {z.var():.2f} times what it should be"


@law(
    DOCS,
    sampler=CLOSED_FORM,
    dtype=["float32", "bfloat16"],
    valid=lambda sampler, dtype: dtype == "float32" or sampler in COARSE,
    config=NARROW,
    full=[("sampler", "dtype")],
    slow=True,
)
def test_draws_have_the_support_and_moments_of_their_distribution(sampler, dtype):
    """Draws have the right mean and variance, and even the rarest bits give a finite one in the support."""
    points, support, score = CLOSED_FORM[sampler]

    for point in subcases(points, name=point_name):
        with subcase("moments"):
            assert_distributed(draws(sampler, hashing_key(), point, dtype), point, support, score)
        with subcase("rare_bits"):
            x = np.array([draws(sampler, constant_key(word), point, dtype)[0] for word in RARE_WORDS])
            assert_within(x, *support(**point))


@law(DOCS, sampler=LOOPING, config=NARROW, full=["sampler"], slow=True)
def test_rejection_samplers_have_the_support_and_moments_of_their_distribution(sampler):
    """Draws are finite, lie in the support, and have the right mean and variance, at any parameters."""
    points, support, score = LOOPING[sampler]
    # poisson takes no other generator.
    key = make_keys([]) if sampler == "poisson" else hashing_key()

    for point in subcases(points, name=point_name):
        assert_distributed(draws(sampler, key, point, "float32"), point, support, score)


# Each draws with a key, and says whether that draw is possible.
POSSIBLE = {
    "uniform": lambda key: random.uniform(key) < 1,
    "precise_gumbel": lambda key: jnp.isfinite(random.gumbel(key, mode="high")),
    "precise_bernoulli": lambda key: random.bernoulli(key, np.float32([0, 1]), mode="high").argmax() == 1,
    "categorical": lambda key: random.categorical(key, np.float32([-INF, 0, -INF])) == 1,
    "certain_categorical": lambda key: random.categorical(key, np.float32([0, INF, 2**100])) == 1,
    "choice": lambda key: random.choice(key, 4, p=np.float32([0, 0.25, 0.75, 0])) % 3 != 0,
    "choice_without_replacement": lambda key: (
        random.choice(key, 4, (2,), False, np.float32([0, 0.25, 0.75, 0])).prod() == 2
    ),
}


@law(
    invariant("A generator gives every word sooner or later, so each must lead to a possible draw"),
    sampler=POSSIBLE,
    needs=[
        has.api("jax.random.gumbel(mode)").when(sampler=["precise_gumbel"]),
        has.api("jax.random.bernoulli(mode)").when(sampler=["precise_bernoulli"]),
    ],
    config=NARROW,
    full=["sampler"],
    slow=True,
)
def test_the_rarest_bits_give_a_possible_draw(sampler):
    """Bits that are all zeros, all ones or at the midpoint give no outcome of probability zero."""
    possible = jax.jit(POSSIBLE[sampler])

    impossible = [hex(word) for word in RARE_WORDS if not possible(constant_key(word))]

    assert not impossible, f"the bits {impossible} give an impossible draw"


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.random.randint.html"),
    dtype=["int32", "uint32", "int16"],
    config=NARROW,
    full=["dtype"],
    slow=True,
)
def test_randint_is_uniform_over_any_range_of_its_dtype(dtype):
    """randint fills its range evenly and stays inside it, at both ends of the dtype and across all of it."""
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    ranges = {"bottom": (least, least + 4), "top": (most - 4, most), "whole": (least, most)}
    draw = jax.jit(lambda key, bounds: random.randint(key, (8_000,), *bounds, dtype))

    for name, (low, high) in ranges.items():
        with subcase(name):
            x = np.asarray(draw(hashing_key(), np.array([low, high], dtype)), "int64")
            assert low <= x.min() and x.max() < high, f"it draws from {x.min()} to {x.max()}"
            shares = np.bincount(((x - low) * 4 // (high - low)).astype(int), minlength=4) / x.size
            assert abs(shares - 0.25).max() < 0.03, f"the quarters of the range get {shares}"


WEIGHTED = {
    "choice": lambda key, p, n: random.choice(key, len(p), (n,), p=p),
    "choice_without_replacement": lambda key, p, n: random.choice(key, len(p), (n,), False, p),
    "categorical": lambda key, p, n: random.categorical(key, jnp.log(p), shape=(n,)),
}


@law(
    DOCS,
    sampler=WEIGHTED,
    population=[900, 600_000],
    dtype=["float32", "bfloat16"],
    # Only choice with replacement sums its weights, and so meets the limits of their dtype.
    valid=lambda sampler, population, dtype: (
        (population, dtype) in [(600_000, "float32"), (900, "bfloat16")]
        if sampler == "choice"
        else (population, dtype) == (900, "float32")
    ),
    config=NARROW,
    full=[("sampler", "population")],
    slow=True,
)
def test_weighted_draws_reach_just_the_members_with_weight(sampler, population, dtype):
    """A member of weight zero is never drawn, and equal weights are drawn about equally."""
    p = np.where(np.arange(population) % 3 == 1, 3 / population, 0).astype(jnp.dtype(dtype))
    count = population // 3

    got = np.asarray(jax.jit(WEIGHTED[sampler], static_argnums=2)(hashing_key(), p, count))

    with subcase("support"):
        assert p[got].all(), f"{np.sum(p[got] == 0)} of {count} draws have the probability zero"
    with subcase("spread"):
        members = np.unique(got).size
        assert members > 0.55 * count, f"{count} draws reach only {members} members"
        assert abs(got.mean() / population - 0.5) < 0.08, f"the mean position is {got.mean():.0f}"
