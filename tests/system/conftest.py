import sys

from support.commands import host  # noqa: F401
from support.files_server import server  # noqa: F401

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]
