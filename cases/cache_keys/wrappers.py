"""Each setting of jit, pmap, shard_map and the transformations, changed alone around one function."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, SingleDeviceSharding
from jax.sharding import PartitionSpec as P

from jaxconform import has, invariant, law
from jaxconform.kit.control import control
from jaxconform.kit.history import (
    assert_same_when_warm,
    assert_told_apart,
    cold_and_warm,
    cold_results,
    jaxpr_text,
)
from jaxconform.kit.mappers import shard_map
from jaxconform.kit.memory import can_return_to_host, with_layout
from jaxconform.kit.meshes import auto_mesh
from jaxconform.kit.subcases import subcases

NO_HISTORY = invariant("A cache may save work, but not change what a call does.")


def split(*spec, shift=0):
    return NamedSharding(auto_mesh([2], "a", shift), P(*spec))


JIT_SETTINGS = {
    "donate_argnums": lambda: [{}, {"donate_argnums": 0}, {"donate_argnums": 1}],
    "donate_argnames": lambda: [{"donate_argnames": name} for name in "xy"],
    "out_device": lambda: [{"out_shardings": SingleDeviceSharding(d)} for d in jax.devices()[:2]],
    "device": lambda: [{"device": d} for d in jax.devices()[:2]],
    "out_spec": lambda: [{"out_shardings": s} for s in (split("a"), split(None, "a"))],
    "out_device_order": lambda: [{"out_shardings": split("a", shift=shift)} for shift in (0, 1)],
    "out_position": lambda: [{"out_shardings": (split("a"), split())[::step]} for step in (1, -1)],
    "out_memory": lambda: [
        {"out_shardings": SingleDeviceSharding(jax.devices()[0], memory_kind=k)}
        for k in ("device", "pinned_host")
    ],
    "in_spec": lambda: [{"in_shardings": s} for s in (split("a"), split(None, "a"))],
    "in_position": lambda: [{"in_shardings": (split("a"), split())[::step]} for step in (1, -1)],
    "out_layout": lambda: [{"out_shardings": with_layout(order)} for order in [(0, 1), (1, 0)]],
}


@law(
    NO_HISTORY,
    setting=list(JIT_SETTINGS),
    use=["call", "jvp", "compiled"],
    needs=[
        has.devices(
            lambda setting: (
                1 if setting.startswith("donate") or setting in ("out_layout", "out_memory") else 2
            )
        ),
        has.memory_kind("pinned_host").when(setting=["out_memory"]),
        has.feature("jit cannot return host memory", can_return_to_host).when(setting=["out_memory"]),
        has.api("jax.experimental.layout.Layout(major_to_minor)").when(setting=["out_layout"]),
        has.api("jax.jit(device)").when(setting=["device"]),
    ],
    full=["setting", "use"],
    slow=True,
)
def test_jit_settings_are_told_apart(setting, use):
    """Two jits of one function each donate and place as their own settings say."""
    g = lambda x, y: (x * 1, y * 1)

    def call(settings):
        f = jax.jit(g, **settings)
        args = [np.full((2, 2), value, "float32") for value in (1, 2)]
        args = jax.device_put(args) if setting.startswith("donate") else args
        text = f.lower(*args).as_text()
        if use == "jvp":
            out = jax.jvp(lambda: f(*args), (), ())[0]
        else:
            out = f(*args) if use == "call" else f.lower(*args).compile()(*args)
        deleted = [isinstance(x, jax.Array) and x.is_deleted() for x in args]
        # Only a plain call meets the dispatch cache, so every case makes one.
        plain, _ = f(*np.ones((2, 2, 2), "float32"))
        return {"result": out, "donation": deleted, "program": text, "format": getattr(plain, "format", None)}

    cold, warm = cold_and_warm(call, JIT_SETTINGS[setting]())
    with control("the setting changes the result"):
        assert_told_apart([str(each) for each in cold])
    for part in subcases(["result", "donation", "program", "format"]):
        for got, want in zip(warm, 2 * cold):
            assert got[part] == want[part], f"earlier calls change the {part}: {got[part]}, not {want[part]}"


@law(
    NO_HISTORY,
    setting=["out_spec", "out_position", "in_spec", "in_position"],
    inline=[False, True],
    needs=[has.devices(2)],
)
def test_nested_jits_keep_their_own_settings(setting, inline):
    """Two jits of one function in one program are each lowered with their own shardings."""
    g = lambda x, y: (x * 1, y * 1)
    x = np.ones((2, 2), "float32")
    nested = lambda *every: jax.jit(lambda x: [jax.jit(g, inline=inline, **each)(x, x) for each in every])
    a, b = JIT_SETTINGS[setting]()
    with control("the setting shows in the program"):
        alike = [nested(each, each).lower(x).as_text() for each in (a, b)]
        assert_told_apart(alike)

    assert nested(a, b).lower(x).as_text() not in alike, "one jit is lowered with the other's settings"


@law(NO_HISTORY, setting=["static_argnums", "static_argnames", "keep_unused"])
def test_jit_signatures_are_told_apart(setting):
    """Two jits of one function each take the arguments that their own settings say."""
    g = lambda a, b: np.array([isinstance(a, int), isinstance(b, int)])
    values = {"static_argnums": [(), 0, 1], "static_argnames": [(), "a", "b"], "keep_unused": [False, True]}

    def call(value):
        f = jax.jit(g, **{setting: value})
        return {"result": f(1, b=1), "program": f.lower(1, b=1).as_text()}

    cold, warm = cold_and_warm(call, values[setting])
    with control("the setting changes the program"):
        assert_told_apart([str(each) for each in cold])
    for part in subcases(["result", "program"]):
        for got, want in zip(warm, 2 * cold):
            assert got[part] == want[part], f"earlier calls change the {part}: {got[part]}, not {want[part]}"


@law(NO_HISTORY, setting=["donate_argnames", "static_argnames"], first=[True, False])
def test_settings_of_keyword_only_parameters_are_told_apart(setting, first):
    """Two jits of one function each treat a keyword-only parameter as their own settings say."""
    g = lambda *, a: np.int32(isinstance(a, int)) if setting == "static_argnames" else a * 1

    def applies(marked):
        a = 2 if setting == "static_argnames" else jax.device_put(np.ones(2, "float32"))
        y = jax.jit(g, **{setting: ["a"] * marked})(a=a)
        return bool(y) if setting == "static_argnames" else a.is_deleted()

    with control("the setting shows"):
        assert applies(first) == first, "it does not"
    for marked in (not first, first, not first):
        assert applies(marked) == marked, f"one jit follows the other's {setting}"


MAPS = {
    "pmap_in_axes": lambda f: [jax.pmap(f, "i", in_axes=axis) for axis in (0, 1)],
    "pmap_out_axes": lambda f: [jax.pmap(f, "i", out_axes=axis) for axis in (0, 1)],
    "pmap_devices": lambda f: [jax.pmap(f, "i", devices=jax.devices()[:2][::step]) for step in (1, -1)],
    "pmap_donation": lambda f: [jax.pmap(f, "i", donate_argnums=which) for which in ((), 0)],
    "in_specs": lambda f: [
        jax.jit(shard_map(f, auto_mesh([2], "i"), s, P("i"))) for s in (P("i"), P(None, "i"))
    ],
    "out_specs": lambda f: [
        jax.jit(shard_map(f, auto_mesh([2], "i"), P("i"), s)) for s in (P("i"), P(None, "i"))
    ],
    "mesh_order": lambda f: [shard_map(f, auto_mesh([2], "i", shift), P("i"), P("i")) for shift in (0, 1)],
    "mesh_size": lambda f: [jax.jit(shard_map(f, auto_mesh([n], "i"), P("i"), P("i"))) for n in (1, 2)],
}


@law(NO_HISTORY, setting=list(MAPS), needs=[has.devices(2)], full=["setting"], slow=True)
def test_map_settings_are_told_apart(setting):
    """Two pmaps or shard_maps of one function each split, join and place as their own settings say."""
    maps = MAPS[setting](jax.jit(lambda x: x * 1))

    def call(index):
        x = np.arange(4, dtype="float32").reshape(2, 2)
        if setting == "pmap_donation":
            x = jax.pmap(lambda x: x * 1)(x)
            return maps[index](x), x.is_deleted()
        return maps[index](x)

    cold = cold_results(call, [0, 1])
    with control("the setting changes the result"):
        assert_told_apart(cold)
    assert_same_when_warm(call, [0, 1], cold)


def as_scan(f):
    return lambda x, y: jax.lax.scan(lambda _, row: (None, f(row, y)), None, x)[1]


def gradient(f, argnums=0, output=0):
    return jax.grad(lambda x, y: f(x, y)[output].sum(), argnums)


# Each gives functions of two matrices that differ in one setting of one transformation.
TRANSFORMED = {
    "vmap_in_axes": lambda f: [jax.vmap(f, axes) for axes in [(0, 0), (0, 1), (0, None), (None, 0)]],
    "vmap_size": lambda f: [lambda x, y, n=n: jax.vmap(f)(x[:n], y[:n]) for n in (1, 2)],
    "grad_argument": lambda f: [gradient(f, argnums) for argnums in (0, 1, (0, 1))],
    "grad_output": lambda f: [gradient(f, output=output) for output in (0, 1)],
    "jvp_argument": lambda f: [
        lambda x, y: jax.jvp(lambda x: f(x, y), (x,), (x,)),
        lambda x, y: jax.jvp(lambda y: f(x, y), (y,), (y,)),
    ],
    "used_output": lambda f: [lambda x, y, i=i: f(x, y)[i] for i in (0, 1)],
    "checkpoint_policy": lambda f: [
        gradient(jax.checkpoint(f, policy=policy)) for policy in (None, lambda *_, **__: True)
    ],
    "checkpoint_cse": lambda f: [gradient(jax.checkpoint(f, prevent_cse=flag)) for flag in (True, False)],
}
INNER = {
    "jit": lambda f: jax.jit(f),
    "scan": lambda f: jax.jit(as_scan(f)),
    "cond": lambda f: functools.partial(jax.lax.cond, True, f, f),
    "checkpoint": lambda f: jax.checkpoint(f),
}


@law(
    NO_HISTORY,
    change=list(TRANSFORMED),
    inner=list(INNER),
    full=["change", "inner"],
    share=1.2,
    slow=True,
    env={"JAX_NUMPY_RANK_PROMOTION": None},
)
def test_transformations_are_told_apart(change, inner):
    """A transformed function lowers to the same program whichever transformations it met before."""
    f = INNER[inner](lambda x, y: (jnp.sin(x * y), jnp.exp(x) * y))
    functions = TRANSFORMED[change](f)
    x = np.ones((2, 2), "float32")
    call = lambda index: jax.jit(lambda x, y: functions[index](x, y)).lower(x, x).as_text()

    cold = cold_results(call, range(len(functions)))
    with control("the setting changes the program"):
        assert_told_apart(cold)
    assert_same_when_warm(call, range(len(functions)), cold)


LOOPS = {
    "length": lambda body: [functools.partial(jax.lax.scan, body, length=n) for n in (2, 3)],
    "reverse": lambda body: [
        functools.partial(jax.lax.scan, body, length=2, reverse=r) for r in (False, True)
    ],
    "bounds": lambda body: [functools.partial(jax.lax.fori_loop, n, 3, body) for n in (0, 1)],
}


@law(NO_HISTORY, setting=list(LOOPS))
def test_loop_settings_are_told_apart(setting):
    """Two loops over one body each run as their own settings say."""
    loops = LOOPS[setting](lambda a, b: a + b + 1 if setting == "bounds" else (a + 1, a))
    call = lambda index: loops[index](np.int32(0))

    cold = cold_results(call, [0, 1])
    with control("the setting changes the result"):
        assert_told_apart(cold)
    assert_same_when_warm(call, [0, 1], cold)


@law(NO_HISTORY, change=["platform", "export", "symbolic_export"], needs=[has.api("jax.export")])
def test_lowerings_are_told_apart(change):
    """Lowering or exporting a function for one purpose does not change what it lowers to for another."""
    f = jax.jit(lambda x: jax.lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos))
    x = np.ones(2, "float32")
    shape = jax.export.symbolic_shape("n") if change == "symbolic_export" else x.shape

    def call(first):
        if change == "platform":
            return f.trace(x).lower(lowering_platforms=("cpu" if first else "cuda",)).as_text()
        if first:
            return f.lower(x).as_text()
        exported = jax.export.export(f)(jax.ShapeDtypeStruct(shape, x.dtype))
        return jaxpr_text(exported.call, x), str(exported.out_avals)

    cold = cold_results(call, [True, False])
    with control("the two lowerings differ"):
        assert_told_apart(cold)
    assert_same_when_warm(call, [True, False], cold)
