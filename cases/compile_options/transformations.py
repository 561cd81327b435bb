"""Options of a jit that is transformed, nested, exported or only traced."""

import jax
import jax.numpy as jnp
from jax import export
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.compiler_options import INEXACT, STRICT, compiler_requests, new_copy
from jaxconform.kit.control import control
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.programs import ROW

GUIDE = stated(
    "https://github.com/jax-ml/jax/blob/cec06d116c05f0d52adfceee3d3b730fdbcb0ce5/docs/new_docs/201/controlling-xla.md"
)
JIT_OPTIONS = has.api("jax.jit(compiler_options)")

# None of these stages the jit out into a larger program.
EAGER = {
    "vmap": lambda f, x: jax.vmap(f)(x),
    "vmap_of_vmap": lambda f, x: jax.vmap(jax.vmap(f), in_axes=1, out_axes=1)(x),
    "named_vmap": lambda f, x: jax.vmap(f, axis_name="i")(x),
    "jvp": lambda f, x: jax.jvp(f, (x,), (x,)),
    "jvp_of_vmap": lambda f, x: jax.jvp(jax.vmap(f), (x,), (x,)),
    "vmap_of_jvp": lambda f, x: jax.vmap(lambda t: jax.jvp(f, (x[0],), (t,)))(x),
    "jvp_of_jvp": lambda f, x: jax.jvp(lambda y: jax.jvp(f, (y,), (y,)), (x,), (x,)),
    "linearize": lambda f, x: jax.linearize(f, x)[1](x),
    "vjp": lambda f, x: jax.vjp(f, x)[1](x),
    "grad": lambda f, x: jax.grad(f)(x[0, 0]),
    "grad_of_grad": lambda f, x: jax.grad(jax.grad(f))(x[0, 0]),
    "vmap_of_grad": lambda f, x: jax.vmap(jax.grad(f))(x[0]),
}

STAGED = {
    "jit": lambda f, x: jax.jit(lambda y: f(y) + 1)(x),
    "jit_with_other_options": lambda f, x: jax.jit(f, compiler_options={"xla_dump_max_hlo_modules": 1})(x),
    "jit_of_vmap": lambda f, x: jax.jit(jax.vmap(f))(x),
    "jit_of_grad": lambda f, x: jax.jit(jax.grad(f))(x[0, 0]),
    "jit_of_constant": lambda f, x: jax.jit(lambda: f(x))(),
    "scan": lambda f, x: jax.lax.map(f, x),
    "cond": lambda f, x: jax.lax.cond(True, f, lambda y: y, x),
    "checkpoint": lambda f, x: jax.checkpoint(f)(x),
    "pmap": lambda f, x: jax.pmap(f)(x),
    "shard_map": lambda f, x: shard_map(f, Mesh(jax.devices()[:1], "i"), P("i"), P("i"))(x),
    "export": lambda f, x: export.export(f)(x).call(x),
}


def new_wave():
    def wave(x):
        return jnp.sin(x)

    return wave


def is_strict(request):
    return STRICT.items() <= dict(request.env_option_overrides).items()


@law(GUIDE, needs=[JIT_OPTIONS], full=["transformation"], slow=True, transformation=list(EAGER))
def test_a_transformed_top_level_jit_keeps_its_options(transformation):
    """Every program that an eager transformation derives from a jit is compiled with that jit's options."""
    wave = new_wave()
    with control("compilations of the function are seen"), compiler_requests("wave") as plain:
        EAGER[transformation](jax.jit(wave), INEXACT)
        assert plain, "none was seen"

    with compiler_requests("wave") as seen:
        EAGER[transformation](jax.jit(wave, compiler_options=STRICT), INEXACT)

    kept = [is_strict(request) for request in seen]
    assert len(kept) >= len(plain) and all(kept), f"of {len(plain)} programs, these have the options: {kept}"


@law(
    stated("https://github.com/jax-ml/jax/commit/6f8456e9fbf776dc85f5d7cf9b0bade9c658a76c"),
    needs=[JIT_OPTIONS],
    full=[("outer", "inline")],
    valid=lambda outer, inline: not inline or outer in ("jit", "jit_of_vmap", "scan"),
    outer=list(STAGED),
    inline=[False, True],
)
def test_options_of_a_staged_jit_apply_or_raise(outer, inline):
    """Options of a jit inside a larger program reach the compiler or are refused, and never vanish."""
    copy = new_copy()
    with control("the program runs without options"):
        STAGED[outer](jax.jit(copy, inline=inline), INEXACT)

    try:
        with compiler_requests() as seen:
            STAGED[outer](jax.jit(copy, inline=inline, compiler_options=STRICT), INEXACT)
    except ValueError as error:
        assert "compiler_options" in str(error), f"the error does not name the cause: {error!r}"
    else:
        assert any(map(is_strict, seen)), "the options vanished without an error"


@law(
    invariant("Only options on an inner jit are forbidden, and these have none."),
    needs=[JIT_OPTIONS],
    inner=["none", "empty"],
)
def test_a_jit_with_options_may_call_jits_without(inner):
    """The options of the outermost jit cover the jits that it calls, and do not stick to them."""
    callee = jax.jit(new_wave(), compiler_options={} if inner == "empty" else None)
    with control("compilations are seen"), compiler_requests() as seen:
        jax.jit(new_copy())(INEXACT)
        assert seen, "none was seen"

    with compiler_requests() as seen:
        jax.jit(lambda x: callee(x) + 1, compiler_options=STRICT)(INEXACT)
        callee(INEXACT)

    assert [is_strict(request) for request in seen] == [True, False], "the options went to the wrong program"


INSPECTIONS = {
    "eval_shape": lambda f: jax.eval_shape(f, ROW),
    "method": lambda f: f.eval_shape(ROW),
    "trace": lambda f: f.trace(ROW).jaxpr.out_avals[0],
    "make_jaxpr": lambda f: jax.make_jaxpr(f)(ROW).out_avals[0],
}


@law(
    invariant("Options are for the compiler, so they cannot matter where nothing is compiled"),
    inspection=list(INSPECTIONS),
    needs=[has.api("jax.jit(compiler_options)")],
)
def test_a_jit_with_options_can_be_inspected(inspection):
    """Asking for the types or the jaxpr of a top-level jit works with compiler options as without."""
    with control("it works without options"):
        want = INSPECTIONS[inspection](jax.jit(lambda x: -x))
    got = INSPECTIONS[inspection](jax.jit(lambda x: -x, compiler_options=STRICT))
    assert got == want, f"the result is {got}"
