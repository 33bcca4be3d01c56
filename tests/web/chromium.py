"""Headless Chromium, driven over WebDriver."""

import base64
import http.client
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from viewer import PATIENCE, eventually

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Chromium:
    def __init__(self, width=1366, height=768):
        self.folder = tempfile.TemporaryDirectory(prefix="codims-", ignore_cleanup_errors=True)
        self.downloads = Path(self.folder.name, "downloads")
        self.downloads.mkdir()
        log = Path(self.folder.name, "driver.log")
        with log.open("w") as out:
            self.driver = subprocess.Popen(
                ["chromedriver", "--port=0"],
                stdout=out,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "HOME": self.folder.name, "TMPDIR": self.folder.name},
            )
        started = "started successfully on port "
        eventually(lambda: log.read_text().partition(started)[2].count("."), "chromedriver")
        self.port = int(log.read_text().partition(started)[2].split(".")[0])
        options = {
            "binary": shutil.which("chromium"),
            # Chromium's sandbox cannot start as root.
            "args": FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []),
        }
        wishes = {
            "goog:chromeOptions": options,
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "acceptInsecureCerts": True,
            "timeouts": {"script": 1000 * PATIENCE},
        }
        self.session = "/session"
        self.session += "/" + self.send("", capabilities={"alwaysMatch": wishes})["sessionId"]
        self.devtools(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(self.downloads)
        )
        self.resize(width, height)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.send("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()
            self.folder.cleanup()

    def send(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * PATIENCE)
        try:
            connection.request(
                method, self.session + path, json.dumps(body) if method == "POST" else None
            )
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(f"{path}: {value['message']}")
        return value

    def devtools(self, command, **parameters):
        return self.send("/goog/cdp/execute", cmd=command, params=parameters)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **metrics)

    def run(self, script, *arguments):
        """The body of an async function, in which `one` and `all` take selectors."""
        helpers = (
            "const one = (s) => document.querySelector(s), "
            "all = (s) => [...document.querySelectorAll(s)];"
        )
        wrapped = f"{helpers} return (async () => {{ {script} }})();"
        return self.send("/execute/sync", script=wrapped, args=arguments)

    def wait(self, expression):
        return eventually(lambda: self.run(f"return {expression}"), expression)

    def find(self, selector):
        return self.wait(f"one({json.dumps(selector)})")

    def text(self, selector):
        return self.run("return one(arguments[0])?.textContent ?? ''", selector)

    def click(self, selector):
        self.send(f"/element/{self.find(selector)[ELEMENT]}/click")

    def choose(self, selector, text):
        """Clicks the option or button with this text, within an element."""
        choices = f"all({json.dumps(selector + ' :is(option, button)')})"
        found = self.wait(f"{choices}.find((e) => e.textContent.includes({json.dumps(text)}))")
        self.send(f"/element/{found[ELEMENT]}/click")

    def press(self, selector, keys):
        self.send(f"/element/{self.find(selector)[ELEMENT]}/value", text=keys)

    def type(self, selector, text):
        """Replaces the text of a field, and leaves the field."""
        control, release, tab = "\ue009", "\ue000", "\ue004"
        self.press(selector, f"{control}a{release}{text}{tab}")

    def centre(self, selector):
        self.find(selector)
        script = """const box = one(arguments[0]).getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2]"""
        return self.run(script, selector)

    def mouse(self, *actions):
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def drag(self, start, by, steps=5, button=0):
        def move(share):
            x, y = (round(own + share * shift) for own, shift in zip(start, by, strict=True))
            return {"type": "pointerMove", "x": x, "y": y, "duration": 0}

        self.mouse(
            move(0),
            {"type": "pointerDown", "button": button},
            *(move(step / steps) for step in range(1, steps + 1)),
            {"type": "pointerUp", "button": button},
        )

    def take_download(self, name):
        """Waits for the file, which gets its name only when it is whole."""
        path = self.downloads / name

        def is_whole():
            return (
                path.exists()
                and path.stat().st_size
                and not any(self.downloads.glob("*.crdownload"))
            )

        eventually(is_whole, f"the download of {name}")
        contents = path.read_bytes()
        path.unlink()
        return contents

    def settle(self):
        """Waits for the viewer's full picture. It hears of a new size only at the next frame."""
        self.run("await new Promise(requestAnimationFrame);" * 2)
        self.wait("one('#viewport').ariaBusy === 'false'")

    def save(self, item, name):
        self.settle()
        self.click("#save summary")
        self.click(f"#save-{item}")
        return self.take_download(name)

    def errors(self):
        """But for a page's farewell to a server that has stopped."""
        messages = [entry["message"] for entry in self.send("/se/log", type="browser")]
        return [message for message in messages if "api/close" not in message]

    def screenshot(self):
        return base64.b64decode(self.send("/screenshot", method="GET"))
