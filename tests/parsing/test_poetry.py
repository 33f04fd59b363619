"""Poetry's dependency syntax as PEP 508."""

import pytest

from gpuenv.parsing.poetry import poetry_bounds, poetry_requirements


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("^1.2", ">=1.2,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0", ">=0.0,<0.1"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("~=1.2", "~=1.2"),
        ("1.*", "==1.*"),
        ("2.0.1+cu118", "==2.0.1+cu118"),
        (">= 1 <2", ">=1,<2"),
        ("^1 || ^3", ">=1,<4"),
        ("~2.7 || >=3.6", ">=2.7"),
        ("*", ""),
    ],
)
def test_bounds(text, bounds):
    assert poetry_bounds(text) == bounds


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"version": "1", "extras": ["x"], "platform": "linux"}, ['a[x]==1; sys_platform == "linux"']),
        ({"git": "git@example.com:a/b.git", "tag": "v1"}, ["a @ git+ssh://git@example.com/a/b.git@v1"]),
        ({"path": "../a", "develop": True}, ["a @ file:../a"]),
        (
            [{"version": "1", "python": "<3.8"}, {"version": "2", "python": ">=3.8.1"}],
            ['a==1; python_version < "3.8"', 'a==2; python_full_version >= "3.8.1"'],
        ),
    ],
)
def test_tables(value, expected):
    assert poetry_requirements("a", value) == expected


@pytest.mark.parametrize("value", ["newest", 1, {"extras": 1}, {"git": 1}, {"markers": "?"}])
def test_a_bad_dependency_is_named(value):
    with pytest.raises(ValueError, match="the dependency a cannot be read"):
        poetry_requirements("a", value)
