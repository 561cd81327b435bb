"""Programs as data: their grammar, their NumPy models, their scripts and their reduction."""
