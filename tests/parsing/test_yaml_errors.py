import pytest

from gpuenv.download.installer_config import conda_forge_mirror
from gpuenv.errors import InputError
from gpuenv.parsing.documents import GENERATED, HANDWRITTEN, MATRIX, OTHER_TOOL, compose_yaml, parse_yaml


@pytest.mark.parametrize("load", [parse_yaml, compose_yaml])
@pytest.mark.parametrize("kind", [GENERATED, HANDWRITTEN, MATRIX, OTHER_TOOL])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: b\nc: d: e", "^file, line 2: not valid YAML"),
        ("a: \x01", "^file is not valid YAML: unacceptable character"),
        ("[" * 30, "^file is nested more than 20 deep"),
    ],
)
def test_every_kind_of_file_has_the_same_errors(load, kind, text, expected):
    with pytest.raises(InputError, match=expected):
        load(text, "file", "Fix it.", kind)


@pytest.mark.parametrize("text", ["token: !s3cret", "token: *s3cret", "token: a: s3cret", "- s3cret", "s3cret"])
def test_a_broken_condarc_is_named_but_not_quoted(tmp_path, monkeypatch, text):
    (tmp_path / "condarc").write_text(text)
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    with pytest.raises(InputError) as raised:
        conda_forge_mirror()
    assert str(tmp_path / "condarc") in raised.value.message
    assert "s3cret" not in raised.value.message + raised.value.hint
