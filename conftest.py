import pytest

from jaxconform.system import unsupported_system

# Elsewhere, the plugin itself may not even import.
if reason := unsupported_system():
    raise pytest.UsageError(reason)

pytest_plugins = ["jaxconform.plugin"]
