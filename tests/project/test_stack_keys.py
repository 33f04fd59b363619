from pathlib import Path

import pytest

from gpuenv.errors import InputError
from gpuenv.project import find_project


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gpus:\n- t4\n  - a100", "line 4: this item is indented too far"),
        ("files:\n- a.py\n  - b.py", "line 4: this item is indented too far"),
        ("gpus:\n- auto\n- t4 v100", "line 4: 't4 v100' names the Tesla T4, but 'v100'"),
        ("gpus: t4, v1000", "line 2: No GPU is known as 'v1000'"),
        ("python: 3.10, 3.12", "line 2: python: '3.10, 3.12' is not such a version"),
        ("cuda: 11.8 12.1", "line 2: cuda: '11.8 12.1' is not such a version"),
        ("driver: 535 550", "line 2: '535 550' is not an NVIDIA driver"),
        ("framework: pytorch==2.5 jax", "line 2: .* names both PyTorch and JAX"),
    ],
)
def test_a_value_that_cannot_be_read_whole_is_refused_with_its_line(tmp_path, text, words):
    (tmp_path / "gpuenv.yaml").write_text(f"format: 1\n{text}\n")
    with pytest.raises(InputError, match=words):
        find_project(tmp_path)


def test_a_sites_gpu_that_the_lock_names_is_read_without_that_sites_matrices(tmp_path):
    (tmp_path / "gpuenv.yaml").write_text("gpus: [lab x1]\n")
    sample = (Path(__file__).parents[1] / "formats/lock-2.yaml").read_text()
    (tmp_path / "gpuenv.lock").write_text(sample)
    with pytest.raises(InputError, match="No GPU is known"):
        find_project(tmp_path)
    (tmp_path / "gpuenv.lock").write_text(sample.replace("GeForce RTX 2080 Ti", "Lab X1"))
    assert find_project(tmp_path).settings.gpus == ("lab x1",)
