"""A running `codims view`, and calls to it."""

import http.client
import itertools
import json
import os
import subprocess
import time
from urllib.parse import urlsplit

PATIENCE = 180  # seconds; only a fault makes anything wait this long


def eventually(condition, what):
    """Asks until the answer is true, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.05)
    return answer


def environment_with(home):
    return {**os.environ, "CODIMS_HOME": str(home)}


class Viewer:
    def __init__(self, program, arguments, home, folder=None):
        self.process = subprocess.Popen(
            [program, "view", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=folder,
            env=environment_with(home),
        )
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            raise RuntimeError(self.process.communicate()[1])
        self.token = urlsplit(self.address).query.removeprefix("token=")
        listening = next(line for line in self.process.stderr if line.startswith("Listening"))
        self.port = int(listening.split(":")[1].split(";")[0])
        self.numbers = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.process.communicate(timeout=PATIENCE)
        return self.process.returncode

    def request(self, method, path, body=None, headers=()):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def call(self, name, **request):
        """JSON, or the bytes of any other answer."""
        body = json.dumps({"lane": "test", "number": next(self.numbers), **request})
        response = self.request("POST", f"/{self.token}/api/{name}", body)
        is_json = response.headers["Content-Type"] == "application/json"
        return json.loads(response.body) if is_json else response.body
