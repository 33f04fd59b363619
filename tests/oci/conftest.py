from support.hosted_registry import pauses  # noqa: F401
from support.registry import docker_config  # noqa: F401
