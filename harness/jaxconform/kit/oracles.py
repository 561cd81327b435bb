"""Former name of `compiler_options` and `errors`, kept for laws that import from it."""

# ruff: noqa: F401
from jaxconform.kit.compiler_options import (
    INEXACT,
    ROUTES,
    STRICT,
    Function,
    compiler_requests,
    fields,
    first,
    get_compile_options,
    new_copy,
    new_probe,
    usual_result,
)
from jaxconform.kit.errors import error_of
