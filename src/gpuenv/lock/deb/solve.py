"""Solving Debian packages for a base image, or for a base that is bootstrapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gpuenv.download.locked_file import LockedFile
from gpuenv.errors import HostError, RefusedError
from gpuenv.lock.base_image import apt_setup_of, provide_base
from gpuenv.lock.context import Context
from gpuenv.lock.deb.apt import STATUS, AptSetup, solve_apt
from gpuenv.lock.deb.lists import MAX_AGE_SECONDS, cached_lists
from gpuenv.lock.deb.mmdebstrap import empty_debian
from gpuenv.lock.deb.runners import has_apt, in_container, on_host
from gpuenv.lock.model import Base, BootstrappedBase, LocalBase, RegistryBase
from gpuenv.model import digest_of
from gpuenv.net.urls import redact, without_credentials

_Files = tuple[LockedFile, ...]


@dataclass
class DebSolver:
    """apt, for one base. The base's sources are read once. With no base, a new one is bootstrapped."""

    base: Base | None
    context: Context
    max_age_seconds: float = MAX_AGE_SECONDS
    """The age from which cached package lists are updated before the first solve."""

    def solve(self, package_lists: Sequence[Sequence[str]]) -> list[_Files]:
        """Return, for each list of package names, the files that must be installed on the base.

        For a bootstrapped base, each answer also includes all of a minimal Debian.
        """
        sources, engine = self.context.sources, self.context.engine
        if sources.offline:
            names = ", ".join(package_lists[-1]) or "packages"
            raise RefusedError(
                f"This image needs {names} from Debian, which cannot be solved offline.",
                "Lock on a connected machine, then build with `gpuenv build --lock FILE`.",
            )
        setup = self.setup
        if not self._image:
            package_lists = [[*self.context.matrix.build_tools.debian.packages, *names] for names in package_lists]
        elif not has_apt():
            if not engine:
                raise HostError(
                    "This image needs Debian packages. "
                    "This host has no apt to lock them, and no engine to run the base's.",
                    "Start Docker or Podman. Or lock on Debian or Ubuntu, then build with `gpuenv build --lock FILE`.",
                )
            return solve_apt(setup, package_lists, in_container(engine, provide_base(self._image, engine)), sources)
        if not all(map(_may_be_cached, setup.addresses)):
            return solve_apt(setup, package_lists, on_host, sources)
        sources_and_keys = {path: content for path, content in setup.files.items() if path != STATUS}
        with cached_lists(sources_and_keys, self.max_age_seconds) as lists:
            self.max_age_seconds = MAX_AGE_SECONDS
            return solve_apt(setup, package_lists, on_host, sources, lists)

    def solve_stack(self, packages: Sequence[str]) -> tuple[Base, _Files]:
        """Return the base, bootstrapped anew unless it is an image, and the files of a stack's packages."""
        if self._image:
            return self._image, self.solve([packages])[0] if packages else ()
        minimal, with_packages = self.solve([(), packages])
        digest = digest_of([package.sha256 for package in minimal])
        base = BootstrappedBase(suite=self._suite, digest=digest, packages=minimal)
        return base, tuple(package for package in with_packages if package not in minimal)

    @cached_property
    def setup(self) -> AptSetup:
        """The base's sources, keys and installed packages."""
        sources = self.context.sources
        if self._image:
            return apt_setup_of(self._image, self.context.engine, sources)
        setup = empty_debian(self._suite)
        return setup.with_mirrors(sources.debian_mirrors, self._suite) if sources.debian_mirrors else setup

    @property
    def _image(self) -> RegistryBase | LocalBase | None:
        return None if isinstance(self.base, BootstrappedBase) else self.base

    @property
    def _suite(self) -> str:
        if isinstance(self.base, BootstrappedBase):
            return self.base.suite
        return self.context.matrix.build_tools.debian.suite


def solve_debs(
    image: RegistryBase | LocalBase | None, package_lists: Sequence[Sequence[str]], context: Context
) -> list[_Files]:
    """Return, for each list of package names, the files that must be installed on the image.

    With no image, each answer also includes all of a minimal Debian.
    """
    return DebSolver(image, context).solve(package_lists)


def _may_be_cached(url: str) -> bool:
    """Tell whether a source is remote, and has no token in its path. apt names each list after its URL."""
    return url.startswith("http") and without_credentials(redact(url)) == without_credentials(url)
