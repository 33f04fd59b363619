"""Solving Debian packages for a base image, or for a base that is bootstrapped."""

from collections.abc import Sequence

from gpuenv.download.locked_file import LockedFile
from gpuenv.engine import Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import apt_setup_of, provide_base
from gpuenv.lock.context import Context
from gpuenv.lock.deb.apt import solve_apt
from gpuenv.lock.deb.mmdebstrap import empty_debian
from gpuenv.lock.deb.runners import Runner, has_apt, in_container, on_host
from gpuenv.lock.model import LocalBase, RegistryBase


def solve_debs(
    image: RegistryBase | LocalBase | None, package_lists: Sequence[Sequence[str]], context: Context
) -> list[tuple[LockedFile, ...]]:
    """Return, for each list of package names, the files that must be installed on the image.

    With no image, each answer also includes all of a minimal Debian.
    """
    sources, engine = context.sources, context.engine
    if sources.offline:
        names = ", ".join(package_lists[-1]) or "packages"
        raise RefusedError(
            f"This image needs {names} from Debian, which cannot be solved offline.",
            "Lock on a connected machine, then build with `gpuenv build --lock FILE`.",
        )
    if image:
        return solve_apt(apt_setup_of(image, engine, sources), package_lists, _runner(image, engine), sources)
    debian = context.matrix.build_tools.debian
    setup = empty_debian(debian.suite)
    setup = setup.with_mirrors(sources.debian_mirrors, debian.suite) if sources.debian_mirrors else setup
    return solve_apt(setup, [[*debian.packages, *packages] for packages in package_lists], on_host, sources)


def _runner(image: RegistryBase | LocalBase, engine: Engine | None) -> Runner:
    if has_apt():
        return on_host
    if not engine:
        raise HostError(
            "This image needs Debian packages. This host has no apt to lock them, and no engine to run the base's.",
            "Start Docker or Podman. Or lock on Debian or Ubuntu, then build with `gpuenv build --lock FILE`.",
        )
    return in_container(engine, provide_base(image, engine))
