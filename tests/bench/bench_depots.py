"""Upload and download of a series through one node, against raw CURVE and the disk."""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from harness import Bench, Row, check, peak_memory

STEPS = 13
MESSAGE = 1 << 20
PULL, PUSH = 7, 8
SEND_LIMIT, LAST_ENDPOINT, CURVE_SERVER, PUBLIC_KEY, SECRET_KEY, SERVER_KEY = 23, 32, 47, 48, 49, 50


def curve_rate(size: int) -> float:
    """Bytes a second from one libzmq context to another, on loopback."""
    zmq = ctypes.CDLL("libzmq.so.5")
    zmq.zmq_ctx_new.restype = zmq.zmq_socket.restype = ctypes.c_void_p
    public, secret = ctypes.create_string_buffer(41), ctypes.create_string_buffer(41)
    zmq.zmq_curve_keypair(public, secret)

    def socket(kind: int, options: dict[int, bytes]) -> ctypes.c_void_p:
        made = ctypes.c_void_p(zmq.zmq_socket(ctypes.c_void_p(zmq.zmq_ctx_new()), kind))
        for option, value in options.items():
            check(zmq.zmq_setsockopt(made, option, value, len(value)) == 0, "libzmq has no CURVE")
        return made

    receiver = socket(PULL, {CURVE_SERVER: bytes(ctypes.c_int(1)), SECRET_KEY: secret.raw})
    keys = {SERVER_KEY: public.raw, PUBLIC_KEY: public.raw, SECRET_KEY: secret.raw}
    sender = socket(PUSH, {SEND_LIMIT: bytes(ctypes.c_int(16)), **keys})
    zmq.zmq_bind(receiver, b"tcp://127.0.0.1:*")
    address = ctypes.create_string_buffer(64)
    zmq.zmq_getsockopt(receiver, LAST_ENDPOINT, address, ctypes.byref(ctypes.c_size_t(64)))
    zmq.zmq_connect(sender, address)

    count, message = size // MESSAGE + 1, ctypes.create_string_buffer(MESSAGE)
    start = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [zmq.zmq_send_const(sender, message, MESSAGE, 0) for _ in range(count)])
        for _ in range(count):
            zmq.zmq_recv(receiver, ctypes.create_string_buffer(1), 1, 0)
    rate = count * MESSAGE / (time.perf_counter() - start)
    for end in (sender, receiver):
        zmq.zmq_close(end)
    return rate


def disk_rate(path: Path, size: int) -> float:
    """Bytes a second, written in order and made durable."""
    chunk = os.urandom(4 * MESSAGE)
    count = size // len(chunk) + 1
    start = time.perf_counter()
    with path.open("wb") as file:
        for _ in range(count):
            file.write(chunk)
        os.fsync(file.fileno())
    rate = count * len(chunk) / (time.perf_counter() - start)
    path.unlink()
    return rate


def write_series(source: Path, folder: Path) -> tuple[int, str]:
    """Steps that differ in every voxel. Returns the size and the digest of all their values."""
    values = np.fromfile(source / "volume.raw", "<f4")
    header = (source / "volume.nhdr").read_text()
    digest = hashlib.sha256()
    for step in range(STEPS):
        values *= np.float32(1.01)
        values.tofile(folder / f"step_{step}.raw")
        (folder / f"step_{step}.nhdr").write_text(header.replace("volume.raw", f"step_{step}.raw"))
        digest.update(values.data)
    os.sync()
    return STEPS * values.nbytes, digest.hexdigest()


@contextmanager
def one_node(bench: Bench, folder: Path) -> Iterator[Path]:
    command = [str(bench.codims), "node", "--dir", str(folder / "node")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as node:
        try:
            assert node.stdout is not None
            key, address = node.stdout.readline().decode().split()
            nodes = [{"name": "bench", "key": key, "address": address}]
            (folder / "grid.json").write_text(json.dumps({"codims_grid": 1, "nodes": nodes}))
            yield folder / "grid.json"
        finally:
            node.terminate()


def transfer(bench: Bench) -> Iterator[Row]:
    folder = bench.scratch / "depots"
    folder.mkdir()
    size, digest = write_series(bench.workload("volumes.py", "fog", ["--size", 48]), folder)
    limits = {"CURVE": curve_rate(size // 4), "the disk": disk_rate(folder / "probe", size // 4)}
    lower = min(limits, key=limits.__getitem__)
    exnode, copy = folder / "series.xnd", folder / "copy.raw"
    with one_node(bench, folder) as grid:
        series = folder / "step_*.nhdr"
        runs = {
            "upload": bench.run("upload", series, "--grid", grid, "--replicas", 1, "-o", exnode),
            "download": bench.run("download", exnode, "-o", copy),
        }
    with copy.open("rb") as file:
        check(hashlib.file_digest(file, "sha256").hexdigest() == digest, "the download differs")
    shutil.rmtree(folder)
    for name, run in runs.items():
        rate = size / run.seconds
        ours, against = f"{rate / 1e6:.0f} MB/s", f"{limits[lower] / 1e6:.0f} MB/s, {lower}"
        share = rate / limits[lower]
        yield Row(f"{name}, throughput", ours, against, share, "x", "same bytes", at_least=0.5)
        yield peak_memory(f"{name}, memory", run, f"{size / 1e9:.1f} GB", 300)


BENCHMARKS = {"transfer": transfer}
