"""The ways from a function to its result. All must agree with the model, and so with each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_KEEP_EVERYTHING = {
    "jax_persistent_cache_min_compile_time_secs": 0,
    "jax_persistent_cache_min_entry_size_bytes": -1,
}
_OPEN_CACHE = 'jax.config.update("jax_compilation_cache_dir", tempfile.mkdtemp())\n'


@dataclass(frozen=True)
class Route:
    weight: float
    manner: str
    """Ends a sentence about the program."""
    text: str
    """Sets `got`. `{jit}` is the jitted `f`, `{out}` the jit's `out_shardings` and `{args}` its arguments."""
    imports: tuple[str, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    jits: bool = True
    """It passes on the program's `out_shardings`."""


EAGER = ("eager", "no_jit")
ROUTES = {
    "jit": Route(48, "under jit", "got = {jit}({args})"),
    "eager": Route(11, "eagerly", "got = f({args})", jits=False),
    "no_jit": Route(1, "with jit disabled", "with jax.disable_jit():\n    got = f({args})", jits=False),
    "again": Route(
        5,
        "on its second call",
        "first, got = {jit}({args}), {jit}({args})\n"
        "assert (first.aval, first.sharding) == (got.aval, got.sharding), f'at first {{first.sharding}}'",
    ),
    "siblings": Route(
        4,
        "among other arguments and results",
        "got = jax.jit(lambda unused, x, *rest: (x, f(x, *rest), x[None]))(np.ones(3), {args})[1]",
        jits=False,
    ),
    "checked": Route(3, "under JAX's own checks", "got = {jit}({args})", options={"jax_enable_checks": True}),
    "constants": Route(5, "on constant operands", "got = jax.jit(lambda x: f({args}))(x)", jits=False),
    "folded": Route(2, "on constants alone", "got = jax.jit(lambda: f({args}))()", jits=False),
    "traced": Route(
        4,
        "with the type that it was traced to",
        "traced, got = {jit}.eval_shape({args}), {jit}({args})\n"
        "assert (traced.shape, traced.dtype) == (got.shape, got.dtype), f'traced as {{traced}}'\n"
        "if Mesh is type(getattr(traced.sharding, 'mesh', None)):\n"
        "    assert got.sharding.is_equivalent_to(traced.sharding, got.ndim), f'traced as {{traced}}'",
    ),
    "ahead_of_time": Route(
        3,
        "ahead of time",
        "compiled = {jit}.lower({args}).compile()\n"
        "got, promised = compiled({args}), compiled.output_shardings\n"
        "assert got.sharding.is_equivalent_to(promised, got.ndim), f'{{got.sharding}} is not {{promised}}'",
    ),
    "donated": Route(3, "with its input donated", "got = jax.jit(f{out}, donate_argnums=0)({args})"),
    "serialized": Route(
        2,
        "from a serialized executable",
        "stored = serialize({jit}.lower({args}).compile())\n"
        "got = deserialize_and_load(*stored{devices})({args})",
        ("from jax.experimental.serialize_executable import deserialize_and_load, serialize",),
    ),
    "export": Route(
        3,
        "from an export",
        "stored = export.export({jit})({args}).serialize()\ngot = export.deserialize(stored).call({args})",
        ("from jax import export",),
    ),
    "symbolic": Route(
        2,
        "from an export with a symbolic batch",
        "batch = jnp.stack([x, x])\n"
        "sizes = (*export.symbolic_shape('n'), *x.shape)\n"
        "shape = jax.ShapeDtypeStruct(sizes, x.dtype, sharding=batch.sharding)\n"
        "batched = jax.jit(jax.vmap(lambda x: f({args})))\n"
        "got = export.export(batched)(shape).call(batch)[1]",
        ("from jax import export",),
        jits=False,
    ),
    "options": Route(
        2,
        "with compiler options that must not change values",
        "options = {{'xla_backend_optimization_level': 1, 'xla_detailed_logging': False}}\n"
        "got = {jit}.lower({args}).compile(options)({args})",
    ),
    "cache_hit": Route(
        2,
        "from the persistent cache",
        _OPEN_CACHE + "{jit}({args})\njax.clear_caches()\ngot = {jit}({args})",
        ("import tempfile",),
        _KEEP_EVERYTHING,
    ),
    "after_twin": Route(
        1.5,
        "after a function that differs in one parameter has entered the cache",
        _OPEN_CACHE + "earlier.__name__ = 'f'\n"
        "with contextlib.suppress(Exception):\n"
        "    jax.jit(earlier{out}).lower({args}).compile()\n"
        "got = {jit}({args})",
        ("import contextlib", "import tempfile"),
        _KEEP_EVERYTHING,
    ),
    "other_process": Route(
        0.15,
        "with one cache key in every process",
        "cache = sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()\n"
        'jax.config.update("jax_compilation_cache_dir", cache)\n'
        "reset_cache()\n"
        "got, entries = {jit}({args}), set(os.listdir(cache))\n"
        "if not sys.argv[1:]:\n"
        "    subprocess.run([sys.executable, __file__, cache], env=os.environ | {{'PYTHONHASHSEED': '7'}})\n"
        "    assert not [name for name in set(os.listdir(cache)) - entries if name.startswith('jit_f-')], "
        "'another process has another key'",
        (
            "import subprocess",
            "import sys",
            "import tempfile",
            "from jax.experimental.compilation_cache.compilation_cache import reset_cache",
        ),
        _KEEP_EVERYTHING,
    ),
}
