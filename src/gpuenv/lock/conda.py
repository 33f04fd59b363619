"""conda-forge's packages: Python itself, and CUDA where NVIDIA has no wheel. rattler solves them."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.lock.model import LockedFile
from gpuenv.lock.sources import Sources
from gpuenv.paths import cache_dir
from gpuenv.process import redact
from gpuenv.progress import some_of

_CHECK_THE_MIRROR = "Check GPUENV_CONDA_CHANNEL and .condarc, which must name conda-forge or a true mirror of it."


def solve_conda(specs: Sequence[str], glibc: str, sources: Sources) -> tuple[LockedFile, ...]:
    """In the order of installation."""
    if sources.offline:
        raise RefusedError(
            f"This stack needs {', '.join(specs)} from conda-forge, which cannot be solved offline.",
            "Name a --base-image that has this Python, or lock on a connected machine and build with --lock.",
        )
    import rattler
    from rattler.exceptions import GatewayError, InvalidChannelError, SolverError

    # Stated, so that the answer does not depend on this host. There is no __cuda: the driver is not a package.
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": glibc, "__linux": "4.18", "__unix": "0"}.items()
    ]
    with _network_settings(sources):
        # This client, unlike the default one, looks in netrc.
        gateway = rattler.Gateway(cache_dir=cache_dir() / "conda-forge", client=rattler.Client.default_client())
    solving = rattler.solve(
        [sources.conda_channel], specs, gateway, platforms=["linux-64", "noarch"], virtual_packages=system
    )
    try:
        records = asyncio.run(solving)
    except SolverError as error:
        raise RefusedError(f"No set of conda-forge's packages fits:\n{error}", "Choose another --python.") from error
    except InvalidChannelError:
        raise InputError("The address of conda-forge's mirror is malformed.", _CHECK_THE_MIRROR) from None
    except GatewayError as error:
        raise HostError(
            f"conda-forge does not answer: {redact(str(error))}",
            "Check the network, or set GPUENV_CONDA_CHANNEL to a mirror's address.",
        ) from error
    if unhashed := [each.file_name for each in records if not each.sha256]:
        raise HostError(f"The conda channel gives no SHA-256 for {some_of(unhashed)}.", _CHECK_THE_MIRROR)
    # The sort keeps ties in the order given, and the solver's order varies.
    by_name = sorted(records, key=lambda each: each.name.normalized)
    named = {each.name.normalized: each for each in by_name}
    ordered = (named[each.name.normalized] for each in rattler.PackageRecord.sort_topologically([*by_name]))
    return tuple(
        LockedFile(
            index="conda-forge",
            name=each.name.normalized,
            version=str(each.version),
            file=f"{each.subdir}/{each.file_name}",
            sha256=(each.sha256 or b"").hex(),
            size=each.size,
        )
        for each in ordered
    )


@contextmanager
def _network_settings(sources: Sources) -> Iterator[None]:
    """rattler takes a CA bundle and a proxy only from the environment, when its client is made."""
    wanted = {"SSL_CERT_FILE": sources.ca_bundle, "ALL_PROXY": sources.pip_settings.get("proxy")}
    added = {name: value for name, value in wanted.items() if value and name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def locate_conda(files: Sequence[LockedFile], sources: Sources) -> dict[str, list[str]]:
    channel = sources.conda_channel
    if "://" not in channel:
        import rattler

        channel = rattler.Channel(channel).base_url
    return {each.file: [f"{channel.rstrip('/')}/{each.file}"] for each in files}
