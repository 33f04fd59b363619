"""Image references, registry credentials and a client for the OCI distribution protocol."""

from gpuenv._compat import keep_released_names
from gpuenv.oci.errors import AccessDeniedError, BadContentError, NotFoundError, RegistryUnreachableError
from gpuenv.oci.manifests import Descriptor, Manifest, RemoteImage
from gpuenv.oci.reference import Reference, parse_reference
from gpuenv.oci.referrers import Referrers
from gpuenv.oci.registry import Registry

__all__ = [
    "AccessDeniedError",
    "BadContentError",
    "Descriptor",
    "Manifest",
    "NotFoundError",
    "Reference",
    "Referrers",
    "Registry",
    "RegistryUnreachableError",
    "RemoteImage",
    "parse_reference",
]


keep_released_names(__name__)
