"""The headings of the troubleshooting page are real messages, and it names the causes that `diagnose` does."""

import re

import pytest

from gpuenv.resolver import diagnose
from support.manual import ROOT

THEIRS, _, OURS = (ROOT / "docs/guides/troubleshooting.md").read_text().partition("## From gpuenv")
ENTRY = re.compile(r"^### (.+)\n\n((?:.+\n)+)", re.MULTILINE)
# The examples in the headings, where the source has a placeholder. The last is the system's own message.
NOT_IN_THE_SOURCE = re.compile(r"^(No TensorFlow|gpuenv\.lock|opencv-python|my-image) |No space left on device")


@pytest.mark.parametrize(("message", "text"), ENTRY.findall(THEIRS), ids=lambda text: text[:30])
def test_an_entry_names_the_cause_that_diagnose_ranks_first(message, text):
    assert f"(`{diagnose(message).findings[0].cause}`)" in text


def test_gpuenvs_own_messages_are_in_its_source():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    messages = [NOT_IN_THE_SOURCE.sub("", heading) for heading, _ in ENTRY.findall(OURS)]
    assert len(messages) > 5
    assert [message for message in messages if message not in source] == []
