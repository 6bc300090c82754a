"""A script that installs Julia: `download.py official|conda SERVER PREFIX`.

It has a process of its own so that a stalled download can be ended, and so that its libraries'
memory and printing stay out of xbench's.
"""

import asyncio
import json
import os
import socket
import sys
import urllib.request
from pathlib import Path

SERIES = "1.12"
OFFICIAL = "https://julialang-s3.julialang.org"
STALL_S = 30


def from_official(server: str, prefix: Path) -> None:
    import truststore
    from juliapkg import install_julia
    from juliapkg.compat import Compat

    truststore.inject_into_ssl()  # python.org's Python for macOS has no certificates of its own
    socket.setdefaulttimeout(STALL_S)
    with urllib.request.urlopen(f"{server}/bin/versions.json") as listing:
        # juliapkg has no setting for a mirror, so it is handed the list.
        install_julia._all_julia_versions = json.loads(
            listing.read().decode().replace(OFFICIAL, server)
        )
    _, release = install_julia.best_julia_version(Compat.parse(f"~{SERIES}"))
    install_julia.install_julia(release, str(prefix))


async def from_conda(channel: str, prefix: Path, name: str, version: str) -> None:
    import rattler
    from rattler.exceptions import SolverError

    downloads = prefix.parent / "downloads"
    try:
        records = await rattler.solve(
            [channel],
            [f"{name} {version}.*"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    except SolverError as error:
        if f"No candidates were found for {name} " not in str(error):
            raise
        raise LookupError(f"it has no {name} {version} for {rattler.Platform.current()}") from error
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB", flush=True)
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def main(source: str, server: str, prefix: str) -> int:
    try:
        if source == "official":
            from_official(server, Path(prefix))
        else:
            asyncio.run(from_conda(server, Path(prefix), "julia", SERIES))
    except Exception as error:
        print("ERROR:", *str(error).split(), flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # py-rattler's threads can crash an interpreter that shuts down in the usual way.
    os._exit(main(*sys.argv[1:]))
