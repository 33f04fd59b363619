from support.index import index  # noqa: F401
