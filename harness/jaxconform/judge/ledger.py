"""A released import path. Its names now live in `jaxconform.ledger.entries`."""

from jaxconform.ledger.entries import Clause, Entry, Ledger, Table

__all__ = ["Clause", "Entry", "Ledger", "Table"]
