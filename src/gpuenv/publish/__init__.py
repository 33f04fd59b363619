"""Publishing certified images with signed statements, and finding, verifying and pulling them."""

from gpuenv._compat import keep_released_names
from gpuenv.publish.candidate import CandidateBuild, build_candidate
from gpuenv.publish.catalog import Catalog, CatalogEntry, read_catalog
from gpuenv.publish.catalog_html import write_page
from gpuenv.publish.entry_points import publish_image, pull_published, verify_published, withdraw_published
from gpuenv.publish.keys import (
    KeyFiles,
    PublicKey,
    SigningKey,
    create_key_pair,
    generate_keys,
    load_public_keys,
    load_signing_key,
)
from gpuenv.publish.pull_image import Pulled, pull
from gpuenv.publish.push import Publication, check_destination, publish, publish_candidate, withdraw
from gpuenv.publish.search import CatalogSearch, search_catalog
from gpuenv.publish.verification import Verification, verify

__all__ = [
    "CandidateBuild",
    "Catalog",
    "CatalogEntry",
    "CatalogSearch",
    "KeyFiles",
    "PublicKey",
    "Publication",
    "Pulled",
    "SigningKey",
    "Verification",
    "build_candidate",
    "check_destination",
    "create_key_pair",
    "generate_keys",
    "load_public_keys",
    "load_signing_key",
    "publish",
    "publish_candidate",
    "publish_image",
    "pull",
    "pull_published",
    "read_catalog",
    "search_catalog",
    "verify",
    "verify_published",
    "withdraw",
    "withdraw_published",
    "write_page",
]


keep_released_names(__name__)
