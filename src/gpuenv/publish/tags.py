"""The tags that gpuenv gives an image. None names a GPU: a tag cannot be taken back when a later run fails."""

from gpuenv.certify import Certificate
from gpuenv.image_identity import ImageContent, stack_tag
from gpuenv.oci.referrers import TAG_PREFIX as REFERRERS_PREFIX

CANDIDATE_PREFIX = "candidate-"
RESERVED_PREFIXES = (CANDIDATE_PREFIX, REFERRERS_PREFIX)


def candidate_tag(content: ImageContent) -> str:
    """Return the tag that every push goes to first, so that any host can find the same content again."""
    return CANDIDATE_PREFIX + content.digest.removeprefix("sha256:")[:24]


def release_tag(certificate: Certificate) -> str:
    """Return a tag such as mxnet-1.9.1-cuda11.8-py3.8-0f3a9c1e. It ends in the content's hash, so it never moves."""
    stack, run = certificate.stack, certificate.frameworks[0]
    about = stack or run
    cuda, python = (".".join((version or "").split(".")[:2]) for version in (about.cuda, about.python))
    framework, release = stack.framework if stack else run.name, about.version.partition("+")[0]
    readable = stack_tag(framework, release, cuda, python and f"py{python}", filler="_")[:100]
    return f"{readable}-{certificate.content.digest.removeprefix('sha256:')[:8]}"
