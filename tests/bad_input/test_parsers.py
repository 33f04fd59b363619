"""What scripts/fuzz.py does at length, seeded and in brief, and each input that it has found."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuenv.audit.elf import read_elf
from gpuenv.errors import InputError
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.oci import parse_reference
from support.parsers import PARSERS, seeds

ODD = [b"\xff" * 8, bytes(8), b"9" * 30, b"[", b"@", b":", b";", b"\n", b"\\", b"_", "\u0130\u00b2\u0663".encode()]


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=60)
@given(data=st.data())
def test_no_change_to_a_sound_input_upsets_a_parser(name, data):
    content = bytearray(data.draw(st.sampled_from(seeds(name))))
    places = [index for index, byte in enumerate(content) if byte]
    for index in data.draw(st.lists(st.sampled_from(places), max_size=5)):
        patch = data.draw(st.binary(max_size=6) | st.sampled_from(ODD))
        content[index : index + data.draw(st.sampled_from([0, 1, len(patch)]))] = patch
    PARSERS[name](bytes(content))


def test_a_library_that_is_cut_anywhere_is_damaged():
    whole = seeds("elf")[0]
    assert all(read_elf(io.BytesIO(whole[:length])).damage for length in range(0, len(whole), 37))


def test_a_name_that_is_taken_can_be_read_again_in_full():
    longest = parse_reference("a" * 247)
    assert parse_reference(str(longest)) == longest
    with pytest.raises(InputError, match="at most 255"):
        parse_reference("a" * 248)


def test_a_name_that_no_package_can_have_is_refused():
    with pytest.raises(InputError, match="not a Python requirement"):
        parse_requirement("ct_", "here")
