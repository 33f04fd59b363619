"""Debian's packages for a base: an image's, or one that is bootstrapped."""

from collections.abc import Sequence

from gpuenv.download.locked_file import LockedFile
from gpuenv.download.sources import Sources
from gpuenv.engine import Engine
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import apt_setup_of, provide_base
from gpuenv.lock.deb.apt import solve_apt
from gpuenv.lock.deb.mmdebstrap import empty_debian
from gpuenv.lock.deb.runners import Runner, has_apt, in_container, on_host
from gpuenv.lock.model import LocalBase, RegistryBase
from gpuenv.matrix import builtin


def solve_debs(
    image: RegistryBase | LocalBase | None, wishes: Sequence[Sequence[str]], engine: Engine | None, sources: Sources
) -> list[tuple[LockedFile, ...]]:
    """For each list of packages, what the image lacks of it. With no image: that, and all of a minimal Debian."""
    if sources.offline:
        raise RefusedError(
            f"This image needs {', '.join(wishes[-1]) or 'packages'} from Debian, which cannot be solved offline.",
            "Lock on a connected machine, then build here with --lock.",
        )
    if image:
        return solve_apt(apt_setup_of(image, engine, sources), wishes, _runner(image, engine), sources)
    debian = builtin().build_tools.debian
    setup = empty_debian(debian.suite)
    setup = setup.with_mirrors(sources.debian_mirrors, debian.suite) if sources.debian_mirrors else setup
    return solve_apt(setup, [[*debian.packages, *packages] for packages in wishes], on_host, sources)


def _runner(image: RegistryBase | LocalBase, engine: Engine | None) -> Runner:
    if has_apt():
        return on_host
    if not engine:
        raise HostError(
            "This image needs Debian packages. This host has no apt to lock them, and no engine to run the base's.",
            "Start Docker or Podman. Or lock on a Debian or Ubuntu machine, then build here with --lock.",
        )
    return in_container(engine, provide_base(image, engine))
