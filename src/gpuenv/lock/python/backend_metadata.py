"""Asking a package's build backend for its name and needs, in a container with no network and no mounts."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gpuenv.download.blob_store import cached_path
from gpuenv.download.locked_file import LockedFile
from gpuenv.engine import ContainerSpec, Engine
from gpuenv.errors import RefusedError
from gpuenv.lock.base_image import provide_base
from gpuenv.lock.context import Context
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.lock.model import Additions, BootstrappedBase, Lock
from gpuenv.lock.package_files import members
from gpuenv.lock.python.git import TOP_FOLDER
from gpuenv.lock.python.local_archives import as_archive
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.sdist import solve_builders
from gpuenv.lock.python.source_cache import cached
from gpuenv.lock.python.source_trees import SourceTree, read_source_text
from gpuenv.lock.solve import full_python_version, lock_stack
from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.package_metadata import PackageMetadata
from gpuenv.stack import Recipe, Stack
from gpuenv.system.files import MAX_TEXT_BYTES
from gpuenv.system.paths import data_dir
from gpuenv.system.tempfiles import temporary_folder

# In order of preference: both old and new build backends run on the first.
_PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.9", "3.8")
_TIMEOUT_SECONDS = 300
# The last frame of the traceback is the package's own code, and not the backend's.
_FAILED_IMPORT = re.compile(
    r"""File "(?!/job/python/).*\n(?:    .*\n)*ModuleNotFoundError: No module named '([\w.]+)'"""
)
_SCRIPT = """
cd /job && chmod +x micromamba uv
./micromamba create --quiet --yes --offline --no-rc --ssl-verify false --root-prefix /job/conda --prefix /job/python \
  --file explicit.txt
./uv pip install --quiet --no-config --offline --python python/bin/python --no-index --no-deps wheels/*.whl
python/bin/python -m tarfile --extract source.tar .
cd "$1" && PATH=/job/python/bin:$PATH python /job/write_metadata.py /job/METADATA "$2"
"""


def metadata_from_backend(
    tree: SourceTree,
    folder: str,
    shown: str,
    stated: PackageMetadata,
    additions: Additions,
    earlier: Lock | None,
    context: Context,
) -> PackageMetadata:
    """Return the metadata of the package in a folder of the tree. `stated` is what its files say, and `shown` names it.

    The context must have an engine. The answer is cached by the content of the package's files.
    """
    archive = as_archive("package", "0", tree, folder)
    python = (earlier and earlier.stack.python) or _python_for(stated.requires_python)

    def ask() -> str:
        with context.progress.step(f"Read {stated.name or 'a package'} in a container"):
            lock = _locked_python(python, archive, additions, context)
            build_system = parse_toml(read_source_text(tree, folder, "pyproject.toml") or "").get("build-system", {})
            arguments = (f"{TOP_FOLDER}/{folder}", json.dumps(build_system, default=str))
            return _run_backend(archive, arguments, shown, lock, context)

    fields, _ = parse_email(cached(["metadata", archive.sha256, folder, python], ask))
    # Without a Git history, a backend can only make a version up.
    version = None if fields.get("version") == "0.0.0" else fields.get("version")
    return PackageMetadata(
        name=None if fields.get("name") == "UNKNOWN" else fields.get("name"),
        version=version,
        requires=tuple(fields.get("requires_dist", ())),
        requires_python=fields.get("requires_python"),
    )


def _python_for(requires_python: str | None) -> str:
    try:
        return next(iter(SpecifierSet(requires_python or "").filter(_PYTHONS)), _PYTHONS[0])
    except InvalidSpecifier:
        return _PYTHONS[0]


def _locked_python(python: str, archive: LockedFile, additions: Additions, context: Context) -> Lock:
    """Lock a stack of the default base and Python alone, with the archive's build requirements, and download it."""
    no_framework = {"version": "0", "variant": "", "cuda": "0", "built_for_cuda": "0", "cudnn": None, "min_driver": "0"}
    stack = Stack.model_validate(
        {"framework": "python", "package": "python", "evidence": "documented", "gpus": (), "why": "", **no_framework}
        | {"python": python, "base_image": context.matrix.platform.base_image, "recipe": Recipe()}
    )
    context = context.silent()
    lock = lock_stack(stack, sources=context.sources, engine=context.engine, matrix=context.matrix)
    lock = lock.model_copy(update={"additions": Additions(as_of=additions.as_of)})
    target = PipTarget(full_python_version(lock, context), context.matrix.build_tools.debian.glibc)
    lock = lock.model_copy(update={"builders": {archive.name: solve_builders(archive, lock, target, context)}})
    fetch_into_cache(lock, lock.files(), context)
    return lock


def _run_backend(archive: LockedFile, arguments: tuple[str, str], shown: str, lock: Lock, context: Context) -> str:
    assert context.engine
    command = ("/bin/sh", "-ec", _SCRIPT, "sh", *arguments)
    with (
        _base_image(lock, context.engine, context) as image,
        context.engine.container(ContainerSpec(image, command, {"SETUPTOOLS_SCM_PRETEND_VERSION": "0.0.0"})) as job,
    ):
        for path, content in _job_files(archive, lock):
            job.put({f"/job/{path}": content})
        result = job.run(_TIMEOUT_SECONDS)
        written = [content.read(MAX_TEXT_BYTES) for _, content in job.files("/job/METADATA")]
    if written and not result.status:
        return written[0].decode(errors="replace").replace("\r\n", "\n").partition("\n\n")[0]
    hint = "State `name` and `dependencies` under [project] in its pyproject.toml, so that none of it has to run."
    if missing := _FAILED_IMPORT.findall(result.output):
        raise RefusedError(
            f"{shown} imports {missing[-1]} merely to state what it needs, and that is not installed while locking.",
            hint,
        )
    ending = "It ran for too long." if result.timed_out else "\n".join(result.output.strip().splitlines()[-12:])
    raise RefusedError(f"{shown} could not state its name and needs:\n{ending}", hint)


def _job_files(archive: LockedFile, lock: Lock) -> Iterator[tuple[str, bytes]]:
    wheels = {file.name: file for file in (*lock.pip, *lock.builders[archive.name])}
    packages = {
        "source.tar": archive,
        **{f"conda-forge/{file.file}": file for file in lock.conda},
        **{f"wheels/{file.file_name}": file for file in wheels.values()},
    }
    yield from ((path, cached_path(file.sha256).read_bytes()) for path, file in packages.items())
    for tool in lock.tools:
        pattern = f"*/scripts/{tool.name}" if tool.index == "pip" else f"bin/{tool.name}"
        yield from ((tool.name, content.read()) for _, content in members(tool, pattern))
    urls = "".join(f"file:///job/conda-forge/{file.file}\n" for file in lock.conda)
    yield "explicit.txt", f"@EXPLICIT\n{urls}".encode()
    yield "write_metadata.py", (data_dir("templates") / "steps/write_metadata.py").read_bytes()


@contextmanager
def _base_image(lock: Lock, engine: Engine, context: Context) -> Iterator[str]:
    """Yield the name of the lock's base in the engine. A bootstrapped one is removed afterwards."""
    if not isinstance(lock.base, BootstrappedBase):
        yield provide_base(lock.base, engine, context.progress)
        return
    name = f"localhost/gpuenv/metadata:{secrets.token_hex(6)}"
    with temporary_folder() as folder:
        shutil.copyfile(bootstrapped_tar(lock.base, context.progress), folder / "base.tar")
        (folder / "Dockerfile").write_text("FROM scratch\nADD base.tar /\n", encoding="utf-8")
        engine.build(folder, name)
    try:
        yield name
    finally:
        engine.remove_image(name)
