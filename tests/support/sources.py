"""Made-up source archives and Git repositories."""

import io
import subprocess
import tarfile

from support.needs import program


def write_sdist(folder, name, version, files, metadata="2.2"):
    """From version 2.2 on its metadata counts as complete, so that locking it runs nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    contents = files | {"PKG-INFO": f"Metadata-Version: {metadata}\nName: {name}\nVersion: {version}\n"}
    with tarfile.open(folder / f"{name}-{version}.tar.gz", "w:gz") as archive:
        for path, text in contents.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size, member.mtime = len(text.encode()), 1_700_000_000
            archive.addfile(member, io.BytesIO(text.encode()))
    return folder / f"{name}-{version}.tar.gz"


def commit(repository, files):
    """Returns the commit's hash."""
    for path, text in files.items():
        (repository / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / path).write_text(text)
    git = [program("git"), "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Change"], ["rev-parse", "HEAD"]):
        printed = subprocess.run([*git, *arguments], check=True, capture_output=True, text=True).stdout
    return printed.strip()
