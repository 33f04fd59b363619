"""What a command changes in a real container."""

import io
import tarfile
import threading

import pytest

from gpuenv.errors import HostError
from gpuenv.layers.container_layer import Command, write_changes
from gpuenv.layers.writer import writing_layer
from gpuenv.progress import SILENT
from gpuenv.system.tar import TarMember
from support.images import small_image

FILES = dict.fromkeys(
    ("etc/a", "run/a", "srv/kept", "srv/edited", "srv/gone/a", "srv/gone/b", "srv/becomes-file/a", "srv/mode"), "old"
)
SCRIPT = """cd /srv; b=/bin/busybox
$b cp -p edited /srv/time; $b cp /mnt/input edited; $b touch -r time edited; $b rm -r time gone becomes-file
echo >becomes-file; $b chmod 4750 mode; $b mkdir -m 700 own; $b chown 12:34 own
echo linked >z; $b ln z own/a; $b ln -s kept link; $b touch -d 2001-01-01 z becomes-file"""


def changes(engine, folder, command):
    with small_image(engine, folder, FILES) as image, writing_layer(threading.Event()) as writer:
        write_changes(engine, image, command, writer, SILENT)
        return writer.finish("Changes")


@pytest.mark.parametrize(("writes", "owner"), [("/", (12, 34)), ("/srv", (0, 0))])
def test_the_layer_has_each_change_and_nothing_of_the_engine(each_engine, tmp_path, writes, owner):
    layer = changes(each_engine, tmp_path, Command(SCRIPT, [TarMember("mnt/input", b"new")], writes))
    archive = tarfile.open(fileobj=io.BytesIO(b"".join(layer.tar())))  # noqa: SIM115
    members = {member.name.removeprefix("srv/"): member for member in archive}
    assert list(members) == ["srv", "becomes-file", "edited", ".wh.gone", "link", "mode", "own", "own/a", "z"]
    assert archive.extractfile(members["edited"]).read() == b"new"
    assert (members["mode"].mode, members["own"].mode, members["own"].uid, members["own"].gid) == (
        0o4750,
        0o700,
        *owner,
    )
    assert (members["link"].linkname, members["z"].linkname, members["z"].islnk()) == ("kept", "srv/own/a", True)


def test_a_command_that_fails_shows_its_output_and_leaves_no_layer(each_engine, tmp_path, cache):
    with pytest.raises(HostError, match="could not build the image:\nthe reason"):
        changes(each_engine, tmp_path, Command("echo the reason; exit 3", []))
    assert list((cache / "layers").iterdir()) == []
