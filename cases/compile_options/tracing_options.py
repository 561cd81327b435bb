"""Settings that change how programs are traced and values are made."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.mappers import MAPPERS

WIDE = {
    "array": lambda n: jnp.array(n, dtype="int64"),
    "scalar_type": lambda n: jnp.int64(n),
    "from_numpy": lambda n: jnp.asarray(np.int64(n), dtype="int64"),
    "full": lambda n: jnp.full((), n, "int64"),
}


@law(
    stated("https://github.com/jax-ml/jax/commit/f7337b26486d98b2ffc5b2e1ccd2f4387e97a24b"),
    maker=list(WIDE),
    needs=[has.option("jax_explicit_x64_dtypes")],
    config={"jax_explicit_x64_dtypes": "allow", "jax_enable_x64": False},
)
def test_an_allowed_wide_type_keeps_all_its_bits(maker):
    """With `jax_explicit_x64_dtypes` set to "allow", a value that is made as an int64 keeps 64 bits."""
    with control("a small number is kept"):
        assert int(WIDE[maker](3)) == 3, "it is not"
    got = WIDE[maker](2**40 + 3)
    assert (got.dtype, int(got)) == ("int64", 2**40 + 3), f"the value became {got!r}"


# Each doubles its argument through an API that traces a function of its own.
TRACING = {
    "jit": lambda x: jax.jit(lambda x: x + x)(x),
    "scan": lambda x: jax.lax.map(lambda x: x + x, x),
    "linear_solve": lambda x: jax.lax.custom_linear_solve(lambda x: x / 2, x, lambda _, x: x + x),
    "solve": lambda x: jnp.linalg.solve(np.eye(2) / 2, x),
    "custom_jvp": lambda x: jax.nn.relu(x) + x,
    "custom_vjp": lambda x: jax.custom_gradient(lambda x: (x + x, lambda g: g + g))(x),
    "checkpoint": lambda x: jax.checkpoint(lambda x: x + x)(x),
    "cond": lambda x: jax.lax.cond(True, lambda: x + x, lambda: x),
    "while_loop": lambda x: jax.lax.while_loop(lambda y: y.sum() < 4, lambda y: y + y, x),
    "vmap": lambda x: jax.vmap(lambda x: x + x)(x),
    "jvp": lambda x: jax.jvp(lambda x: x + x, [x], [x])[1],
}


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.ensure_compile_time_eval.html"),
    callee=list(TRACING),
    full=["callee"],
    slow=True,
)
def test_compile_time_evaluation_reaches_into_traced_functions(callee):
    """Under `ensure_compile_time_eval`, a call on constants gives its value, whatever it traces inside."""
    x = np.float32([1, 2])
    with control("the call can be traced"):
        jax.eval_shape(TRACING[callee], x[:, None])
    with jax.ensure_compile_time_eval():
        got = TRACING[callee](x)
    np.testing.assert_array_equal(got, 2 * x, "wrong values")


@law(
    stated("https://docs.jax.dev/en/latest/_autosummary/jax.ensure_compile_time_eval.html"),
    callee=list(TRACING),
    full=["callee"],
    slow=True,
)
def test_compile_time_evaluation_gives_concrete_values_inside_a_jit(callee):
    """While a jit is being traced too, such a call on constants gives an array, and no tracer."""
    x, seen = np.float32([1, 2]), []

    def f():
        with jax.ensure_compile_time_eval():
            seen.append(TRACING[callee](jnp.asarray(x)))

    jax.make_jaxpr(f)()

    assert not isinstance(seen[0], jax.core.Tracer), "the result is a tracer"
    np.testing.assert_array_equal(seen[0], 2 * x, "wrong values")


PROGRAMS = {
    "shard_map": lambda x: MAPPERS["shard_map"](lambda x: jax.lax.psum(x, "i") + x, 1)(x),
    "pmap": lambda x: jax.pmap(lambda x: jax.lax.psum(x, "i") + x, "i")(x),
    "keys": lambda x: jax.vmap(jax.random.bits)(jax.random.split(jax.random.key(0))),
    "gradient": lambda x: jax.grad(lambda x: jax.lax.map(jax.checkpoint(jnp.sin), x).sum())(x),
}


@law(
    invariant("A check that is turned on must accept a correct program"),
    check=["check_tracer_leaks", "enable_checks"],
    program=list(PROGRAMS),
    share=0.4,
    slow=True,
)
def test_checks_accept_correct_programs(check, program):
    """A program that leaks no tracer and breaks no rule is traced alike with JAX's own checks on."""
    trace = lambda: jax.eval_shape(lambda x: PROGRAMS[program](x), np.ones(1, "float32"))
    with control("it is traced without the check"):
        want = trace()
    with getattr(jax, check)(True):
        assert trace() == want, "the check changed the result"
