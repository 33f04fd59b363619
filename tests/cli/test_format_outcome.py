import pytest

from gpuenv.certify import Outcome
from gpuenv.cli.format_outcome import describe_outcome


@pytest.mark.parametrize(
    ("status", "engine", "offered"),
    [("rehearsed", "docker", True), ("failed", "docker", False), ("rehearsed", "apptainer", False)],
)
def test_only_an_engines_sound_image_is_offered_for_use(status, engine, offered):
    outcome = Outcome(image="own:1", image_id="", size=1, status=status, certified_for=(), stack=None, workloads=())
    assert ("gpuenv run --image own:1 -- " in describe_outcome(outcome, engine)) == offered
