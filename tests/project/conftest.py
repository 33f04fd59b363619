from support.index import index  # noqa: F401
from support.repo import repo  # noqa: F401
