"""A released import path. Its names now live in `jaxconform.ledger.files`."""

from jaxconform.ledger.files import load_ledger, read_entries

__all__ = ["load_ledger", "read_entries"]
