"""`gpuenv cache`."""

import os
import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from gpuenv.cli import options
from gpuenv.cli.build_options import project_of
from gpuenv.cli.output import say, say_json, table
from gpuenv.errors import HostError, InputError
from gpuenv.progress import Progress
from gpuenv.text import format_size

if TYPE_CHECKING:
    from gpuenv.lock import Lock

commands = typer.Typer()
cache = typer.Typer(rich_markup_mode=None)
commands.add_typer(
    cache,
    name="cache",
    help="Show or prune the cache, or carry a lock's files to a machine with no network.\n\nExample: gpuenv cache show",
)

_USUAL_LOCK, _OTHER_LOCK = Path("gpuenv.lock"), Path("gpuenv.offline.lock")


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
        say_json({"folder": cache_dir(), "size": total, "parts": parts, "data_folder": user_data_dir()})
        return
    rows = [
        (part.folder, str(part.files), format_size(part.size), part.holds + " (never pruned)" * (not part.pruned))
        for part in parts
    ]
    say(f"{cache_dir()} holds {format_size(total)}.\n\n{table([('FOLDER', 'FILES', 'SIZE', 'HOLDS'), *rows])}")
    say(f"\nCertificates, and the HOME of `gpuenv run`, are kept in {user_data_dir()}.")


@cache.command()
def prune(
    unused_days: Annotated[
        int, Option("--unused-days", metavar="N", min=0, help="Keep what was used in the last N days. 0 keeps nothing.")
    ] = 30,
    as_json: options.Json = False,
) -> None:
    """Remove what can be made again. It is safe beside running builds, and never removes a certificate.

    Example: gpuenv cache prune --unused-days 0
    """
    from gpuenv.cache import prune

    result = prune(unused_days)
    if as_json:
        say_json(result)
        return
    say(f"Removed {result.files} file{'s' * (result.files != 1)}, {format_size(result.size)}.")
    if result.in_use:
        say(f"A build is using the cache, so these were left alone: {', '.join(result.in_use)}. Try again after it.")


@cache.command()
def save(
    archive: Annotated[Path, Argument(metavar="ARCHIVE", help="The tar file to write.")],
    lock_file: Annotated[Path, Option("--lock", metavar="FILE", help="The lock.")] = _USUAL_LOCK,
    find_links: Annotated[
        list[Path] | None, Option("--find-links", metavar="DIR", help="A folder of package files. Repeatable.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a lock and all that it needs, base included, into one archive.

    Example: gpuenv cache save mxnet.tar --lock gpuenv.lock
    """
    from gpuenv.cache import save_archive
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.lock import Sources, read_lock
    from gpuenv.pipeline import engine_if_any
    from gpuenv.project import Settings, read_inputs

    if os.path.lexists(archive):
        raise InputError(f"{archive} exists.", "Name a new file for the archive, or remove that one.")
    if lock_file.is_dir():
        raise InputError(f"{lock_file} is a folder, and an archive holds one lock.", "Save an archive for each lock.")
    if lock_file == _USUAL_LOCK and not lock_file.exists():
        raise InputError(f"There is no {lock_file} here.", "Make one with `gpuenv lock`, or add --lock FILE.")
    lock = read_lock(lock_file)
    # The lock's project may name an index in its requirements.
    project = project_of(Settings(), None, lock_file)
    sources = read_inputs(project, Sources(find_links=tuple(find_links or ()))).sources
    with engine_if_any() as found:
        engine = None if isinstance(found, HostError) else found
        save_archive(lock, archive, sources=sources, engine=engine, progress=TerminalProgress())
    size = archive.stat().st_size
    if as_json:
        say_json({"archive": archive, "size": size, "lock": lock_file, "digest": lock.digest})
    else:
        say(f"{archive} ({format_size(size)}) holds {lock_file} and all that it needs.")
        say(f"Next, on the other machine: gpuenv cache load {shlex.quote(archive.name)}")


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
    from gpuenv.cache import load_archive
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.pipeline import engine_if_any

    progress = TerminalProgress()
    with engine_if_any() as found:
        loaded = load_archive(archive, None if isinstance(found, HostError) else found, progress)
    path = _write_named_lock(loaded.lock, lock_file) if lock_file else _keep_lock(loaded.lock, progress)
    if loaded.base_renamed:
        progress.note(f"The engine cannot have the base under its locked name, so {path} names it as a local image.")
    if loaded.lock.base.kind == "bootstrapped" and not shutil.which("mmdebstrap"):
        progress.note("This lock's base is made with mmdebstrap, which this machine lacks. Install it before building.")
    if as_json:
        say_json({"lock": path, "digest": loaded.lock.digest, "files": loaded.files, "base": loaded.lock.base.kind})
    else:
        say(f"The cache holds the archive's {loaded.files} files, each checked against its hash.")
        say(f"Next: gpuenv build --lock {shlex.quote(str(path))} --offline")


def _keep_lock(lock: "Lock", progress: Progress) -> Path:
    """A gpuenv.lock that is there already is the user's, and stays as it is."""
    from gpuenv.lock import write_lock
    from gpuenv.lock.lockfile import lock_if_readable, require_replaceable

    if lock_if_readable(_USUAL_LOCK) == lock:
        return _USUAL_LOCK
    path = _OTHER_LOCK if _USUAL_LOCK.exists() else _USUAL_LOCK
    require_replaceable(path)
    if path.exists() and lock_if_readable(path) != lock:
        progress.note(f"{path} held another lock, and is replaced. To keep one for each archive, add --lock FILE.")
    write_lock(lock, path)
    return path


def _write_named_lock(lock: "Lock", path: Path) -> Path:
    """It replaces only the lock that was saved, from which this one may differ in the name of its base."""
    from gpuenv.lock import write_lock
    from gpuenv.lock.lockfile import lock_if_readable
    from gpuenv.project.locks import differ_only_in_base

    present = lock_if_readable(path)
    if path.exists() and not (present and differ_only_in_base(present, lock)):
        raise InputError(f"{path} exists, and is not the archive's lock.", "Name another file, or remove that one.")
    write_lock(lock, path)
    return path
