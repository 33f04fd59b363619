"""What the removal of orphans must leave alone."""

import errno
import os
import subprocess
import sys

import pytest

from gpuenv.system.owner_locks import SUFFIX
from gpuenv.system.tempfiles import remove_orphaned_temporary_files, temporary_folder
from support.commands import require_root, small_disk


def orphaned_folder(parent):
    script = "import os, pathlib, sys; from gpuenv.system.tempfiles import temporary_folder\n"
    script += "with temporary_folder(pathlib.Path(sys.argv[1])) as folder: print(folder, flush=True); os._exit(0)"
    name = subprocess.run([sys.executable, "-c", script, parent], capture_output=True, text=True, check=True).stdout
    return parent / name.strip()


def test_only_what_an_ended_process_of_this_host_owned_is_removed(tmp_path):
    others = [tmp_path / name for name in ("gpuenv-build", "gpuenv-0123456789ab", "gpuenv-ba9876543210")]
    for path in others:
        path.mkdir()
    of_another_host = tmp_path / f"gpuenv-ba9876543210.00000000{SUFFIX}"
    of_another_host.touch()
    with temporary_folder(tmp_path) as live:
        orphan = orphaned_folder(tmp_path)
        (orphan / "link").symlink_to(others[0])
        (orphan / "shut/inner").mkdir(parents=True)
        (orphan / "shut").chmod(0)
        remove_orphaned_temporary_files(tmp_path)
        assert (live.exists(), orphan.exists()) == (True, False)
    assert set(tmp_path.iterdir()) == {*others, of_another_host}


def test_another_users_orphans_stay(tmp_path):
    require_root()
    orphan = orphaned_folder(tmp_path)
    for path in tmp_path.iterdir():
        os.chown(path, 12345, 12345)
    remove_orphaned_temporary_files(tmp_path)
    assert orphan.exists()


def test_a_folder_stays_for_as_long_as_something_is_mounted_in_it(tmp_path):
    (parent := tmp_path / "a b").mkdir()
    with small_disk(orphaned_folder(parent) / "dev", "1m") as mounted:
        (mounted / "device").touch()
        remove_orphaned_temporary_files(parent)
        assert (mounted / "device").exists()
    remove_orphaned_temporary_files(parent)
    assert list(parent.iterdir()) == []


@pytest.mark.parametrize("number", [None, errno.ENOSYS, errno.ENOLCK], ids=["grants all", "Lustre", "NFS"])
@pytest.mark.filterwarnings("error")
def test_nothing_is_removed_from_a_disk_whose_locks_do_not_work(tmp_path, monkeypatch, number):
    def flock(*_):
        if number:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    with temporary_folder(tmp_path) as outer, temporary_folder(tmp_path) as inner:
        assert (outer.exists(), inner.exists()) == (True, True)
    assert list(tmp_path.iterdir()) == []
