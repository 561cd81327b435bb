"""A program's whole script, with its oracles. This text is what runs, so a finding is its own repro."""

import dataclasses
import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from jaxconform.generate.arrays import Argument, key_words, literal
from jaxconform.generate.evaluate import Trace, evaluate
from jaxconform.generate.render import Function, Has, indented, sets_mesh
from jaxconform.generate.routes import ROUTES
from jaxconform.generate.values import KEY, Invalid, Mesh, Spec
from jaxconform.model import Backend, Stage

_PLUMBING = ("constrain", "reshard")
_HANG_SECONDS = 20
_DEVICE_FLAG = (
    'os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + " --xla_force_host_platform_device_count=8"'
)
_NO_REAL_GPU = 'os.environ.update(JAX_PLATFORMS="cpu", JAX_SKIP_CUDA_CONSTRAINTS_CHECK="1")'
_DESCRIBED_GPUS = """\
config = 'platform_name: "CUDA" gpu_device_info {cuda_compute_capability {major: 9} core_count: 100 '
config += 'threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048 fpus_per_core: 64 '
config += 'shared_memory_per_block: 32768 shared_memory_per_core: 65536 device_memory_size: 8000000000 '
config += 'block_dim_limit_x: 65535 block_dim_limit_y: 65535 memory_bandwidth: 9000000000 clock_rate_ghz: 1}'
gpus = topologies.get_topology_desc(platform='cuda', target_config=config, topology='1x1x8').devices"""


@dataclass(frozen=True)
class Script:
    text: str
    options: Mapping[str, object]
    """What it sets in `jax.config` before anything else."""


def describe(trace: Trace) -> str:
    """Names its operations and its route, as the subject of a sentence."""
    names = [each.step.operation.name for each in trace if each.step.operation.name not in _PLUMBING]
    chain = " of ".join(dict.fromkeys(names or ["a change of sharding"]))
    return f"{chain} {ROUTES[trace.program.route].manner}"


def options_of(trace: Trace, has: Has, backend: Backend) -> dict[str, object]:
    program = trace.program
    options = dict(ROUTES[program.route].options)
    if program.x64:
        options["jax_enable_x64"] = True
    if program.gspmd and has("jax.set_mesh"):  # Before that, it was the default.
        options["jax_use_shardy_partitioner"] = False
    if trace.has("derive", "noise") and not has("jax.typeof"):  # It has been the default since.
        options["jax_threefry_partitionable"] = True
    if backend.platform != "cpu" and trace.has("dot", "conv", "ragged_dot", "linalg"):
        options["jax_default_matmul_precision"] = "highest"
    return options


def _mesh_lines(mesh: Mesh, backend: Backend) -> list[str]:
    is_described = backend.stage is Stage.COMPILED
    devices = f"np.array({'gpus' if is_described else 'jax.devices()'}[:{math.prod(mesh.shape)}])"
    devices = f"np.roll({devices}, {mesh.shift})" if mesh.shift else devices
    devices += f".reshape{mesh.shape}" if len(mesh.shape) > 1 else ""
    types = ", ".join(f"AxisType.{'Explicit' if axis in mesh.explicit else 'Auto'}" for axis in mesh.names)
    typed = f", axis_types=({types}{',' * (len(mesh.shape) == 1)})" if mesh.explicit else ""
    described = _DESCRIBED_GPUS.splitlines() if is_described else []
    return [*described, f"mesh = Mesh({devices}, {tuple(mesh.names)}{typed})"]


def _described_lines(arguments: Mapping[str, tuple[Argument, Spec | None]]) -> list[str]:
    """A described GPU holds no array. Without a sharding for `x`, the program might be the CPU's."""
    lines = []
    for name, (argument, spec) in arguments.items():
        dtype = "jax.eval_shape(jax.random.key, 0).dtype" if argument.dtype == KEY else repr(argument.dtype)
        sharding = f", sharding=NamedSharding(mesh, {spec or 'P()'})" if spec or name == "x" else ""
        lines.append(f"{name} = jax.ShapeDtypeStruct({argument.shape}, {dtype}{sharding})")
    return lines


def _argument_lines(arguments: Mapping[str, tuple[Argument, Spec | None]], trace: Trace) -> list[str]:
    lines = []
    for name, (argument, spec) in arguments.items():
        text = argument.text()
        if spec:
            text = f"jax.device_put({text}, NamedSharding(mesh, {spec}))"
        elif name == "x" and not ROUTES[trace.program.route].jits and argument.dtype != KEY:
            text = f"jnp.asarray({text})"
        lines.append(f"{name} = {text}")
    return lines


def _want_lines(trace: Trace, function: Function, has: Has) -> list[str]:
    """From the model, or else from the same function on one device."""
    result = trace.result
    if result.known:
        data, dtype = (
            (key_words(result.data), "uint32") if result.dtype == KEY else (result.data, result.dtype)
        )
        return [f"want = {literal(data, dtype)}"]
    reference = Function(trace, has, "on_one_device", one_device=True)
    is_same = reference.lines[1:] == function.lines[1:]
    arguments = ", ".join(argument.text() for argument, _ in function.arguments.values())
    call = f"want = np.asarray(jax.jit({'f' if is_same else 'on_one_device'})({arguments}))"
    return [call] if is_same else [*reference.lines, call]


def _check_lines(trace: Trace) -> list[str]:
    result, program = trace.result, trace.program
    lines = []
    if program.out:
        asked = f"NamedSharding(mesh, {program.out})"
        lines.append(
            f"assert got.sharding.is_equivalent_to({asked}, got.ndim), f'it lies on {{got.sharding}}'"
        )
    if result.dtype == KEY:
        lines.append("got = jax.random.key_data(got)")
    compare, tolerance = "np.testing.assert_array_equal", ""
    if not result.exact and result.dtype not in ("int32", "uint32"):
        peak = max(float(abs(each.result.data).max(initial=1)) for each in trace if each.result.dtype != KEY)
        absolute = f"{peak * 1e-4:.1g}" if result.known else "1e-4 * abs(want).max(initial=1)"
        compare, tolerance = "np.testing.assert_allclose", f", rtol=1e-3, atol={absolute}"
    return [
        *lines,
        "assert (got.shape, got.dtype) == (want.shape, want.dtype), f'the result is {got.dtype}{got.shape}'",
        f"{compare}(got, want{tolerance}, err_msg='wrong values')",
        "for shard in got.addressable_shards:",
        f"    {compare}(shard.data, want[shard.index]{tolerance}, err_msg='wrong values in a replica')",
    ]


def _earlier_lines(trace: Trace, has: Has) -> list[str]:
    if not trace.program.earlier:
        return []
    try:
        earlier = evaluate(dataclasses.replace(trace.program, steps=trace.program.earlier))
    except Invalid:
        return ["earlier = lambda *arguments: arguments[0]"]
    return Function(earlier, has, "earlier").lines


def _run_lines(trace: Trace, function: Function, has: Has, backend: Backend) -> list[str]:
    program = trace.program
    out = f", out_shardings=NamedSharding(mesh, {program.out})" if program.out else ""
    names = ", ".join(function.arguments)
    if backend.stage is Stage.COMPILED:
        return [*_described_lines(function.arguments), f"jax.jit(f{out}).lower({names}).compile()"]
    arguments = _argument_lines(function.arguments, trace)
    if backend.stage is Stage.LOWERED:
        return [*arguments, f"jax.jit(f{out}).trace({names}).lower(lowering_platforms=({backend.target!r},))"]
    devices = ", execution_devices=list(mesh.devices.flat)" if has("jax.shard_map") else ""
    text = ROUTES[program.route].text.format(jit=f"jax.jit(f{out})", out=out, args=names, devices=devices)
    return [*arguments, *text.splitlines(), *_check_lines(trace)]


def _imports(body: str, trace: Trace, has: Has) -> list[str]:
    route = ROUTES[trace.program.route].imports
    classes = [name for name in ("AxisType", "Mesh", "NamedSharding") if name in body] + [
        "PartitionSpec as P"
    ]
    lines = ["import jax, jax.numpy as jnp, numpy as np" if "jnp." in body else "import jax, numpy as np"]
    lines += ["from jax import lax"] if "lax." in body else []
    lines += [line for line in route if line.startswith("from")]
    lines += ["from jax.experimental import topologies"] if "topologies." in body else []
    if "Layout(" in body:
        layout = "Layout" if has("jax.set_mesh") else "DeviceLocalLayout as Layout"
        lines.append(f"from jax.experimental.layout import {layout}, with_layout_constraint")
    if "shard_map(" in body and not has("jax.shard_map"):
        lines.append("from jax.experimental.shard_map import shard_map")
    return [*lines, f"from jax.sharding import {', '.join(classes)}"]


def write_script(trace: Trace, has: Has, backend: Backend, title: str = "", hangs: bool = False) -> Script:
    """A script that `hangs` gives up by itself."""
    program, function = trace.program, Function(trace, has)
    options = options_of(trace, has, backend)
    run = _run_lines(trace, function, has, backend)
    body = "\n".join(
        [
            *(f"jax.config.update({name!r}, {value!r})" for name, value in options.items()),
            *_mesh_lines(program.mesh, backend),
            "",
            *function.lines,
            *_earlier_lines(trace, has),
            "",
            *(_want_lines(trace, function, has) if backend.executes else []),
            *(["with jax.set_mesh(mesh):", *indented(run)] if sets_mesh(trace, has) else run),
        ]
    )
    standard = ["os", *(line[7:] for line in ROUTES[program.route].imports if line.startswith("import"))]
    head = [
        f'"""{textwrap.fill(title or f"{describe(trace)} gives the right result.", 104)}"""',
        f"import {', '.join(sorted(standard + ['faulthandler'] * hangs))}",
        _NO_REAL_GPU if backend.stage is Stage.COMPILED else _DEVICE_FLAG,
        *_imports(body, trace, has),
        *([f"faulthandler.dump_traceback_later({_HANG_SECONDS}, exit=True)"] if hangs else []),
    ]
    end = ["faulthandler.cancel_dump_traceback_later()"] if hangs else []
    return Script("\n".join([*head, "", body, *end, ""]), options)
