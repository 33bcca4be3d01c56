"""Real nodes that a test can harm, each with a network and a small disk of its own."""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
INSIDE = "CODIMS_CHAOS_NAMESPACES"
os.environ["PATH"] += ":/usr/sbin:/sbin"


class Failure(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Failure(message)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def tool(*words):
    subprocess.run([str(word) for word in words], check=True, capture_output=True)


def enter_namespaces():
    """Runs this program again where its links, disks and processes touch nothing else."""
    if INSIDE in os.environ:
        tool("ip", "link", "set", "lo", "up")
        return True
    unshare = ["unshare", "--map-root-user", "--net", "--mount"]
    trial = (
        "ip link add name hub type bridge && ip link add name near type veth peer name far && "
        "tc qdisc add dev near root tbf rate 1mbit burst 9k latency 1s && mount -t tmpfs disk /mnt"
    )
    if subprocess.run([*unshare, "sh", "-c", trial], capture_output=True).returncode != 0:
        print("skipped: faults of links and disks, as this system does not let us make them")
        return False
    os.environ[INSIDE] = "1"
    os.execvp(unshare[0], [*unshare, sys.executable, "-B", *sys.argv])


def adopt_orphans():
    """What a dead node or client leaves running then shows among this process's children."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children(pid):
    found = []
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        with contextlib.suppress(OSError):
            found += map(int, (thread / "children").read_text().split())
    return found


class Node:
    def __init__(self, lab, number):
        self.lab = lab
        self.name = f"n{number}"
        self.disk = lab.folder / self.name
        self.depot = self.disk / "depot"
        self.host = "127.0.0.1"
        self.holder = None
        self.process = None
        self.disk.mkdir()
        if lab.subnet is None:
            return
        tool("mount", "-t", "tmpfs", "-o", "size=12m", "disk", self.disk)
        self.host = f"10.0.{lab.subnet}.{number + 2}"
        self.link = f"link{lab.subnet}{self.name}"
        self.holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.holder.stdout.readline()
        pair = f"link add name {self.link} type veth peer name eth netns {self.holder.pid}"
        tool("ip", *pair.split())
        tool("ip", "link", "set", self.link, "master", lab.hub, "up")
        own = f"ip address add {self.host}/24 dev eth; ip link set eth up; ip link set lo up"
        tool(*self.inside(), "sh", "-ec", own)

    def inside(self):
        return ["nsenter", "--net", "--target", str(self.holder.pid)] if self.holder else []

    def start(self):
        # With no network of its own, it takes the port that its folder last had.
        listen = f"{self.host}:7410" if self.holder else self.host
        options = ["--dir", self.depot, "--threads", "1", "--listen", listen]
        self.process = subprocess.Popen(
            [*self.inside(), self.lab.codims, "node", *options],
            env=self.lab.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        with self.process.stdout as lines:
            words = lines.readline().split()
        require(len(words) == 2, f"{self.name} did not start")
        self.key, self.address = words

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)


class Lab:
    """A grid, and its one member's folders. Without a subnet, the nodes share the loopback."""

    def __init__(self, codims, folder, count, subnet=None):
        self.codims, self.folder, self.subnet = codims, folder, subnet
        self.work, self.home, self.temporary = (folder / name for name in ("work", "home", "tmp"))
        self.environment = {
            **os.environ,
            "CODIMS_HOME": str(self.home),
            "TMPDIR": str(self.temporary),
        }
        self.grid = folder / "grid.json"
        folder.mkdir()
        if subnet is not None:
            self.hub = f"hub{subnet}"
            # Left to itself, a bridge changes its address whenever a link comes or goes.
            tool("ip", "link", "add", self.hub, "address", "02:00:00:00:00:01", "type", "bridge")
            tool("ip", "address", "add", f"10.0.{subnet}.1/24", "dev", self.hub)
            tool("ip", "link", "set", self.hub, "up")
        self.nodes = [Node(self, number) for number in range(count)]

    def start_anew(self):
        for folder in (self.work, self.home, self.temporary, *(n.depot for n in self.nodes)):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
        for node in self.nodes:
            node.start()
        self.write_grid()

    def write_grid(self):
        nodes = [{"name": n.name, "key": n.key, "address": n.address} for n in self.nodes]
        self.grid.write_text(json.dumps({"codims_grid": 1, "nodes": nodes}))

    def launch(self, *arguments):
        return subprocess.Popen(
            [self.codims, *map(str, arguments)],
            cwd=self.work,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def ok(self, *arguments):
        status, out, err = finish(self.launch(*arguments))
        require(status == 0, f"{arguments[0]} ended with status {status}: {err}")
        return out

    def kill_nodes(self):
        for node in self.nodes:
            if node.process:
                node.end()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_nodes()
        for node in self.nodes:
            if node.holder:
                node.holder.communicate()
                tool("umount", "--lazy", node.disk)


def finish(process, seconds=180):
    try:
        out, err = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        raise Failure(f"{process.args[1]} hung: {process.communicate()[1]}") from None
    return process.returncode, out, err
