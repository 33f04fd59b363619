import pytest

from gpuenv.engine.min_versions import require_recent
from gpuenv.errors import HostError


@pytest.mark.parametrize(
    ("engine", "too_old", "minimum", "recent"),
    [
        ("docker", "19.03.15-ce", "20.10", ["20.10.0", "20.10.24+dfsg1", "29.1.0-rc.1", "dev", "master"]),
        ("podman", "3.4.4", "4.0", ["4.0.0-rc1", "4.9.4-rhel", "10.0.0"]),
        ("apptainer", "apptainer version 1.1.9-1.el8", "1.2", ["apptainer version 1.2.0", "apptainer version 1.10.1"]),
    ],
)
def test_an_engine_that_is_too_old_is_refused(engine, too_old, minimum, recent):
    with pytest.raises(HostError, match=rf"{engine.title()} [\d.]+ is too old: gpuenv needs {minimum} or later"):
        require_recent(engine, too_old)
    for version in recent:
        require_recent(engine, version)
