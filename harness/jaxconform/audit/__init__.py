"""Checking the functions that a user's own program jits."""

from jaxconform.audit.function import audit_function

__all__ = ["audit_function"]
