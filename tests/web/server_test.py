"""The server of `codims view`, over HTTP: its answers, its guards and its folders."""

import itertools
import json
import os
import socket
import sqlite3
import subprocess
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from samples import CODIMS, codims, run_tests, write_blobs, write_rotation
from viewer import Viewer, environment_with, eventually

REFUSED = "no file under the folders that are served"
RAW_HEADER = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\ndata file: {}\n"
META_HEADER = "NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = {}\n"
ENSIGHT_CASE = "FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: {}\n"
ENSIGHT_GEOMETRY = (
    "one\ntetrahedron\nnode id off\nelement id off\npart\n1\nall\ncoordinates\n4\n"
    + "".join(f"{digit}\n" for digit in "010000100001")
    + "tetra4\n1\n1 2 3 4\n"
)


class Served(unittest.TestCase):
    """The home lies within the served folder, as it does for one who serves their own."""

    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.served, cls.outside = cls.root / "served", cls.root / "served-not"
        cls.home = cls.served / "home"
        for folder in (cls.served, cls.outside):
            folder.mkdir()
            write_blobs(folder / "blobs.nrrd", side=8)
            write_rotation(folder / "flow.vti")
            (folder / "table.csv").write_text("x,y,z\n0.5,0,0\n")
            (folder / "bytes.raw").write_bytes(b"12345678")
        codims("key", home=cls.home)
        codims("query", "CREATE PERSISTENT VIEW private AS SELECT 1", home=cls.home)
        cls.viewer = cls.enterClassContext(
            Viewer(CODIMS, [cls.served / "blobs.nrrd"], cls.home, cls.outside)
        )

    def values(self, sql, **request):
        answer = self.viewer.call("rows", sql=sql, **request)
        self.assertNotIn("error", answer)
        return [column["values"] for column in answer["results"][-1]["columns"]]

    def error(self, sql):
        answer = self.viewer.call("rows", sql=sql)
        self.assertIn("error", answer, sql)
        return answer["error"]["message"]


class Answers(Served):
    def test_values_that_javascript_cannot_hold_come_as_text(self):
        values = self.values("SELECT 9007199254740993, 1e308 * 10, NULL, vec3(1, 2, 3), 'é'")
        self.assertEqual(values, [["9007199254740993"], ["inf"], [None], [[1, 2, 3]], ["é"]])

    def test_a_parameter_stays_a_value(self):
        text = "'; SELECT 2 --"
        self.assertEqual(self.values("SELECT $text", parameters={"text": text}), [[text]])

    def test_rows_past_the_limit_are_counted_and_a_download_has_them(self):
        sql = "SELECT i FROM range(10000)"
        result = self.viewer.call("rows", sql=sql, limit=3)["results"][0]
        self.assertEqual((result["rows"], result["columns"][0]["values"]), (10000, [0, 1, 2]))
        table = self.viewer.call("download", sql=sql, extension="csv")
        self.assertEqual(table.decode().split(), ["i", *map(str, range(10000))])

    def test_a_file_comes_as_its_text_however_it_was_saved(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            (self.served / "saved.sql").write_text("SELECT 'é'", encoding)
            self.assertEqual(self.viewer.call("file-text", path="saved.sql")["text"], "SELECT 'é'")

    def test_a_script_can_run_twice(self):
        for _ in range(2):
            self.assertEqual(self.values("CREATE VIEW v AS SELECT 7; SELECT * FROM v"), [[7]])

    def test_an_error_points_into_the_query(self):
        error = self.viewer.call("rows", sql="SELECT sqr(2)")["error"]
        self.assertEqual((error["begin"], error["end"]), (7, 10))
        self.assertIn("sqrt", error["hint"])

    def test_the_picture_is_that_of_the_command(self):
        codims(
            "render", "blobs.nrrd", "-o", self.root / "a.png", home=self.home, folder=self.served
        )
        picture = self.viewer.call("picture", render={"data": "blobs.nrrd"})
        self.assertEqual(picture, (self.root / "a.png").read_bytes())

    def cancel_long_trace(self, viewer):
        """It goes round for minutes, so it is still running when it has told of progress."""
        paths = "trace('flow.vti', seeds => 'table.csv', dt => 0.01, steps => 1000000000)"
        with ThreadPoolExecutor() as pool:
            sql = f"SELECT sum(x) FROM {paths}"
            running = pool.submit(viewer.call, "rows", sql=sql, lane="long")
            try:
                eventually(lambda: viewer.call("progress", lane="long")["progress"] > 0, "progress")
                self.assertLess(viewer.call("progress", lane="long")["progress"], 1)
                self.assertNotIn("error", viewer.call("rows", sql="SELECT 1"))
            finally:
                viewer.call("cancel", lane="long")
            self.assertTrue(running.result()["error"]["cancelled"])

    def test_a_long_trace_tells_its_progress_and_can_be_cancelled(self):
        self.cancel_long_trace(self.viewer)

    def test_one_on_a_grid_does_too_and_its_tasks_are_listed(self):
        grid = ["--grid", self.root / "grid.json"]
        codims("grid", "up", "--local", 1, "--threads", 1, *grid, home=self.home)
        self.addCleanup(codims, "grid", "down", *grid, home=self.home)
        with Viewer(CODIMS, [self.served, *grid], self.home) as viewer:
            self.cancel_long_trace(viewer)
            (node,) = viewer.call("nodes")
            eventually(lambda: viewer.call("nodes")[0]["up"], "the node's answer")
            tries = {(one["node"], one["state"]) for one in viewer.call("tasks")}
            self.assertIn((node["name"], "used"), tries)
            self.assertNotIn((node["name"], "running"), tries)


class Guards(Served):
    def post(self, body, headers=()):
        return self.viewer.request("POST", f"/{self.viewer.token}/api/rows", body, headers)

    def test_the_page_needs_the_token_and_may_load_only_its_own_files(self):
        for path in ("/", "/?token=", "/?token=" + "0" * 32, "/main.js", "/index.html"):
            self.assertEqual(self.viewer.request("GET", path).status, 403, path)
        page = self.viewer.request("GET", f"/?token={self.viewer.token}")
        self.assertEqual(page.status, 200)
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertEqual(
            self.viewer.request("GET", f"/{self.viewer.token}/../table.csv").status, 404
        )

    def test_another_host_or_origin_runs_nothing(self):
        body = json.dumps({"lane": "x", "number": 1, "sql": "COPY (SELECT 1) TO 'forged.csv'"})
        for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
            self.assertEqual(self.post(body, header).status, 403, header)
        self.assertFalse((self.served / "forged.csv").exists())

    def test_bad_requests_get_an_error_and_the_server_goes_on(self):
        good = {"lane": "x", "number": 1, "sql": "SELECT 1"}
        changes = [{"sql": 5}, {"lane": None}, {"number": "1"}, {"parameters": [1]}, {"render": 3}]
        bodies = ["", "{", "[]", "{}", "[" * 100000, b"\xff\xfe"]
        for body in bodies + [json.dumps(good | change) for change in changes]:
            response = self.post(body)
            self.assertEqual(response.status, 400, body[:50])
            self.assertIn("message", json.loads(response.body)["error"])
        self.assertEqual(self.post(" " * (9 << 20)).status, 413)
        self.assertEqual(self.post(None, {"Content-Encoding": "gzip"}).status, 400)
        self.assertEqual(self.viewer.request("GET", f"/{self.viewer.token}/api/rows").status, 405)
        self.assertIn(
            "error", self.viewer.call("download", sql="SELECT 1", extension="csv/../../a.csv")
        )
        self.assertEqual(self.values("SELECT 1"), [[1]])

    def test_a_range_gets_the_whole_file(self):
        path = f"/{self.viewer.token}/icon.svg"
        ranged = self.viewer.request("GET", path, headers={"Range": "bytes=100-9999999"})
        self.assertEqual(ranged.body, self.viewer.request("GET", path).body)

    def test_a_query_cannot_load_a_plug_in_or_reach_the_catalog(self):
        self.assertIn("cannot load a plug-in", self.error("LOAD 'any.so'"))
        self.assertIn("private", self.error("SELECT * FROM private"))
        self.assertIn("catalog", self.error("CREATE PERSISTENT VIEW kept AS SELECT 1"))
        self.assertEqual(self.values("SELECT count(*) FROM codims_jobs"), [[0]])


class Folders(Served):
    def test_files_within_are_read_and_written(self):
        (self.served / "near.csv").symlink_to("table.csv")
        copy = "COPY 'near.csv' TO 'copy.sqlite'; SELECT x FROM '../served/copy.sqlite'"
        self.assertEqual(self.values(copy), [[0.5]])

    def test_no_path_reads_outside(self):
        (self.served / "link.csv").symlink_to(self.outside / "table.csv")
        (self.served / "door").symlink_to(self.outside)
        sqlite3.connect(self.outside / "a.db").executescript(
            "CREATE TABLE t (a)"
        ).connection.close()
        os.mkfifo(self.served / "pipe.csv")
        paths = [self.outside / "table.csv", self.outside / "absent.csv", "../served-not/table.csv"]
        paths += [
            "link.csv",
            "door/flow.vti",
            "door/../served-not/a.db",
            "../*/blobs.nrrd",
            "pipe.csv",
        ]
        (self.served / "detour").symlink_to("absent/../door")
        paths += ["absent/../door/a.db", "absent/../door/../served-not/a.db", "detour/a.db"]
        for path in paths:
            self.assertIn(REFUSED, self.error(f"SELECT * FROM '{path}'"), path)
        for sql in (
            "SELECT * FROM read_csv('home/identity')",
            "SELECT * FROM sqlite('home/catalog.db')",
            "SELECT visspec('door/table.csv')",
            "SELECT * FROM trace('flow.vti', seeds => 'link.csv')",
            "SELECT * FROM blocks('door/' || 'blobs.nrrd')",
            "CREATE DATASET d AS 'link.csv'",
        ):
            self.assertIn(REFUSED, self.error(sql), sql)
        self.assertIn("no file matches", self.error("SELECT * FROM 'd*r/flow.vti'"))
        for call, path in (("file-text", "link.csv"), ("data", "door/flow.vti"), ("folder", "..")):
            self.assertIn(REFUSED, self.viewer.call(call, path=path)["error"]["message"])
        listed = {entry["name"] for entry in self.viewer.call("folder", path=".")["entries"]}
        self.assertIn("blobs.nrrd", listed)
        self.assertFalse(listed & {"link.csv", "door", "home", "pipe.csv"})

    def test_a_file_cannot_name_one_outside(self):
        files = {
            "a.nhdr": RAW_HEADER.format("../served-not/bytes.raw"),
            "a.pvd": '<VTKFile type="Collection"><Collection><DataSet timestep="0" '
            'file="../served-not/flow.vti"/></Collection></VTKFile>',
            "a.vti.series": '{"files": [{"name": "../served-not/flow.vti", "time": 0}]}',
        }
        for name, text in files.items():
            (self.served / name).write_text(text)
            self.assertIn(REFUSED, self.error(f"SELECT * FROM info('{name}')"), name)

    def test_a_metaimage_header_cannot_either(self):
        for target in ("../served-not/bytes.raw", "home/identity"):
            (self.served / "a.mhd").write_text(META_HEADER.format(target))
            self.error("SELECT * FROM info('a.mhd')")

    def test_the_importer_is_confined_too(self):
        def reads(geometry):
            name = f"{len(geometry)}.case"
            (self.served / name).write_text(ENSIGHT_CASE.format(geometry))
            return self.viewer.call("rows", sql=f"SELECT * FROM info('{name}')")

        for folder in (self.served, self.outside, self.home):
            (folder / "tet.geo").write_text(ENSIGHT_GEOMETRY)
        self.assertIn("error", reads("../served-not/tet.geo"))
        self.assertIn("error", reads("home/tet.geo"))
        trouble = reads("tet.geo").get("error", {}).get("message")
        if trouble and ("Landlock" in trouble or "cannot be run" in trouble):
            self.skipTest(trouble)
        self.assertIsNone(trouble)

    def test_no_path_writes_outside(self):
        (self.served / "exit").symlink_to(self.outside)
        (self.served / "over.csv").symlink_to(self.outside / "table.csv")
        (self.served / "dangling.sqlite").symlink_to(self.outside / "made.sqlite")
        before = {path: path.read_bytes() for path in self.outside.iterdir()}
        for path in (
            "../served-not/new.csv",
            "exit/new.sqlite",
            "exit/new.npy",
            "over.csv",
            "dangling.sqlite",
            "absent/../exit/new.sqlite",
            "home/new.csv",
            "-",
            "/dev/stdout",
        ):
            self.assertIn(REFUSED, self.error(f"COPY (SELECT 1 AS a) TO '{path}'"), path)
        pictures = """SELECT 'a' AS name, composite(raycast(block, visspec()))
            FROM blocks('blobs.nrrd')"""
        self.assertIn(REFUSED, self.error(f"COPY ({pictures}) TO 'exit/{{name}}.png'"))
        self.assertEqual({path: path.read_bytes() for path in self.outside.iterdir()}, before)

    def test_swapping_a_link_meanwhile_writes_nothing_outside(self):
        inside, beyond = self.served / "inside", self.root / "beyond"
        inside.mkdir()
        beyond.mkdir()
        done = threading.Event()

        def swap():
            for target in itertools.cycle((inside, beyond)):
                (self.served / "next").symlink_to(target)
                (self.served / "next").replace(self.served / "swapped")
                if done.wait(0.0001):
                    return

        with ThreadPoolExecutor() as pool:
            swapping = pool.submit(swap)
            try:
                for name in ("a.csv", "a.sqlite") * 100:
                    self.viewer.call("rows", sql=f"COPY (SELECT 1 AS a) TO 'swapped/{name}'")
            finally:
                done.set()
            swapping.result()
        self.assertEqual(list(beyond.iterdir()), [])


class Command(Served):
    def failure(self, *arguments):
        command = [CODIMS, "view", *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, env=environment_with(self.home)
        )
        self.assertEqual(done.stdout, "")
        return done.returncode, done.stderr

    def test_a_wrong_call_starts_no_server(self):
        for arguments, status, cause in (
            ([self.served / "absent.nrrd"], 1, "absent.nrrd"),
            (["--port", self.viewer.port], 1, "cannot listen"),
            (["--port", 70000], 2, "--port"),
            (["--allow", self.served / "absent"], 2, "--allow"),
            (["--public-url", "lab.test"], 2, "--public-url"),
        ):
            found, message = self.failure(*arguments)
            self.assertEqual(found, status, arguments)
            self.assertIn(cause, message)

    def test_allowed_folders_are_served_and_an_idle_connection_delays_no_stop(self):
        with Viewer(CODIMS, [self.served, "--allow", self.outside], self.home) as viewer:
            self.assertNotEqual(viewer.token, self.viewer.token)
            self.assertNotIn(
                "error", viewer.call("rows", sql="SELECT * FROM '../served-not/table.csv'")
            )
            with socket.create_connection(("127.0.0.1", viewer.port)):
                self.assertEqual(viewer.stop(), 0)


if __name__ == "__main__":
    run_tests()
