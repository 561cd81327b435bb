"""The ledger of known failures: its entries, their files and their matching."""
