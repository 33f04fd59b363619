"""An engine behind ssh://, served on a private local socket.

The SDK's own SSH transport cannot end a container's output stream, and ignores the user's ssh settings.
"""

import shlex
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from gpuenv.system.tempfiles import temporary_folder


@contextmanager
def ssh_tunnel(address: str) -> Iterator[str]:
    """Yield a unix:// URL for an ssh:// one. Each connection becomes an ssh session, as with Docker's own client."""
    sessions: list[subprocess.Popen[bytes]] = []
    with temporary_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "engine.sock"))
        listener.listen()
        threading.Thread(target=_serve, args=(listener, _ssh_command(address), sessions), daemon=True).start()
        try:
            yield f"unix://{listener.getsockname()}"
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            for session in sessions:
                session.terminate()
                session.wait()


def _ssh_command(url: str) -> list[str]:
    parts = urlsplit(url)
    user_and_port = [
        *(["-l", parts.username] if parts.username else []),
        *(["-p", str(parts.port)] if parts.port else []),
    ]
    remote = ["docker", *([f"--host=unix://{parts.path}"] if parts.path.strip("/") else []), "system", "dial-stdio"]
    return ["ssh", "-T", "-oBatchMode=yes", *user_and_port, "--", parts.hostname or "", shlex.join(remote)]


def _serve(listener: socket.socket, command: list[str], sessions: list["subprocess.Popen[bytes]"]) -> None:
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            with connection:
                # In a session of its own, so that Ctrl-C does not end it before the containers are removed.
                descriptor = connection.fileno()
                sessions.append(subprocess.Popen(command, stdin=descriptor, stdout=descriptor, start_new_session=True))
