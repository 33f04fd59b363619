"""Released functions of `gpuenv.files` whose results differ from today's."""

import json


def sniff_encoding(start: bytes) -> str:
    """Return the encoding of a text that begins with these bytes. It knows UTF-16 with no byte order mark too."""
    encoding = json.detect_encoding(start)
    return "utf-8-sig" if encoding == "utf-8" else encoding
