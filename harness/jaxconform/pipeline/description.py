"""What a run's record says of the machine and the JAX that it ran on."""

import dataclasses
from typing import Any

from jaxconform.execute.backends import Discovery
from jaxconform.execute.environment import OWN_VARIABLES
from jaxconform.privacy import jax_variables, redact


def describe_environment(discovery: Discovery, env: dict[str, str]) -> dict[str, Any]:
    variables = jax_variables(env)
    for own in OWN_VARIABLES:
        variables.pop(own, None)
    backends = {
        each.name: {key: value for key, value in dataclasses.asdict(each).items() if key != "name"}
        for each in discovery.backends
    }
    return {
        **discovery.versions,
        "backends": backends,
        "unavailable": {name: redact(why, env) for name, why in discovery.unavailable.items()},
        "variables": variables,
        **({"changed": discovery.changed} if discovery.changed else {}),
        **({"untested": discovery.untested} if discovery.untested else {}),
    }
