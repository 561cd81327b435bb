"""Made-up results, for the tests of what reads them."""

from jaxconform.model import Outcome, Result, Run


def result(outcome, name="a", message="", **fields):
    return Result(f"prng/{name}[cpu]", f"prng/{name}", "cpu", Outcome(outcome), message=message, **fields)


def run_of(*cases, jax="0.10.2", **fields):
    return Run({"jax": jax, "jaxlib": jax, "backends": {"cpu": {"devices": 8}}}, list(cases), **fields)
