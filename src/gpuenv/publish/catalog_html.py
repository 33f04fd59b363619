"""The catalog as one static page that loads nothing from elsewhere."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gpuenv.errors import InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.publish.attestations import gpu_names_of, workload_counts_of
from gpuenv.publish.catalog import Catalog
from gpuenv.publish.keys import PublicKey
from gpuenv.system.files import write_text
from gpuenv.system.paths import data_dir
from gpuenv.text import format_size

KEY_FILE = "publisher.pub"


def write_page(
    catalog: Catalog, folder: Path, keys: Sequence[PublicKey] | None, *, matrix: Matrix | None = None
) -> Path:
    """Write a catalog to `folder` as index.html, and return that path.

    `keys` are those that the catalog was read with. They go into publisher.pub, which the page's commands name. A file
    that gpuenv did not write is never replaced.
    """
    templates = data_dir("templates")
    style, script = ((templates / name).read_text(encoding="utf-8") for name in ("catalog.css", "catalog.js"))
    environment = Environment(
        loader=FileSystemLoader(templates),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"size": format_size, "gpu_names": gpu_names_of, "workload_counts": workload_counts_of}
    environment.filters["release"] = lambda package: f"{package.name} {package.version}"
    page = environment.get_template("catalog.html.j2").render(
        catalog=catalog,
        gpus=_gpus_by_capability(catalog, matrix or builtin()),
        frameworks=sorted({run.name for image in catalog.images for run in image.frameworks}),
        keys=keys or (),
        key_file=KEY_FILE,
        now=datetime.now(UTC),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_csp_source(style)}; script-src {_csp_source(script)}",
    )
    pems = "".join(key.pem for key in keys or ())
    _require_replaceable(folder, pems)
    if pems:
        write_text(folder / KEY_FILE, pems)
    write_text(folder / "index.html", page)
    return folder / "index.html"


def _require_replaceable(folder: Path, pems: str) -> None:
    """Refuse to replace another program's files. The key file is gpuenv's if gpuenv's page beside it names it."""
    page, keys = folder / "index.html", folder / KEY_FILE
    text = page.read_bytes() if page.is_file() else b""
    foreign = page if page.exists() and b"Made by gpuenv on" not in text else None
    if (
        pems
        and keys.exists()
        and KEY_FILE.encode() not in text
        and not (keys.is_file() and keys.read_bytes() == pems.encode())
    ):
        foreign = foreign or keys
    if foreign:
        raise InputError(f"{foreign} exists, and gpuenv did not write it.", "Name another folder, or remove that file.")


def _gpus_by_capability(catalog: Catalog, matrix: Matrix) -> dict[str, list[str]]:
    """List the GPU names of each compute capability, since people seldom know their GPU's capability."""
    served = sorted(
        {capability for image in catalog.images for capability in image.capabilities}, key=float, reverse=True
    )
    known = matrix.gpus.by_name.values()
    return {
        capability: sorted(gpu.name for gpu in known if gpu.compute_capability == capability) for capability in served
    }


def _csp_source(inline: str) -> str:
    """Return the Content Security Policy source that allows this inline text and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
