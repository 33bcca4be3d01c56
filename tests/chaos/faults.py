"""Each fault is a context: it begins on entry, and what can be undone is undone on exit."""

import contextlib
import os
import signal

from lab import children, tool


def signal_workers(handles, number):
    for handle in handles:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, number)


@contextlib.contextmanager
def workers_of(node):
    """As descriptors, which cannot come to mean another process once a worker has gone."""
    handles = []
    for pid in children(node.process.pid):
        with contextlib.suppress(ProcessLookupError):
            handles.append(os.pidfd_open(pid))
    try:
        yield handles
    finally:
        for handle in handles:
            os.close(handle)


@contextlib.contextmanager
def node_killed(node, _):
    node.end()
    yield
    node.start()


@contextlib.contextmanager
def node_shut_down(node, _):
    node.end(signal.SIGTERM)
    yield
    node.start()


@contextlib.contextmanager
def node_frozen(node, _):
    node.process.send_signal(signal.SIGSTOP)
    yield
    node.process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def workers_killed(node, _):
    with workers_of(node) as workers:
        signal_workers(workers, signal.SIGKILL)
    yield


@contextlib.contextmanager
def workers_frozen(node, _):
    with workers_of(node) as workers:
        signal_workers(workers, signal.SIGSTOP)
        yield
        signal_workers(workers, signal.SIGCONT)


@contextlib.contextmanager
def blocks_corrupted(node, chance):
    for kind in ("sets", "cache"):
        for block in sorted(node.depot.glob(f"{kind}/*/*")):
            harm = chance.choice(("flip", "cut", "remove", "none"))
            with contextlib.suppress(FileNotFoundError), block.open("r+b") as file:
                if harm == "flip":
                    first = file.read(1)
                    file.seek(0)
                    file.write(bytes(byte ^ 1 for byte in first))
                elif harm == "cut":
                    file.truncate(block.stat().st_size // 2)
                elif harm == "remove":
                    block.unlink()
    yield


@contextlib.contextmanager
def disk_full(node, _):
    ballast = node.disk / "ballast"
    with ballast.open("wb", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(1 << 20))
    yield
    ballast.unlink()


@contextlib.contextmanager
def link_cut(node, _):
    tool("ip", "link", "set", node.link, "nomaster")
    yield
    tool("ip", "link", "set", node.link, "master", node.lab.hub)


@contextlib.contextmanager
def link_delayed(node, chance):
    """Packets queue for a narrow link, for up to two seconds."""
    narrow = f"root tbf rate {chance.choice((1, 4))}mbit burst 9k latency 2s".split()
    tool("tc", "qdisc", "add", "dev", node.link, *narrow)
    tool(*node.inside(), "tc", "qdisc", "add", "dev", "eth", *narrow)
    yield
    tool("tc", "qdisc", "delete", "dev", node.link, "root")
    tool(*node.inside(), "tc", "qdisc", "delete", "dev", "eth", "root")


OF_PROCESSES = [
    node_killed,
    node_shut_down,
    node_frozen,
    workers_killed,
    workers_frozen,
    blocks_corrupted,
]
OF_LINKS_AND_DISKS = [disk_full, link_cut, link_delayed]
