"""Working out the values in a setup.py from its syntax tree. Nothing is imported, executed or written.

What only running it would tell is an `Unknown`, which spreads to all that depends on it.
"""
