"""Loopback servers and small packages for the tests of set-up."""

import hashlib
import io
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
TOY_UUID = "6c1b0a52-3f0e-4d0b-9a57-0c6d1c1f7a01"
SETPRIV = shutil.which("setpriv")
PIP = [sys.executable, "-m", "pip"]
LOCAL = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
BYTES = "application/octet-stream"


class Server(ThreadingHTTPServer):
    """Serves `files`, and 404 for the rest. While `gate` is clear, archives stall."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked = {}, []
        self.gate = threading.Event()
        self.gate.set()

    def handle_error(self, request, client_address):
        pass  # the tests kill their clients


class Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        parsed = super().parse_request()
        self.path = re.sub(r"^http://[^/]+", "", self.path)  # so that it is a proxy too
        return parsed

    def do_HEAD(self):
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "text/html" if self.path[-1] == "/" else BYTES)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.endswith((".tar.gz", ".whl")):
            self.server.gate.wait(60)
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.gate.set()
            server.shutdown()


@contextmanager
def dead_server(listening):
    """The address of a port that refuses connections, or accepts them and never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def archive(files, compression="gz", mode=0o755):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text.encode()), mode
            tar.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def forwarder(julia):
    """A script that runs the machine's real Julia, so that an archive of it is tiny."""
    return f'#!/bin/sh\nexec {shlex.quote(str(julia))} "$@"\n'


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def offer_download(server, julia, padding=""):
    from juliapkg.install_julia import get_arch, get_libc, get_os

    data = archive({"julia-1.12.5/bin/julia": forwarder(julia), "julia-1.12.5/pad": padding})
    file = {
        "version": "1.12.5",
        "url": "https://julialang-s3.julialang.org/bin/julia.tar.gz",  # as mirrors list it
        "os": get_os(),
        "arch": get_arch(),
        "triplet": f"{get_arch()}-{get_os()}-{get_libc()}",
        "size": len(data),
        "sha256": hashlib.sha256(data).hexdigest(),
    }
    listing = {"1.12.5": {"stable": True, "files": [file]}}
    server.files |= {"/bin/versions.json": json.dumps(listing).encode(), "/bin/julia.tar.gz": data}


def offer_conda(server, julia):
    index = {"name": "julia", "version": "1.12.5", "build": "0", "build_number": 0, "depends": []}
    index["subdir"] = "noarch"
    paths = {"paths": [{"_path": "bin/julia", "path_type": "hardlink"}], "paths_version": 1}
    files = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths)}
    data = archive({**files, "bin/julia": forwarder(julia)}, "bz2")
    record = {**index, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    listing = {"info": {"subdir": "noarch"}, "packages": {"julia-1.12.5-0.tar.bz2": record}}
    server.files["/channel/noarch/repodata.json"] = json.dumps(listing).encode()
    server.files["/channel/noarch/julia-1.12.5-0.tar.bz2"] = data


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def offer_package(server, depot):
    """Registers the package Toy in `depot`, which keeps Pkg from fetching the General registry."""
    identity = f'name = "Toy"\nuuid = "{TOY_UUID}"\n'
    project, source = f'{identity}version = "1.2.3"\n', "module Toy\nend\n"
    inner = _git_hash(b"tree", b"100644 Toy.jl\0" + _git_hash(b"blob", source.encode()))
    entries = b"100644 Project.toml\0" + _git_hash(b"blob", project.encode())
    tree = _git_hash(b"tree", entries + b"40000 src\0" + inner).hex()
    registry = {
        "Registry.toml": f'name = "Toys"\nuuid = "{TOY_UUID[:-1]}2"\n[packages]\n'
        f'{TOY_UUID} = {{ name = "Toy", path = "Toy" }}\n',
        "Toy/Package.toml": f'{identity}repo = "{server.url}/Toy.git"\n',
        "Toy/Versions.toml": f'["1.2.3"]\ngit-tree-sha1 = "{tree}"\n',
    }
    write_files(depot / "registries" / "Toys", registry)
    server.files["/registries"] = f"/registry/{TOY_UUID[:-1]}2/{tree}\n".encode()
    contents = archive({"Project.toml": project, "src/Toy.jl": source}, mode=0o644)
    server.files[f"/package/{TOY_UUID}/{tree}"] = contents


def _git_hash(kind, body):
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(body), body)).digest()


def snapshot(folder):
    return {p: p.stat().st_mtime_ns for p in folder.rglob("*") if "__pycache__" not in p.parts}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def kill_and_check_children(process):
    """Kills the process outright, and waits for all that it had started to end by itself."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    wait_until(lambda: not any(map(_alive, children)), 20)
    return children


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def bound_by_permissions():
    """A prefix for commands under which a read-only folder is read-only for root too."""
    return [SETPRIV, "--bounding-set=-dac_override", "--"] if os.geteuid() == 0 else []


def install(package, environment, julia, cache):
    """Installs xbench in a virtual environment, and gives the variables to use it with."""
    target = ["--python", environment / "bin" / "python", "install", "--force-reinstall"]
    dropped = ("PYTHONPATH", "XBENCH_JULIA_PROJECT")
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    subprocess.run([*PIP, *target, *LOCAL, package], env=env, check=True)
    depots = os.environ.get("JULIA_DEPOT_PATH") or os.path.expanduser("~/.julia:")  # noqa: PTH111
    return env | {
        "XBENCH_JULIA": str(julia),
        "XBENCH_CACHE": str(cache),
        "JULIA_DEPOT_PATH": f"{environment.parent / 'depot'}:{depots}",
    }
