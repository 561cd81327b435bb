"""Config contexts that are entered inside a traced function, and so have ended when it is lowered."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from jaxconform import has, invariant, law, stated
from jaxconform.kit.subcases import subcases


def x64(enabled):
    if hasattr(jax, "enable_x64"):
        return jax.enable_x64(enabled)
    else:
        from jax.experimental import enable_x64

        return enable_x64(enabled)


# Each takes a vector of three floats, in the widest type that the context allows.
IN_ANY_WIDTH = {
    "arithmetic": lambda x: (x + 2**-40) * 3 - 1,
    "integers": lambda x: x.astype(int) % 3 + 2**20,
    "constant": lambda x: x + np.full(3, 1 / 3),
    "new_arrays": lambda x: (jnp.arange(3), jnp.ones(3), jnp.asarray(1.5), jnp.zeros_like(x)),
    "reduction": lambda x: (x.mean(), x.argmax(), jnp.cumsum(x > 1)),
    "indexing": lambda x: (x[x.astype(int)], x.at[1].set(0.1), jnp.argsort(x)),
    "loop": lambda x: lax.fori_loop(0, 3, lambda i, y: y + i / 3, x),
    "branch": lambda x: lax.cond(x[0] > 0, lambda: x / 3, lambda: x),
    "gradient": lambda x: jax.grad(lambda y: (y**3 / 7).sum())(x),
    "linear_algebra": lambda x: jnp.linalg.cholesky(jnp.diag(x + 1)),
    "solve": lambda x: jnp.linalg.solve(jnp.diag(x + 3), x),
    "draw": lambda x: jax.random.bits(jax.random.key(0, impl="rbg"), (3,)),
    "callback": lambda x: jax.pure_callback(np.positive, jnp.float32(0), jnp.float32(1)) + x,
}


@law(
    stated("https://github.com/jax-ml/jax/issues/5982"),
    operation=IN_ANY_WIDTH,
    inside=[True, False],
    valid=lambda operation, inside: inside or operation in ("integers", "constant", "loop"),
    full=[("operation", "inside")],
    env={"PYTHONWARNINGS": None},
    slow=True,
)
def test_an_x64_context_inside_a_jit_means_what_it_means_around_one(operation, inside):
    """A block that turns 64-bit types on or off gives the results of a jit that is called that way."""
    x, body = np.float32([0, 1, 2]), lambda x: IN_ANY_WIDTH[operation](x.astype(float))
    exactly = lambda result: [(y.dtype, y.tolist()) for y in map(np.asarray, jax.tree.leaves(result))]

    def within(x):
        with x64(inside):
            return body(x)

    with x64(inside):
        around = jax.jit(body).lower(x)
    with x64(not inside):
        lowered = jax.jit(within).lower(x)

    # Past the line that names them, equal programs need not be run.
    if lowered.as_text().splitlines()[1:] != around.as_text().splitlines()[1:]:
        with x64(inside):
            want = exactly(jax.jit(body)(x))
        with x64(not inside):
            got = exactly(jax.jit(within)(x))
        assert got == want, f"it gives {got}, not {want}"


def xla_metadata():
    from jax.experimental.xla_metadata import set_xla_metadata

    return set_xla_metadata(label="marked")


# Each is a context, a function of a matrix, and the text that the context puts in that function's program.
MARKS = {
    "matmul_precision": (lambda: jax.default_matmul_precision("highest"), lambda x: x @ x, "HIGHEST"),
    "prng_impl": (
        lambda: jax.default_prng_impl("rbg"),
        lambda x: x * jax.random.uniform(jax.random.key(0), dtype=x.dtype),
        "rng_bit_generator",
    ),
    "named_scope": (lambda: jax.named_scope("marked"), lambda x: x @ x, "marked"),
    "xla_metadata": (xla_metadata, lambda x: x @ x, 'label = "marked"'),
}
# Each replays the trace of a function after the function has returned.
REPLAYS = {
    "inline_jit": lambda f: jax.jit(f, inline=True),
    "vmap": lambda f: lambda x: jax.vmap(jax.jit(f))(x[None]),
    "jvp": lambda f: lambda x: jax.jvp(jax.jit(f), [x], [x])[1],
    "checkpoint": lambda f: jax.grad(lambda x: jax.checkpoint(f)(x).sum()),
    "scan": lambda f: jax.grad(lambda x: lax.scan(lambda y, _: (f(y), ()), x, length=2)[0].sum()),
    "batched_cond": lambda f: lambda x: jax.vmap(lambda p: lax.cond(p > 0, f, lambda y: y, x))(x[0]),
}


@law(
    invariant("A transformation acts on what a function computes, which its contexts are a part of"),
    context=MARKS,
    needs=[has.api("jax.experimental.xla_metadata.set_xla_metadata").when(context=["xla_metadata"])],
    full=["context"],
)
def test_a_context_inside_a_function_outlasts_its_transformations(context):
    """What a context does to a block shows in the lowered program, however the trace is replayed."""
    enter, body, mark = MARKS[context]

    def f(x):
        with enter():
            return body(x)

    for replay in subcases(REPLAYS):
        lowered = jax.jit(REPLAYS[replay](f)).lower(np.ones((2, 2), "float32"))
        text = lowered.compiler_ir().operation.get_asm(enable_debug_info=context == "named_scope")
        assert mark in text, f"{mark} is not in the program"
