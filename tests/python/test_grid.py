import os

import numpy as np
import pandas as pd
import pytest

import codims
from shapes import SEEDS, assert_rotates, ball, in_cube, rotated, rotating_tetrahedra


@pytest.fixture(scope="module")
def grid(command, tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "grid.json"
    command("grid", "up", "--local", 2, "--threads", 1, "--grid", path)
    with codims.connect(path, threads=1) as connection:
        yield connection
    command("grid", "down", "--grid", path)


def test_a_mesh_in_memory_is_traced_on_nodes_and_sent_again_once_changed(grid):
    mesh = rotating_tetrahedra()
    assert "Fragment" in grid.trace(mesh, SEEDS, explain=True).plan
    assert_rotates(grid, mesh)
    mesh.point_data["velocity"] *= -1
    ends = grid.trace(mesh, SEEDS, dt=0.01, steps=100, ends=True)
    np.testing.assert_allclose(ends["point"], rotated(SEEDS, -1), atol=2e-6)


def test_a_volume_is_drawn_from_memory_and_from_the_depots(grid, db):
    volume = in_cube(ball())
    with open("view.xml", "w") as view:
        view.write(
            '<visSpec><viewing_parameters><viewport_transform width="40" height="40"/>'
            "</viewing_parameters></visSpec>"
        )
    local = db.render(volume, "view.xml").picture.pixels.astype(int)
    assert local.any()
    grid.upload(volume, "ball.xnd", replicas=2, blocks=4)
    assert os.path.exists("ball.xnd")
    for data in (volume, "ball.xnd"):
        assert np.abs(grid.render(data, "view.xml", blocks=4).picture.pixels - local).max() <= 2


def test_a_frame_joins_rows_on_nodes(grid):
    sql = "SELECT name, count(*) FROM range(90000), names WHERE i % 3 = k GROUP BY name"
    names = pd.DataFrame({"k": [0, 2], "name": ["a", "b"]})
    assert "Fragment" in grid.query(f"EXPLAIN {sql}", names=names).plan
    assert sorted(grid.query(sql, names=names).rows()) == [("a", 30_000), ("b", 30_000)]


def test_a_function_stays_here_and_the_plan_says_so(grid):
    grid.function(lambda point: np.hypot(point[:, 0], point[:, 1]), name="radius")
    sql = "SELECT max(radius(point)) FROM trace(mesh, seeds => seeds, dt => 0.01, steps => 9)"
    inputs = {"mesh": rotating_tetrahedra(), "seeds": SEEDS}
    plan = grid.query(f"EXPLAIN {sql}", **inputs).plan
    assert "Fragment" in plan
    assert '"radius" is a Python function, so it runs on the client only' in plan
    assert grid.query(sql, **inputs).rows() == [(pytest.approx(np.hypot(0.2, 0.6)),)]
