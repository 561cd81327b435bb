"""Every public function that takes arrays alone, listed from the JAX under test, under mappers."""

import importlib
import inspect
import warnings

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.errors import error_of
from jaxconform.kit.meshes import auto_mesh, explicit_mesh, set_mesh
from jaxconform.kit.shardings import on
from jaxconform.kit.subcases import subcases

MODULES = ["numpy", "numpy.linalg", "numpy.fft", "lax", "lax.linalg", "nn"]
MODULES += ["scipy.special", "scipy.linalg", "scipy.signal"]
PARTS = {"a_to_f": "abcdef", "g_to_p": "ghijklmnop", "q_to_z": "qrstuvwxyz"}
OPERANDS = [((4, 4), "float32"), ((4,), "float32"), ((4, 4), "int32")]
GUIDE = stated("https://docs.jax.dev/en/latest/notebooks/shard_map.html")
ON_BLOCKS = dict(
    module=MODULES,
    part=PARTS,
    needs=[has.devices(2), has.api("jax.shard_map")],
    full=[("module", "part")],
    slow=True,
)


def names_in(module, part):
    found = vars(importlib.import_module(f"jax.{module}"))
    return sorted(
        n for n, f in found.items() if n[0] in PARTS[part] and callable(f) and not inspect.isclass(f)
    )


def usage(module, name):
    """The function with one array for all its operands, and a type of array that it takes. Else two Nones."""
    function = getattr(importlib.import_module(f"jax.{module}"), name)
    if error_of(inspect.signature, function):
        return None, None
    parameters = inspect.signature(function).parameters.values()
    count = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    count = getattr(function, "nin", count)

    def f(x, last=None):
        with warnings.catch_warnings(action="ignore"):
            results = function(*[x] * (count - 1), x if last is None else last)
        return [y for y in jax.tree.leaves(results) if isinstance(y, jax.core.Tracer)]

    for shape, dtype in OPERANDS if count else []:
        x = jax.ShapeDtypeStruct(shape, dtype)
        if not error_of(jax.eval_shape, f, x) and jax.eval_shape(f, x):
            return f, x
    return None, None


def assert_functions_are_found():
    with control("functions can be listed and called"):
        assert "sin" in names_in("lax", "q_to_z") and usage("lax", "sin")[0], "not even sin can"


def gradient(f):
    return jax.grad(lambda x: sum((jnp.sum(y.real, dtype="float32") for y in f(x)), 0.0))


def is_sound(mapped, plain, x):
    """Raises what the mapped function raises, unless the plain one cannot be traced either."""
    error = error_of(jax.eval_shape, mapped, x)
    if error and not error_of(jax.eval_shape, plain, jax.ShapeDtypeStruct(x.shape, x.dtype)):
        raise error
    return not error


@law(GUIDE, **ON_BLOCKS)
def test_public_functions_and_their_gradients_take_a_block(module, part):
    """A function that JAX can trace, or differentiate, it can trace on each block of a checked shard_map."""
    mesh = auto_mesh([2], ["data"])
    assert_functions_are_found()

    for name in subcases(names_in(module, part)):
        f, x = usage(module, name)
        if f:
            on_block = lambda block, f=f: [y[None] for y in f(block[0])]
            mapped = jax.shard_map(on_block, mesh=mesh, in_specs=P("data"), out_specs=P("data"))
            batch = jax.ShapeDtypeStruct((2, *x.shape), x.dtype)
            if not is_sound(gradient(mapped), gradient(on_block), batch):
                jax.eval_shape(mapped, batch)


@law(GUIDE, **ON_BLOCKS)
def test_no_public_function_of_a_block_passes_for_replicated(module, part):
    """Where only its last operand varies, a result is typed as varying, or is the same on each device."""
    assert_functions_are_found()

    for name in subcases(names_in(module, part)):
        f, x = usage(module, name)
        if f:
            shared = lambda w, b, f=f: [y for y in f(w, b[0]) if "data" not in str(jax.typeof(y))]
            specs = dict(mesh=auto_mesh([2], ["data"]), in_specs=(P(), P("data")), out_specs=P())
            mapped = jax.jit(jax.shard_map(shared, **specs))
            blocks = np.stack([np.full(x.shape, k, x.dtype) for k in (1, 2)])
            if not error_of(mapped.trace, blocks[0], blocks) and mapped.eval_shape(blocks[0], blocks):
                for y in mapped(blocks[0], blocks):
                    first, second = (shard.data.tobytes() for shard in y.addressable_shards)
                    assert first == second, "the result passes for replicated, and its copies differ"


@law(
    invariant("vmap(f) means the same however its batch is sharded, and no member needs another's data"),
    module=MODULES,
    part=PARTS,
    needs=[has.devices(2), has.api("jax.set_mesh")],
    full=[("module", "part")],
    slow=True,
)
def test_public_functions_and_their_gradients_take_an_explicit_batch(module, part):
    """A function that JAX can vmap, or differentiate, it can vmap over an Explicit axis."""
    mesh = explicit_mesh([2], ["data"])
    assert_functions_are_found()

    for name in subcases(names_in(module, part)):
        f, x = usage(module, name)
        if f:
            batch = jax.ShapeDtypeStruct((6, *x.shape), x.dtype, sharding=on(mesh, "data"))
            with set_mesh(mesh):
                if not is_sound(gradient(jax.vmap(f)), gradient(jax.vmap(f)), batch):
                    is_sound(jax.vmap(f), jax.vmap(f), batch)


@law(
    invariant("jit changes when a function is compiled, not what it accepts"),
    part=PARTS,
    needs=[has.devices(2), has.api("jax.set_mesh")],
    config={"jax_disable_most_optimizations": True},
    full=["part"],
    slow=True,
)
def test_primitives_have_an_eager_gradient_on_an_explicit_axis(part):
    """A function of `lax` whose gradient can be traced on split rows has that gradient outside jit too."""
    mesh = explicit_mesh([2], ["data"])
    assert_functions_are_found()

    for name in subcases(names_in("lax", part)):
        f, x = usage("lax", name)
        if f and x.dtype == "float32":
            x = jax.device_put(np.full(x.shape, 0.5, "float32"), on(mesh, "data"))
            with set_mesh(mesh):
                if not error_of(jax.eval_shape, gradient(f), x):
                    got = gradient(f)(x)
                    assert got.sharding.is_equivalent_to(x.sharding, x.ndim), f"it has {got.sharding}"
