"""Locking conda-forge packages with rattler."""
