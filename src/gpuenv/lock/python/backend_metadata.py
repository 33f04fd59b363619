"""Asking a package's build backend for its name and needs, in a container with no network and no mounts."""

import json
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packaging.metadata import parse_email
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gpuenv.download.blob_store import cached_path
from gpuenv.download.locked_file import LockedFile
from gpuenv.engine import ContainerSpec, Engine
from gpuenv.errors import GpuenvError, RefusedError
from gpuenv.lock.base_image import provide_base
from gpuenv.lock.context import Context
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.lock.fetch_files import fetch_into_cache
from gpuenv.lock.model import Additions, BootstrappedBase, Lock
from gpuenv.lock.package_files import members
from gpuenv.lock.python.archive_metadata import read_archive_files
from gpuenv.lock.python.git import subdirectory
from gpuenv.lock.python.local_archives import as_archive
from gpuenv.lock.python.problem import PipTarget
from gpuenv.lock.python.sdist import solve_builders
from gpuenv.lock.python.source_cache import cached
from gpuenv.lock.python.source_trees import SourceTree
from gpuenv.lock.solve import full_python_version, lock_stack
from gpuenv.matrix import Framework
from gpuenv.matrix.versions import minor_of
from gpuenv.parsing.documents import parse_toml
from gpuenv.parsing.package_metadata import PackageMetadata
from gpuenv.resolver.locked_stack import install_digest
from gpuenv.resolver.several_frameworks import frameworks_in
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
cd /job && chmod +x micromamba uv cuda/bin/nvcc
./micromamba create --quiet --yes --offline --no-rc --ssl-verify false --root-prefix /job/conda --prefix /job/python \
  --file explicit.txt
./uv pip install --quiet --no-config --offline --python python/bin/python --no-index --no-deps wheels/*.whl
python/bin/python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "source")' archive/*
cd source/*/"$1" && PATH=/job/python/bin:$PATH python /job/write_metadata.py /job/METADATA "$2"
"""
# Nothing is compiled, so this is all that a setup.py wants of nvcc.
_NVCC = '#!/bin/sh\necho "Cuda compilation tools, release {cuda}, V{cuda}.0"\n'
_HINT = "State `name` and `dependencies` under [project] in its pyproject.toml, so that none of it has to run."


class FrameworkBackendError(RefusedError):
    """A build backend that failed although it had the framework that it imports."""


@dataclass(frozen=True)
class BackendReader:
    """Asks the build backends of one project's packages. Each answer is cached by the package's files."""

    additions: Additions
    earlier: Lock | None
    context: Context
    stack_for: Callable[[Framework], Stack] | None = None
    """Gives the stack to run a setup.py on that imports a framework."""

    def of_tree(self, tree: SourceTree, folder: str, shown: str, stated: PackageMetadata) -> PackageMetadata:
        """Return the metadata of the package in a folder. `stated` is what its files say, and `shown` names it.

        The context must have an engine.
        """
        python = (self.earlier and self.earlier.stack.python) or _python_for(stated.requires_python)
        return self._read(as_archive("package", "0", tree, folder), shown, stated.name or "a package", python)

    def of_archive(self, archive: LockedFile, python: str) -> PackageMetadata | None:
        """Return a cached source archive's metadata. None leaves it to uv, which has this host's compilers."""
        try:
            shown = f"The source archive of {archive.name}"
            return self._read(archive, shown, archive.name, minor_of(python)) if self.context.engine else None
        except FrameworkBackendError:
            raise
        except GpuenvError:
            return None

    def _read(self, archive: LockedFile, shown: str, name: str, python: str) -> PackageMetadata:
        ask = partial(self._ask, archive, shown, name)
        text, missing = ask(_python_alone(python, self.context))
        if missing and (stack := self._stack_with(missing)):
            try:
                text, missing = ask(stack)
            except RefusedError as error:
                raise FrameworkBackendError(error.message, error.hint) from error
        if missing:
            message = (
                f"{shown} imports {missing} merely to state what it needs, and that is not installed while locking."
            )
            raise RefusedError(message, _HINT)
        fields, _ = parse_email(text)
        return PackageMetadata(
            name=None if fields.get("name") == "UNKNOWN" else fields.get("name"),
            # Without a Git history, a backend can only make a version up.
            version=None if fields.get("version") == "0.0.0" else fields.get("version"),
            # torch.__version__ names the CUDA, where PyPI's version of the same wheel does not.
            requires=tuple(re.sub(r"(==[\d.]+)\+cu\d+", r"\1", line) for line in fields.get("requires_dist", ())),
            requires_python=fields.get("requires_python"),
        )

    def _stack_with(self, module: str) -> Stack | None:
        """Return the project's stack, if the module is its framework's."""
        matrix = self.context.matrix
        packages = matrix.import_names.providers.get(module.partition(".")[0], ())
        framework = next((one for one in matrix.frameworks() if any(map(one.has_distribution, packages))), None)
        stack = self.stack_for(framework) if framework and self.stack_for else None
        has_it = stack and any(one == framework for one, _ in frameworks_in(stack, matrix))
        return stack.model_copy(update={"base_image": matrix.platform.base_image}) if stack and has_it else None

    def _ask(self, archive: LockedFile, shown: str, name: str, stack: Stack) -> tuple[str, str]:
        """Return the backend's METADATA on a stack, or else the module that it could not import."""

        def run() -> str:
            beside = f", beside {stack.package} {stack.version}" if stack.gpus else ""
            with self.context.progress.step(f"Read {name} in a container{beside}"):
                lock = _locked(stack, archive, self.additions, self.context)
                return json.dumps(_run_backend(archive, shown, lock, self.context))

        text, missing = json.loads(
            cached(["backend", archive.sha256, subdirectory(archive), install_digest(stack)], run)
        )
        return text, missing


def _python_for(requires_python: str | None) -> str:
    try:
        return next(iter(SpecifierSet(requires_python or "").filter(_PYTHONS)), _PYTHONS[0])
    except InvalidSpecifier:
        return _PYTHONS[0]


def _python_alone(python: str, context: Context) -> Stack:
    no_framework = {"version": "0", "variant": "", "cuda": "0", "built_for_cuda": "0", "cudnn": None, "min_driver": "0"}
    return Stack.model_validate(
        {"framework": "python", "package": "python", "evidence": "documented", "gpus": (), "why": "", **no_framework}
        | {"python": python, "base_image": context.matrix.platform.base_image, "recipe": Recipe()}
    )


def _locked(stack: Stack, archive: LockedFile, additions: Additions, context: Context) -> Lock:
    """Lock a stack with the archive's build requirements, and download it."""
    context = context.without_notes()
    lock = lock_stack(stack, sources=context.sources, engine=context.engine, matrix=context.matrix)
    lock = lock.model_copy(update={"additions": Additions(as_of=additions.as_of)})
    target = PipTarget(
        full_python_version(lock, context), context.matrix.build_tools.debian.glibc, stack.recipe.torch_backend
    )
    lock = lock.model_copy(update={"builders": {archive.name: solve_builders(archive, lock, target, context)}})
    fetch_into_cache(lock, lock.files(), context)
    return lock


def _run_backend(archive: LockedFile, shown: str, lock: Lock, context: Context) -> tuple[str, str]:
    assert context.engine
    build_system = parse_toml(read_archive_files(archive)[0].get("pyproject.toml", "")).get("build-system", {})
    command = ("/bin/sh", "-ec", _SCRIPT, "sh", subdirectory(archive), json.dumps(build_system, default=str))
    env = {"SETUPTOOLS_SCM_PRETEND_VERSION": "0.0.0", **_as_in_a_cuda_build(lock.stack)}
    with (
        _base_image(lock, context.engine, context) as image,
        context.engine.container(ContainerSpec(image, command, env)) as job,
    ):
        job.put({f"/job/{path}": content for path, content in _job_files(archive, lock)})
        result = job.run(_TIMEOUT_SECONDS)
        written = [content.read(MAX_TEXT_BYTES) for _, content in job.files("/job/METADATA")]
    if written and not result.status:
        return written[0].decode(errors="replace").replace("\r\n", "\n").partition("\n\n")[0], ""
    if missing := _FAILED_IMPORT.findall(result.output):
        return "", missing[-1]
    ending = "It ran for too long." if result.timed_out else "\n".join(result.output.strip().splitlines()[-12:])
    raise RefusedError(f"{shown} could not state its name and needs:\n{ending}", _HINT)


def _as_in_a_cuda_build(stack: Stack) -> dict[str, str]:
    """Return the variables with which a setup.py finds nvcc and a GPU, as it will when it is compiled."""
    if not stack.gpus:
        return {}
    return {
        "CUDA_HOME": "/job/cuda",
        "PYTHONPATH": "/job/site",
        "PRETENDED_CAPABILITY": stack.gpus[0].compute_capability,
    }


def _job_files(archive: LockedFile, lock: Lock) -> Iterator[tuple[str, bytes | Path]]:
    wheels = {file.name: file for file in (*lock.pip, *lock.builders[archive.name]) if not file.is_source_archive}
    packages = {
        f"archive/{archive.file_name}": archive,
        **{f"conda-forge/{file.file}": file for file in lock.conda},
        **{f"wheels/{file.file_name}": file for file in wheels.values()},
    }
    yield from ((path, cached_path(file.sha256)) for path, file in packages.items())
    for tool in lock.tools:
        pattern = f"*/scripts/{tool.name}" if tool.index == "pip" else f"bin/{tool.name}"
        yield from ((tool.name, content.read()) for _, content in members(tool, pattern))
    urls = "".join(f"file:///job/conda-forge/{file.file}\n" for file in lock.conda)
    yield "explicit.txt", f"@EXPLICIT\n{urls}".encode()
    yield "write_metadata.py", data_dir("templates") / "steps/write_metadata.py"
    yield "site/sitecustomize.py", data_dir("templates") / "steps/pretend_gpu.py"
    yield "cuda/bin/nvcc", _NVCC.format(cuda=minor_of(lock.stack.cuda)).encode()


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
