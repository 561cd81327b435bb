"""Options of the CUDA compiler. None of these laws runs a program, so none needs a GPU."""

import os
import pathlib
import tempfile

import jax
import numpy as np

from jaxconform import has, invariant, law, stated
from jaxconform.kit.control import control
from jaxconform.kit.cuda import (
    assembled,
    can_describe_gpu,
    installed_toolkit,
    logging_toolkit,
    on_described_gpu,
)
from jaxconform.kit.subcases import subcase

DESCRIBED = has.feature("this CUDA plugin cannot describe a GPU", can_describe_gpu)
# With a driver, XLA may assemble through a library and never start ptxas.
WITH_PTXAS = {
    "stage": "compiled",
    "backends": ["cuda_compiled"],
    "isolation": "fresh",
    "needs": [DESCRIBED, has.feature("NVIDIA's compiler wheel is not installed", installed_toolkit)],
}
ANY_CUDA = {"stage": "compiled", "backends": ["cuda", "cuda_compiled"], "needs": [DESCRIBED]}
ROUTES = {
    "compile": lambda x, options: jax.jit(lambda v: jax.lax.sin(v)).lower(x).compile(options),
    "jit": lambda x, options: jax.jit(lambda v: jax.lax.sin(v), compiler_options=options).lower(x).compile(),
}


@law(stated("https://github.com/openxla/xla/issues/21428"), route=["XLA_FLAGS", *ROUTES], **WITH_PTXAS)
def test_the_cuda_data_dir_chooses_ptxas_by_every_route(route, target):
    """The ptxas that assembles a program is the one under `xla_gpu_cuda_data_dir`, however that is given."""
    toolkit = logging_toolkit()
    with control("this ptxas logs its runs"):
        os.system(f"'{toolkit}/bin/ptxas' --version")
        assert (toolkit / "log").read_text(), "nothing was logged"
    if route == "XLA_FLAGS":
        os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={toolkit}"
        jax.jit(jax.lax.sin).lower(on_described_gpu()).compile()
    else:
        ROUTES[route](on_described_gpu(), {"xla_gpu_cuda_data_dir": str(toolkit)})
    assert assembled(toolkit), "the ptxas in the data dir never ran"


@law(
    invariant("An option of one compilation is more specific than a flag of the process."),
    route=list(ROUTES),
    flag=[False, True],
    **WITH_PTXAS,
)
def test_a_cuda_option_beats_its_flag_for_one_compilation(route, flag, target):
    """An option that ptxas sees overrides `XLA_FLAGS` for its own compilation, and not for the next."""
    option = "xla_gpu_disable_gpuasm_optimizations"
    toolkit = logging_toolkit()
    os.environ["XLA_FLAGS"] = f"--xla_gpu_cuda_data_dir={toolkit} --{option}={str(flag).lower()}"
    ROUTES[route](on_described_gpu(), {"xla_gpu_cuda_data_dir": str(toolkit), option: not flag})
    jax.jit(jax.lax.cos).lower(on_described_gpu()).compile({"xla_gpu_cuda_data_dir": str(toolkit)})
    runs = ["-O0" in arguments for arguments in assembled(toolkit)]
    with control("ptxas runs for both programs"):
        assert len(runs) >= 2, f"it ran {len(runs)} times"
    with subcase("own compilation"):
        assert runs[0] != flag, "the option did not reach ptxas"
    with subcase("next compilation"):
        assert runs[-1] == flag, "the option outlived its compilation"


@law(invariant("An option that is accepted must not vanish."), route=list(ROUTES), **ANY_CUDA)
def test_cuda_options_reach_the_compiler(route, target):
    """Options reach the CUDA compiler by each route, so it dumps into the folder that they name."""
    x = jax.numpy.ones(128) if target == "native" else on_described_gpu()
    folder = pathlib.Path(tempfile.mkdtemp())
    with control("the program compiles"):
        jax.jit(jax.lax.sin).lower(x).compile()
    ROUTES[route](x, {"xla_dump_to": str(folder)})
    assert list(folder.glob("*after_optimizations*")), "nothing was dumped"


@law(
    invariant("A mistyped option that is ignored looks as if it had been applied."),
    option=[("xla_gpu_no_such_option", 1), ("xla_gpu_autotune_level", "high")],
    route=list(ROUTES),
    **ANY_CUDA,
)
def test_the_cuda_compiler_refuses_bad_options_by_name(option, route, target):
    """An unknown CUDA option, or an invalid value, raises an error that names the option."""
    x = jax.numpy.ones(128) if target == "native" else on_described_gpu()
    with control("a valid option is accepted"):
        ROUTES[route](x, {"xla_gpu_autotune_level": 0})
    with np.testing.assert_raises_regex(Exception, option[0]):
        ROUTES[route](x, dict([option]))
