"""Lock conda-forge packages with rattler."""
