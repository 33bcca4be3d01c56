"""The page in headless Chromium, used as a person would use it."""

import base64
import csv
import json
import math
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import chromium
from samples import CODIMS, codims, run_tests, write_blobs, write_rotation
from viewer import Viewer, eventually

# The largest difference between a PNG and what the page shows, and how many pixels are not black.
COMPARE = """
const bytes = Uint8Array.from(atob(arguments[0]), (letter) => letter.charCodeAt(0));
const [file, page] = [await createImageBitmap(new Blob([bytes])), one('#picture')].map((image) => {
  const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, image.width, image.height).data;
});
if (file.length !== page.length) return [255, 0];
return [file.reduce((most, value, i) => Math.max(most, Math.abs(value - page[i])), 0),
        page.filter((value, i) => i % 4 === 0 && value > 0).length];
"""

MAILED = """<visSpec version="1"><viewing_parameters>
<lighting><light direction="1 0 1"/></lighting>
<viewport_transform><camera position="90 16 16" look_at="16 16 16" up="0 0 1"/></viewport_transform>
</viewing_parameters><raycasting>
<interval_range from="0.2" to="0.7" opacity="0.1"/>
<interval_range from="0.5" to="0.9" opacity="0.5"/>
</raycasting></visSpec>"""


def numbers(element, name):
    return [float(word) for word in element.get(name).split()]


@unittest.skipUnless(chromium.is_installed(), "chromium and chromedriver are not on PATH")
class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(chromium.Chromium(1100, 700))

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder, self.home = self.root / "served", self.root / "home"
        self.folder.mkdir()

    def serve(self, *arguments):
        viewer = self.enterContext(Viewer(CODIMS, arguments, self.home, self.folder))
        self.addCleanup(self.leave)
        return viewer

    def visit(self, *arguments):
        self.browser.send("/url", url=self.serve(*arguments).address)

    def leave(self):
        errors = self.browser.errors()
        self.browser.send("/url", url="about:blank")
        self.assertEqual(errors, [])

    def run_codims(self, *arguments):
        return codims(*arguments, home=self.home, folder=self.folder)

    def open_file(self, name):
        self.browser.click("#open:enabled")
        self.browser.choose("#files .entries", name)

    def wait_for_volume(self):
        self.browser.find("#transfer")
        self.browser.settle()

    def save(self, item, name):
        path = self.root / name
        path.write_bytes(self.browser.save(item, name))
        return path

    def saved_spec(self, stem="blobs"):
        return ElementTree.parse(self.save("spec", f"{stem}.xml"))

    def difference_from(self, *command):
        """Between the page's picture and that of a command."""
        picture = self.root / "command.png"
        self.run_codims(*command, "-o", picture)
        self.browser.settle()
        difference, lit = self.browser.run(COMPARE, base64.b64encode(picture.read_bytes()).decode())
        self.assertGreater(lit, 1000)
        return difference

    def query(self, sql):
        """The rows of the table that it gives."""
        browser = self.browser
        if browser.run("return one('#console').hidden"):
            browser.choose("#drawer-tabs", "Query")
        browser.type("#query-text", sql)
        browser.click("#run")
        browser.wait("one('#query-status').textContent !== 'Running…'")
        return browser.run(
            "return all('#result tbody tr').map((r) => [...r.cells].map((c) => c.textContent))"
        )

    def drag_camera(self, data):
        before = self.saved_spec().find(".//camera")
        first = shutil.copy(self.root / "blobs.xml", self.root / "first.xml")
        self.browser.drag(self.browser.centre("#overlay"), (120, 40))
        after = self.saved_spec().find(".//camera")
        centre = numbers(before, "look_at")
        self.assertEqual(numbers(after, "look_at"), centre)
        radii = [math.dist(numbers(camera, "position"), centre) for camera in (before, after)]
        self.assertAlmostEqual(*radii)
        self.assertGreater(numbers(after, "position")[2], numbers(before, "position")[2])
        self.assertGreater(self.difference_from("render", data, first), 30)

    def edit_transfer_function(self):
        def opacities():
            return [float(own.get("opacity")) for own in self.saved_spec().iter("interval_range")]

        before = opacities()
        x, y = self.browser.centre("#transfer")
        self.browser.drag((x - 95, y - 55), (5, -60))
        self.assertLess(max(before), 1)
        self.assertEqual(max(opacities()), 1)
        self.browser.choose("#color-map", "viridis")
        first_stop = self.saved_spec().find(".//stop")
        self.assertLess(math.dist(numbers(first_stop, "rgb"), (0.267, 0.005, 0.329)), 0.02)

    def trace_circle(self):
        """A click places one seed, whose path must be a circle about z."""
        browser = self.browser
        browser.wait("/150 particles/.test(one('#trace-remarks')?.textContent)")
        browser.choose("#seed-shape", "Clicked points")
        browser.type("#dt", "0.01")
        browser.type("#steps", "628")
        browser.choose("#view-buttons", "Z")
        x, y = browser.centre("#overlay")
        reach = browser.run("return one('#overlay').clientHeight") / 6
        browser.drag((x + reach, y), (0, 0), steps=1)
        browser.wait("/^1 particle/.test(one('#trace-remarks').textContent)")
        with self.save("path-table", "paths.csv").open() as table:
            points = [[float(row[axis]) for axis in "xyz"] for row in csv.DictReader(table)]
        self.assertEqual(len(points), 629)
        self.assertGreater(points[0][0], 0.2)
        for point in points:
            self.assertAlmostEqual(math.hypot(*point[:2]), math.hypot(*points[0][:2]), places=4)
        # The circle is drawn: it passes opposite the seed, and not through the centre.
        painted = """const c = one('#overlay'), x = c.width / 2 + arguments[0], y = c.height / 2;
            return c.getContext('2d').getImageData(x - 3, y - 3, 7, 7).data.some((v) => v > 200)"""
        eventually(lambda: browser.run(painted, -reach) and not browser.run(painted, 0), "the path")

    def test_a_volume_is_turned_edited_and_saved(self):
        write_blobs(self.folder / "blobs.nrrd")
        self.visit()
        self.open_file("blobs.nrrd")
        self.wait_for_volume()
        self.drag_camera("blobs.nrrd")
        self.edit_transfer_function()
        self.assertEqual(self.difference_from("render", "blobs.nrrd", self.root / "blobs.xml"), 0)

        self.browser.click("#add-surface")
        self.browser.type("#isovalue-0 + input", "0.6")
        self.browser.choose("#clip", "Y")
        self.browser.choose("#side-tabs", "Scene")
        self.browser.choose("#projection", "Parallel")
        spec = self.saved_spec()
        self.assertEqual(spec.find(".//isosurface").get("value"), "0.6")
        self.assertEqual(abs(numbers(spec.find(".//clip"), "normal")[1]), 1)
        self.assertEqual(spec.find(".//camera").get("projection"), "orthographic")
        self.assertEqual(self.difference_from("render", "blobs.nrrd", self.root / "blobs.xml"), 0)
        self.assertEqual(self.difference_from("query", "-f", self.save("query", "blobs.sql")), 0)
        self.assertEqual(
            self.save("picture", "blobs.png").read_bytes(), (self.root / "command.png").read_bytes()
        )

        self.browser.choose("#side-tabs", "Volume")
        for mode in ("Maximum", "Surface", "Slice", "Volume"):
            self.browser.choose("#mode", mode)
            view = self.save("spec", "blobs.xml")
            self.assertEqual(self.difference_from("render", "blobs.nrrd", view), 0, mode)
        self.assertEqual(
            ElementTree.tostring(self.saved_spec().getroot()), ElementTree.tostring(spec.getroot())
        )

        # A colleague opens the saved file, and sees the same.
        self.visit("blobs.nrrd", self.root / "blobs.xml")
        self.wait_for_volume()
        self.assertEqual(self.difference_from("render", "blobs.nrrd", self.root / "blobs.xml"), 0)

    def test_a_vis_spec_from_the_browsers_machine_keeps_what_has_no_control(self):
        write_blobs(self.folder / "blobs.nrrd")
        mailed = self.root / "mailed.xml"
        mailed.write_text(MAILED)
        self.visit("blobs.nrrd")
        self.wait_for_volume()
        self.browser.click("#open")
        self.browser.run("window.firstEditor = one('#transfer')")
        self.browser.press("#own-file", str(mailed))
        self.browser.wait("!firstEditor.isConnected")
        self.browser.choose("#volume-panel", "More")
        spec = self.saved_spec()
        self.assertEqual(numbers(spec.find(".//light"), "direction"), [1, 0, 1])
        self.assertEqual(numbers(spec.find(".//camera"), "position"), [90, 16, 16])
        # The later interval cuts the earlier one short, and More makes each 1.6 times as thick.
        found = [
            [float(own.get(name)) for name in ("from", "to", "opacity")]
            for own in spec.iter("interval_range")
        ]
        self.assertEqual([own[:2] for own in found], [[0.2, 0.5], [0.5, 0.7], [0.7, 0.9]])
        for own, opacity in zip(found, (0.1, 0.5, 0.5), strict=True):
            self.assertAlmostEqual(own[2], 1 - (1 - opacity) ** 1.6)

    def test_a_vis_spec_with_only_an_isosurface_opens_and_has_no_legend(self):
        write_blobs(self.folder / "blobs.nrrd")
        (self.folder / "surface.xml").write_text('<visSpec><isosurface value="0.4"/></visSpec>')
        self.visit("blobs.nrrd", "surface.xml")
        self.browser.find("#isovalue-0")
        spec = self.saved_spec()
        self.assertEqual(spec.find(".//isosurface").get("value"), "0.4")
        self.assertIsNone(spec.find(".//interval_range"))
        self.assertEqual(self.difference_from("render", "blobs.nrrd", self.root / "blobs.xml"), 0)
        has_legend = """one('#overlay').getContext('2d')
            .getImageData(one('#overlay').width - 100, 0, 100, 999).data.some((v) => v > 0)"""
        self.assertFalse(self.browser.run(f"return {has_legend}"))
        self.browser.choose("#mode", "Volume")
        self.wait_for_volume()
        self.browser.wait(has_legend)

    def test_a_series_plays(self):
        for step in range(3):
            write_blobs(self.folder / f"step_{step}.nrrd", side=16, shift=0.1 * step)
        for name in ("t_1.nrrd", "t_2.nrrd", "t_1_mask.nrrd"):
            write_blobs(self.folder / name, side=2)
        self.visit(".")
        self.open_file("step_*.nrrd")
        self.assertNotIn("t_*", self.browser.text("#files"))
        self.wait_for_volume()
        self.browser.run("""window.seen = new Set();
            one('#picture').addEventListener('picture', () => seen.add(one('#time').value))""")
        self.browser.click("#play")
        self.browser.wait("seen.size === 3")
        self.browser.click("#play")
        home, end = "\ue011", "\ue010"
        self.browser.press("#time", home + end)
        view = self.save("spec", "step_.xml")
        self.assertEqual(self.difference_from("render", "step_2.nrrd", view), 0)

        # The picture that is left on the screen must not be saved for one that has failed.
        for step in range(3):
            (self.folder / f"step_{step}.nrrd").unlink()
        self.browser.press("#time", home)
        self.browser.settle()
        self.browser.click("#save summary")
        self.browser.click("#save-figure")
        self.browser.wait("/no picture to save/.test(one('#messages').textContent)")

    def test_the_console_shows_rows_errors_plans_and_plots(self):
        browser = self.browser
        self.visit()
        self.assertEqual(
            self.query("SELECT i, i * i AS square FROM range(3)"),
            [["0", "0"], ["1", "1"], ["2", "4"]],
        )
        browser.click("#downloads summary")
        browser.click("#download-csv")
        self.assertEqual(
            browser.take_download("result.csv").split(), [b"i,square", b"0,0", b"1,1", b"2,4"]
        )
        browser.choose("#result-views", "Plot")
        browser.wait(
            "one('#plot').getContext('2d').getImageData(0, 0, 500, 100).data.includes(0xa5)"
        )
        browser.choose("#result-views", "Plan")
        browser.wait("/range/.test(one('#result pre')?.textContent)")

        self.query("SELECT 'éé', sqr(2)")
        self.assertEqual(browser.text(".editor .wrong"), "sqr")
        self.assertIn("sqrt", browser.text("#query-error"))

        browser.type("#query-text", "SELECT sum(sin(i)) FROM range(1000000000000000)")
        browser.click("#run")
        browser.click("#cancel")
        browser.wait("one('#query-status').textContent === 'Cancelled'")
        self.assertEqual(self.query("SELECT 6 * 7"), [["42"]])

    def test_a_flow_is_traced_and_every_example_runs(self):
        write_rotation(self.folder / "flow.vti")
        self.visit("flow.vti")
        self.trace_circle()
        self.browser.choose("#side-tabs", "Volume")
        self.browser.click("#show-volume")
        self.wait_for_volume()
        query = self.save("query", "flow.sql")
        self.assertIn("path_set", query.read_text())
        self.assertEqual(self.difference_from("query", "-f", query), 0)

        self.browser.choose("#drawer-tabs", "Query")
        for number in range(1, 11):
            self.browser.click("#examples summary")
            self.browser.click(f"#examples button:nth-child({number})")
            self.browser.wait("one('#query-status').textContent !== 'Running…'")
            self.assertRegex(
                self.browser.text("#query-status"),
                r"^[1-9].* rows? in",
                self.browser.text("#query-error"),
            )

    def test_names_are_text_and_a_bad_file_leaves_the_page_working(self):
        markup = "<img src=x>'\""
        write_rotation(self.folder / f"{markup}.vti", scalar_name="&lt;img src=x&gt;'&quot;")
        (self.folder / "cut.nrrd").write_bytes(
            write_blobs(self.root / "whole.nrrd").read_bytes()[:200]
        )
        self.visit("cut.nrrd")
        self.browser.wait("/cut.nrrd/.test(one('.message.error')?.textContent)")
        self.open_file(markup)
        self.browser.wait("/150 particles/.test(one('#trace-remarks')?.textContent)")
        self.browser.choose("#side-tabs", "Volume")
        self.browser.click("#show-volume")
        self.wait_for_volume()
        self.assertIn(markup, self.browser.text("#field"))
        self.assertEqual(self.browser.text("#data-name"), f"{markup}.vti")
        self.assertEqual(self.query("SELECT '<img src=x>' AS \"<img src=x>\""), [["<img src=x>"]])
        self.assertEqual(self.browser.run("return all('img[src=x], .message.error').length"), 0)

    def test_a_guest_with_only_exnodes_works_on_while_a_depot_is_killed(self):
        def as_owner(*arguments):
            return codims(*arguments, "--grid", self.root / "grid.json", home=self.root / "owner")

        as_owner("grid", "up", "--local", 3, "--threads", 1)
        self.addCleanup(as_owner, "grid", "down")
        volume, flow = write_blobs(self.root / "blobs.nrrd"), write_rotation(self.root / "flow.vti")
        as_owner("upload", volume, "--replicas", 2, "--blocks", 8, "-o", self.folder / "blobs.xnd")
        as_owner("upload", flow, "--replicas", 2, "-o", self.folder / "flow.xnd")
        flow.unlink()
        nodes = json.loads(as_owner("grid", "status", "--json"))

        browser = self.browser
        self.visit("blobs.xnd")
        self.wait_for_volume()
        browser.choose("#drawer-tabs", "Grid")
        browser.wait("all('#grid-panel td.up').length === 3")

        def has_used_nodes():
            browser.choose("#view-buttons", "Reset")
            browser.settle()
            return browser.run("return one('#grid-panel .try.used') && !!one('#grid-panel meter')")

        eventually(has_used_nodes, "a task on a depot")
        self.assertTrue(
            browser.run("const p = one('#grid-panel'); return p.scrollWidth <= p.clientWidth")
        )
        x, y = map(round, browser.centre("#overlay"))
        browser.mouse(
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x - 30, "y": y},
        )
        os.kill(nodes[0]["pid"], signal.SIGKILL)
        browser.mouse(
            {"type": "pointerMove", "x": x - 60, "y": y}, {"type": "pointerUp", "button": 0}
        )
        killed = json.dumps(nodes[0]["address"])
        browser.wait(f"all('#grid-panel td.down').some((e) => e.textContent.includes({killed}))")

        self.drag_camera("blobs.xnd")
        self.edit_transfer_function()
        for data in ("blobs.xnd", volume):
            self.assertLessEqual(self.difference_from("render", data, self.root / "blobs.xml"), 2)
        self.assertEqual(self.query("SELECT count(*) FROM points('blobs.xnd')"), [[str(32**3)]])
        self.open_file("flow.xnd")
        self.trace_circle()
        self.assertEqual(browser.text(".message.error"), "")

    def test_the_manuals_proxy_serves_the_page(self):
        unpacked = Path(CODIMS).parent / "servers/usr/sbin"
        nginx = shutil.which("nginx", path=f"{unpacked}:{os.environ['PATH']}:/usr/sbin")
        if not nginx or not shutil.which("openssl"):
            self.skipTest("nginx or openssl is not installed")
        write_blobs(self.folder / "blobs.nrrd")
        certificate = "openssl req -x509 -nodes -subj /CN=test -keyout lab.key -out lab.crt"
        subprocess.run(certificate.split(), cwd=self.root, check=True, capture_output=True)
        # nginx takes over this socket, so no other program can get its port first.
        listening = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listening.setblocking(False)
        public = f"127.0.0.1:{listening.getsockname()[1]}"
        viewer = self.serve("blobs.nrrd", "--public-url", f"https://{public}/codims/")

        manual = (Path(__file__).resolve().parents[2] / "docs/viewer.md").read_text()
        site = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        site = (
            site.replace("443", public)
            .replace("/etc/ssl", str(self.root))
            .replace(":8137", f":{viewer.port}")
        )
        folders = "".join(
            f"{kind}_temp_path {kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        # Under root, its workers would be a user who cannot enter this folder.
        settings = "daemon off; pid pid; events {}" + ("user root;" if os.geteuid() == 0 else "")
        settings += f"http {{ access_log off; {folders} {site} }}"
        (self.root / "nginx.conf").write_text(settings)
        proxy = subprocess.Popen(
            [nginx, "-p", self.root, "-c", "nginx.conf", "-e", "nginx.log"],
            pass_fds=[listening.fileno()],
            env={"NGINX": f"{listening.fileno()};"},
        )
        self.addCleanup(proxy.wait)
        self.addCleanup(proxy.terminate)

        self.browser.send("/url", url=viewer.address)
        self.wait_for_volume()
        self.assertEqual(
            self.difference_from("render", "blobs.nrrd", self.save("spec", "blobs.xml")), 0
        )


if __name__ == "__main__":
    run_tests()
