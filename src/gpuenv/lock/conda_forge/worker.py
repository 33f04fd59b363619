"""The script in which `solve.py` runs rattler. It imports nothing of gpuenv, so that it starts quickly.

In gpuenv's own process a solve could not be interrupted, and rattler's threads can abort an interpreter that ends soon
after one.
"""

import asyncio
import base64
import json
import os
import signal
import sys
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit


def solve(channel: str, specs: list[str], glibc: str, cache: str, as_of: str | None = None) -> dict[str, Any]:
    """Return the `records` in the order of installation, or else the name of an `error` and its `message`."""
    import rattler
    from rattler.exceptions import GatewayError, InvalidChannelError, InvalidMatchSpecError, SolverError

    # Given, so that the result does not depend on this host. There is no __cuda: the driver is not a package.
    virtual_packages = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in {"__glibc": glibc, "__linux": "4.18", "__unix": "0"}.items()
    ]
    channel, client = _split_credentials(channel)
    gateway = rattler.Gateway(cache_dir=Path(cache), client=client)
    solving = rattler.solve(
        [channel],
        specs,
        gateway,
        platforms=["linux-64", "noarch"],
        virtual_packages=virtual_packages,
        exclude_newer=datetime.fromisoformat(f"{as_of}T23:59:59Z") if as_of else None,
        timestamp_policy="allow-missing",  # The oldest builds have no time.
    )
    try:
        records = asyncio.run(solving)
    except (GatewayError, InvalidChannelError, InvalidMatchSpecError, SolverError) as error:
        return {"error": type(error).__name__, "message": str(error)}
    # The sort keeps ties in the order given, and the solver's order varies.
    sorted_records = sorted(records, key=lambda record: record.name.normalized)
    by_name = {record.name.normalized: record for record in sorted_records}
    ordered = (
        by_name[record.name.normalized] for record in rattler.PackageRecord.sort_topologically([*sorted_records])
    )
    return {
        "records": [
            {
                "name": record.name.normalized,
                "version": str(record.version),
                "file": f"{record.subdir}/{record.file_name}",
                "sha256": (record.sha256 or b"").hex(),
                "size": record.size,
            }
            for record in ordered
        ]
    }


def _split_credentials(channel: str) -> tuple[str, Any]:
    """Return the URL without its credentials, and a client that sends them in a header. rattler caches URLs."""
    from rattler.networking import AddHeadersMiddleware, Client, RetryMiddleware

    parts = urlsplit(channel)
    credentials, _, server = parts.netloc.rpartition("@")
    if not credentials:
        return channel, Client.default_client()  # Unlike the gateway's own, it looks in netrc.
    secret = base64.b64encode(unquote_to_bytes(credentials if ":" in credentials else f"{credentials}:")).decode()

    def headers(host: str, path: str) -> dict[str, str] | None:
        return {"Authorization": f"Basic {secret}"} if host.strip("[]") == parts.hostname else None

    return parts._replace(netloc=server).geturl(), Client([RetryMiddleware(), AddHeadersMiddleware(headers)])


if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as in a script's background job
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    request_file, result_file = map(Path, sys.argv[1:])
    result_file.write_text(json.dumps(solve(**json.loads(request_file.read_bytes()))))
    os._exit(0)
