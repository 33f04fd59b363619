from support.publishing import gpuenv  # noqa: F401
