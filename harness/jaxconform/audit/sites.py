"""A traced program in the words that the ledger's `programs` use for generated ones.

Each operation is described apart, with the blocks around it, since a real model has most features somewhere.
What depends on data, such as an index that is out of range, is taken to be so.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import jax

from jaxconform.audit.interpreter import equations, inner_programs, is_literal
from jaxconform.audit.records import Site

Facts = Iterator[tuple[str, str]]

_SCATTERS = {
    "scatter": "set",
    **{f"scatter{dash}{how}": how for dash in "-_" for how in ("add", "mul", "min", "max")},
}
_POOLS = {
    "reduce_window": "custom",
    "reduce_window_sum": "add",
    "reduce_window_max": "max",
    "reduce_window_min": "min",
}
_OPERATIONS = {
    "dot_general": ("dot",),
    "conv_general_dilated": ("conv",),
    "gather": ("gather", "take"),
    "cond": ("branch",),
    "while": ("loop",),
    "reduce_scatter": ("psum_scatter",),
    "reduce_sum": ("sum", "reduce"),
    "random_bits": ("noise",),
    **dict.fromkeys(_SCATTERS, ("scatter", "put")),
    **dict.fromkeys((*_POOLS, "select_and_scatter_add"), ("reduce_window",)),
    **dict.fromkeys(("cumsum", "cumprod", "cummax", "cummin"), ("cumulative",)),
    **dict.fromkeys(("psum", "psum2", "psum_invariant", "pmax", "pmin"), ("all_reduce",)),
}
"""Any other primitive has its own name."""
_TRANSPOSE_OF = {
    "pad": ("slice",),
    "dynamic_update_slice": ("dynamic_slice",),
    "scatter-add": ("gather", "take"),
}
_BLOCKS = ("shard_map", "scan", "cond", "while")
_FIRST_INDEX = {"dynamic_slice": 1, "dynamic_update_slice": 2, "gather": 1, **dict.fromkeys(_SCATTERS, 1)}


def _window_traits(params: Mapping[str, Any]) -> dict[str, bool]:
    def exceeds_one(*names: str) -> bool:
        return any(each > 1 for name in names for each in params.get(name) or ())

    padding = [each for pair in params["padding"] for each in pair]
    return {
        "strided": exceeds_one("window_strides"),
        "padded": any(each > 0 for each in padding),
        "negative_padding": any(each < 0 for each in padding),
        "base_dilation": exceeds_one("base_dilation", "lhs_dilation"),
        "window_dilation": exceeds_one("window_dilation", "rhs_dilation"),
        "feature_groups": params.get("feature_group_count", 1) > 1,
        "batch_groups": params.get("batch_group_count", 1) > 1,
    }


def _varying(atom: Any) -> frozenset[str]:
    kind = getattr(atom.aval, "manual_axis_type", None)
    return frozenset(kind.varying if kind else getattr(atom.aval, "vma", ()))


def _traits(equation: Any) -> dict[str, bool]:
    name, params = equation.primitive.name, equation.params
    if "window_strides" in params:
        return _window_traits(params)
    if name == "slice":
        return {"strided": any(each > 1 for each in params["strides"] or ())}
    if name == "pad":
        gaps = any(interior for _, _, interior in params["padding_config"])
        negative = any(min(low, high) < 0 for low, high, _ in params["padding_config"])
        return {"interior": gaps, "strided": gaps, "negative": negative}
    if name in _FIRST_INDEX:
        indices = equation.invars[1:2] if name in _SCATTERS else equation.invars[_FIRST_INDEX[name] :]
        traced = not all(map(is_literal, indices))
        return {"traced": traced, "out_of_range": traced and "PROMISE" not in str(params.get("mode"))}
    if name == "cond":
        return {"own_operand": bool(_varying(equation.invars[0]))}
    if name == "shard_map":
        manual = params.get("newly_manual_axes") or params.get("manual_axes") or params["mesh"].axis_names
        return {"partial": bool(params.get("auto")) or len(manual) < len(params["mesh"].axis_names)}
    if "axis_name" in params:
        return {"several_axes": isinstance(params["axis_name"], tuple) and len(params["axis_name"]) > 1}
    return {}


def _options(equation: Any) -> Facts:
    name, params = equation.primitive.name, equation.params
    if name in _SCATTERS or name in _POOLS:
        yield "combine", (_SCATTERS | _POOLS)[name]
    if name == "select_and_scatter_add":
        yield "combine", "max" if params["select_prim"].name == "ge" else "min"
    if name == "shard_map":
        yield "unchecked", str(not params.get("check_vma", params.get("check_rep")))
    if name in _SCATTERS or name == "gather":
        mode = getattr(params["mode"], "name", "").lower()
        yield "mode", mode.replace("fill_or_drop", "fill" if name == "gather" else "drop")


def _transformations(equation: Any, has_gradient: bool) -> set[str]:
    """JAX notes them in an equation's name. A forward pass reads `jvp`, whether or not one goes backward."""
    stack = str(equation.source_info.name_stack)
    found = {name for name in ("vmap", "jvp", "transpose") if f"{name}(" in stack}
    return found | ({"grad"} if "transpose" in found or ("jvp" in found and has_gradient) else set())


def _of_equation(equation: Any, places: frozenset[str]) -> Facts:
    name = equation.primitive.name
    transposed = _TRANSPOSE_OF.get(name, ()) if "transpose" in places else ()
    for operation in (*_OPERATIONS.get(name, (name,)), *transposed):
        yield from ((operation, place) for place in ("anywhere", *places))
        yield from ((f"{operation}_has", trait) for trait, holds in _traits(equation).items() if holds)
        yield from ((f"{operation}_{option}", value) for option, value in _options(equation))
    yield from ((each, "anywhere") for each in places)


def _sites(
    jaxpr: Any, places: frozenset[str], around: frozenset[tuple[str, str]], has_gradient: bool
) -> Iterator[Site]:
    for equation in getattr(jaxpr, "jaxpr", jaxpr).eqns:
        name, here = equation.primitive.name, places | _transformations(equation, has_gradient)
        facts = around | frozenset(_of_equation(equation, here))
        dtypes = {("dtype", str(each.aval.dtype)) for each in equation.invars if hasattr(each.aval, "dtype")}
        yield Site(name, facts | dtypes)
        for inner in inner_programs(equation):
            if name in _BLOCKS:
                yield from _sites(inner, here | set(_OPERATIONS.get(name, (name,))), facts, has_gradient)
            else:
                yield from _sites(inner, here, around, has_gradient)


def sites_of(jaxpr: Any) -> set[Site]:
    """They lack `mesh = "several_devices"`, which only a call shows."""
    avals = [atom.aval for each in equations(jaxpr) for atom in each.outvars]
    meshes = (getattr(getattr(each, "sharding", None), "mesh", None) for each in avals)
    explicit = any(getattr(mesh, "explicit_axes", ()) for mesh in meshes)
    is_older = "jax_use_shardy_partitioner" in jax.config.values and hasattr(jax, "set_mesh")
    gspmd = is_older and not jax.config.values["jax_use_shardy_partitioner"]
    whole = {
        ("route", "jit"),
        ("mesh", "explicit" if explicit else "auto"),
        ("partitioner", "gspmd" if gspmd else "default"),
        ("x64", str(bool(jax.config.values["jax_enable_x64"]))),
        ("platform", jax.default_backend()),
    }
    has_gradient = any("transpose" in _transformations(each, False) for each in equations(jaxpr))
    return set(_sites(jaxpr, frozenset(), frozenset(whole), has_gradient))
