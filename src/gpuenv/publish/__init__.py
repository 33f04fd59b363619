"""Publishing certified images with signed statements, and finding, verifying and pulling them."""

from gpuenv._compat import keep_released_names
from gpuenv.publish.catalog import Catalog, CatalogEntry, read_catalog
from gpuenv.publish.catalog_html import write_page
from gpuenv.publish.keys import PublicKey, SigningKey, generate_keys, load_public_keys, load_signing_key
from gpuenv.publish.pull_image import Pulled, pull
from gpuenv.publish.push import Publication, check_destination, publish, publish_candidate, withdraw
from gpuenv.publish.verification import Verification, verify

__all__ = [
    "Catalog",
    "CatalogEntry",
    "PublicKey",
    "Publication",
    "Pulled",
    "SigningKey",
    "Verification",
    "check_destination",
    "generate_keys",
    "load_public_keys",
    "load_signing_key",
    "publish",
    "publish_candidate",
    "pull",
    "read_catalog",
    "verify",
    "withdraw",
    "write_page",
]


keep_released_names(__name__)
