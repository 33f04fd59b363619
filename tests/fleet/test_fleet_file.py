import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from gpuenv.errors import InputError
from gpuenv.fleet import read_fleet
from gpuenv.fleet.model import json_schema

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/fleet/fleet.yaml"
PLAIN = "frameworks: [jax]\ngpus: [t4]\n"


def test_the_schema_is_current_and_takes_the_example_but_no_misspelt_key():
    schema = json.loads((ROOT / "schemas/fleet.schema.json").read_text())
    assert schema == json_schema(), "Run `make docs`."
    jsonschema.validate(yaml.safe_load(EXAMPLE.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"frameworks": ["jax"], "gpus": [{"gpu": "t4", "runer": "a"}]}, schema)


def test_values_are_read_as_they_were_typed(fleet_file):
    fleet = read_fleet(
        fleet_file(
            "Frameworks:\n- {framework: jax, python: 3.10, allow-ptx: Yes, cuda: ~}\n"
            "gpus:\n- {gpu: 4090, driver: R535, runner: 'self-hosted, 4090'}\n- t4\n- t4\nexclude:\n"
        )
    )
    assert [(framework.python, framework.allow_ptx, framework.cuda) for framework in fleet.frameworks] == [
        ("3.10", True, None)
    ]
    assert [(gpu.gpu, gpu.driver, gpu.runner) for gpu in fleet.gpus] == [
        ("4090", "535", ("self-hosted", "4090")),
        ("t4", None, ()),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_fleet(tmp_path, encoding):
    (tmp_path / "fleet.yaml").write_text(EXAMPLE.read_text(), encoding, newline="\r\n")
    assert read_fleet(tmp_path / "fleet.yaml") == read_fleet(EXAMPLE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        (f"```yaml\n{PLAIN}```", "line 1: .* Remove the ``` lines"),
        ("frameworks: [jax]", "lists no gpus"),
        ("format: 2\nnew: key", "line 1: format 2 is newer"),
        (f"format: one\n{PLAIN}", "line 1: 'one' is not a format"),
        (f"{PLAIN}exclusions: []", "line 3: there is no key `exclusions`. The nearest is `exclude`"),
        (f"{PLAIN}exclude: [{{reason: why}}]", "line 3: this item has no `framework` or `gpu`"),
        (f"{PLAIN}exclude: [{{framework: jaxx}}]", "line 3: No framework is known as 'jaxx'"),
        (f"{PLAIN}exclude:\n- framework: jax\n  gpu:", "line 5: `gpu` has no value"),
        (f"{PLAIN}gpus: [a100]", "line 3: `gpus` is already on line 2"),
        ("frameworks: [jax]\ngpus:\n- gpu: t4\n- driver: 535", "line 4: this item has no `gpu`"),
        ("frameworks: [jax]\ngpus:\n- gpu: t4\n  runs-on: a", "line 4: .* The nearest is `runner`"),
        ("frameworks: [jax]\ngpus:\n- gpu: t4\n  driver: 12.2", "line 4: '12.2' is not an NVIDIA driver"),
        ("frameworks: [jax]\ngpus: [{gpu: t4, driver: [470, 535]}]", "line 2: .* the whole item for each driver"),
        ("frameworks: [jax]\ngpus: t4, a100", "line 2: 't4, a100' names several GPUs"),
        ("frameworks: [jax]\ngpus:\n- t4\n  - a100", "line 4: this item is indented too far, and so continues line 3"),
        ("frameworks:\n- pytorch==2.5\n  - jax\ngpus: [t4]", "line 3: this item is indented too far"),
        ("frameworks: [jax]\ngpus:\n- gpu: t4\n  runner:\n  - a\n\n    - b", "line 7: this item is indented too far"),
        ("frameworks: [jax]\ngpus:\n  t4\n  a100", "line 3: 't4 a100' names the Tesla T4, but 'a100'"),
        ("frameworks: pytorch==2.5 jax\ngpus: [t4]", "line 1: .* names both PyTorch and JAX"),
        ("frameworks:\n- framework: jax\n  python: 3.10, 3.12\ngpus: [t4]", "line 3: python: '3.10, 3.12' is not"),
        ("frameworks: [jax]\ngpus: [{gpu: t4, driver: 470 535}]", "line 2: '470 535' is not an NVIDIA driver"),
        ("frameworks: [jax]\ngpus: [auto]", "line 2: .* none is `auto`"),
        ("frameworks: [{framework: jax, python: x}]\ngpus: [t4]", "line 1: python: 'x' is not such a version"),
        (f"frameworks: [{'jax,' * 200}]\ngpus: [{'t4,' * 200}]", "40,000 pairs, and the limit is 20,000"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_line(fleet_file, text, words):
    with pytest.raises(InputError) as raised:
        read_fleet(fleet_file(text))
    assert re.search(words, f"{raised.value.message} {raised.value.hint}")
