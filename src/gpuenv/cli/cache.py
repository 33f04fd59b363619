"""`gpuenv cache`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.build_options import FindLinks
from gpuenv.cli.output import print_json, print_result, table
from gpuenv.text import count_of, format_size

commands = typer.Typer()
cache = typer.Typer(rich_markup_mode=None)
commands.add_typer(
    cache,
    name="cache",
    help="Show or prune the cache, or copy it to an offline machine.\n\nExample: gpuenv cache show",
)


@cache.command()
def show(as_json: options.Json = False) -> None:
    """Show where the cache is, and what it holds.

    Example: gpuenv cache show
    """
    from gpuenv.cache import usage
    from gpuenv.system.paths import cache_dir, user_data_dir

    parts = usage()
    total = sum(part.size for part in parts)
    if as_json:
        print_json({"folder": cache_dir(), "size": total, "parts": parts, "data_folder": user_data_dir()})
        return
    rows = [
        (part.folder, str(part.files), format_size(part.size), part.holds + " (never pruned)" * (not part.pruned))
        for part in parts
    ]
    print_result(f"{cache_dir()} holds {format_size(total)}.\n\n{table([('FOLDER', 'FILES', 'SIZE', 'HOLDS'), *rows])}")
    print_result(f"\nCertificates, and the HOME of `gpuenv run`, are kept in {user_data_dir()}.")


@cache.command()
def prune(
    unused_days: Annotated[
        int, Option("--unused-days", metavar="N", min=0, help="Keep what was used in the last N days. 0 keeps nothing.")
    ] = 30,
    as_json: options.Json = False,
) -> None:
    """Remove cached files that can be made again.

    It is safe while builds are running, and never removes a certificate.

    Example: gpuenv cache prune --unused-days 0
    """
    from gpuenv.cache import prune

    result = prune(unused_days)
    if as_json:
        print_json(result)
        return
    print_result(f"Removed {count_of(result.files, 'file')}, {format_size(result.size)}.")
    if result.in_use:
        print_result(
            f"A build is using the cache, so these were left alone: {', '.join(result.in_use)}. Try again after it."
        )


@cache.command()
def save(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="The tar file to write.")],
    lock_file: Annotated[Path, Option("--lock", metavar="FILE", help="The lock.")] = Path("gpuenv.lock"),
    find_links: FindLinks = None,
    as_json: options.Json = False,
) -> None:
    """Write a lock and all that it needs, with its base image, into one archive.

    Example: gpuenv cache save mxnet.tar --lock gpuenv.lock
    """
    from gpuenv.cache import pack_lock_file
    from gpuenv.cli.progress import TerminalProgress

    lock = pack_lock_file(archive, lock_file, find_links=find_links or (), progress=TerminalProgress())
    size = archive.stat().st_size
    if as_json:
        print_json({"archive": archive, "size": size, "lock": lock_file, "digest": lock.digest})
    else:
        print_result(f"{archive} ({format_size(size)}) holds {lock_file} and all that it needs.")
        print_result(f"Next, on the other machine: gpuenv cache load {shlex.quote(archive.name)}")


@cache.command()
def load(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="What `gpuenv cache save` wrote.")],
    as_json: options.Json = False,
    lock_file: Annotated[
        Path | None, Option("--lock", metavar="FILE", help="Where to write its lock. Default: gpuenv.lock, if free.")
    ] = None,
) -> None:
    """Check an archive, fill the cache from it, and write its lock.

    Example: gpuenv cache load mxnet.tar
    """
    from gpuenv.cache import unpack_lock_file
    from gpuenv.cli.progress import TerminalProgress

    loaded, path = unpack_lock_file(archive, lock_file, progress=TerminalProgress())
    if as_json:
        print_json({"lock": path, "digest": loaded.lock.digest, "files": loaded.files, "base": loaded.lock.base.kind})
    else:
        print_result(f"The cache holds the archive's {loaded.files} files, each checked against its hash.")
        print_result(f"Next: gpuenv build --lock {shlex.quote(str(path))} --offline")
