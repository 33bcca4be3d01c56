import mmap
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import codims
from shapes import (
    SEEDS,
    assert_rotates,
    in_cube,
    lattice,
    rotated,
    rotating_tetrahedra,
    rotating_volume,
    rotation,
)


def test_whole_paths_follow_the_rotation(db):
    paths = db.trace(rotating_tetrahedra(), SEEDS, dt=0.01, steps=50, sample=["height"])
    assert paths.columns == ["part_id", "step", "time", "point", "status", "height"]
    exact = [rotated(seed, 0.01 * step) for seed in SEEDS for step in range(51)]
    np.testing.assert_allclose(paths["point"], exact, atol=2e-6)
    np.testing.assert_allclose(paths["height"], paths["z"], atol=1e-6)
    assert paths.notes[-1] == "3 particles: 3 done"


def test_a_volume_in_any_layout(db):
    values = rotation(lattice((5, 6, 7)))
    x_fastest = np.ascontiguousarray(values.swapaxes(0, 2)).swapaxes(0, 2)
    gapped = np.repeat(values, 2, axis=1)[:, ::2]
    values.flags.writeable = False
    for layout in (values, x_fastest, gapped, np.asfortranarray(values), values.astype(">f4")):
        assert_rotates(db, in_cube(layout))
    components = {"u": values[..., 0], "v": np.asfortranarray(values[..., 1]), "w": values[..., 2]}
    assert_rotates(db, in_cube(components), field=("u", "v", "w"))


def test_a_flow_of_one_layer(db):
    values = rotation(lattice((5, 6, 1)))
    assert_rotates(db, codims.Volume(values, origin=(-1, -1, 0), spacing=(0.5, 0.4, 1)))


def test_an_array_that_ends_with_its_page(db):
    values = rotation(lattice((8, 8, 8)))
    mapped = np.frombuffer(mmap.mmap(-1, values.nbytes)).reshape(values.shape)
    mapped[...] = values
    assert_rotates(db, in_cube(mapped))


def test_seeds_in_any_form(db):
    flow = rotating_volume()
    frame = pd.DataFrame(SEEDS, columns=["x", "y", "z"])
    frame.to_csv("seeds.csv", index=False)
    starts = db.trace(flow, SEEDS, dt=1, steps=0)
    forms = [SEEDS.tolist(), np.asfortranarray(SEEDS), frame, pd.DataFrame(SEEDS), starts]
    for seeds in (*forms, frame.to_records(index=False), {"point": SEEDS}, "seeds.csv"):
        assert_rotates(db, flow, seeds)
    assert len(db.trace(flow, (0.5, 0, 0), ends=True)) == 1
    assert len(db.trace(flow, "line:0,0,0:0.5,0,0:7", ends=True)) == 7
    assert len(db.trace(flow, np.empty((0, 3)))) == 0


def test_a_series_is_linear_in_time(db):
    still = rotating_tetrahedra()
    spinning = replace(still, point_data={"velocity": 4 * rotation(still.points)})
    still.point_data = {"velocity": 0 * still.points}
    assert_rotates(db, {2: spinning, 0: still})  # the angle is t * t
    with pytest.warns(codims.QueryWarning, match="taken as the times 0 to 1"):
        ends = db.trace([still, spinning], SEEDS, dt=0.01, ends=True)
    np.testing.assert_allclose(ends["point"], rotated(SEEDS, 2), atol=4e-6)


def test_arrays_that_were_changed_in_place_are_read_again(db):
    mesh = rotating_tetrahedra()
    assert_rotates(db, mesh)
    mesh.points *= 2
    ends = db.trace(mesh, SEEDS, dt=0.01, steps=100, ends=True)
    np.testing.assert_allclose(ends["point"], rotated(SEEDS, 0.5), atol=2e-6)
    mesh.point_data["velocity"] *= 2
    assert_rotates(db, mesh)


def test_the_rows_are_those_of_the_command_line(db, command):
    volume = in_cube(rotation(lattice((5, 6, 7))) + np.random.default_rng(2).random((5, 6, 7, 3)))
    db.upload(volume, "flow.xnd")
    flags = ["--every", 3, "--releases", 2, "--release-every", 0.5]
    command("trace", "flow.xnd", "--seeds", "sphere:0,0,0:0.5:9", *flags, "-o", "theirs.csv")
    options = {"every": 3, "releases": 2, "release_every": 0.5}
    assert len(db.trace(volume, "sphere:0,0,0:0.5:9", output="ours.csv", **options)) == 0
    with open("ours.csv") as ours, open("theirs.csv") as theirs:
        assert ours.read() == theirs.read()
    frame = db.trace("flow.xnd", "sphere:0,0,0:0.5:9", **options).to_pandas()
    expected = pd.read_csv("theirs.csv", float_precision="round_trip")
    np.testing.assert_array_equal(frame.drop(columns="status"), expected.drop(columns="status"))


def test_data_in_memory_stands_for_a_path_in_a_query(db):
    result = db.query(
        "SELECT max(time), (SELECT count(*) FROM mesh) "
        "FROM trace(mesh, seeds => (SELECT * FROM seeds WHERE z > 0), dt => 0.25, steps => 8)",
        mesh=rotating_tetrahedra(),
        seeds=SEEDS,
    )
    assert result.rows() == [(2, 64)]


def test_explain_shows_the_query_and_runs_nothing(db):
    result = db.trace(rotating_volume(), SEEDS, dt=0.5, explain=True)
    assert "trace('flow.mesh-in-memory', seeds => 'seeds.table-in-memory', dt => 0.5" in result.plan
    assert result.columns == []


def test_paths_are_drawn(db):
    picture = db.draw_paths(rotating_volume(), SEEDS, width=300, height=200, view=(0, 0, 1)).picture
    assert picture.pixels.shape == (200, 300, 3)
    assert np.ptp(picture.pixels, axis=2).max() > 100  # something in it has a colour


MESH = rotating_tetrahedra()


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"seeds": np.zeros((3, 5))}, ValueError, r"shape \(n, 3\), not \(3, 5\)"),
        ({"seeds": np.zeros((2, 2, 3))}, ValueError, "shape"),
        ({"seeds": [["a", "b", "c"]]}, TypeError, "real numbers"),
        ({"seeds": None}, TypeError, "real numbers"),
        ({"seeds": [[0, np.nan, 0]]}, codims.DataError, "row 1 .* not finite"),
        ({"seeds": {"a": [0], "b": [0]}}, codims.DataError, "x, y and z"),
        ({"flow": None}, TypeError, '"flow" must be a path'),
        ({"flow": []}, TypeError, '"flow" must be a path'),
        ({"flow": np.zeros((4, 3))}, ValueError, r"shape \(nx, ny, nz\)"),
        ({"flow": np.zeros((0, 2, 2, 3))}, ValueError, "not be empty"),
        ({"flow": {"early": MESH}}, (TypeError, ValueError), "early"),
        ({"flow": {np.nan: MESH}}, ValueError, "must be times"),
        ({"flow": {0: MESH, 1: "flow.vtu"}}, TypeError, "a snapshot"),
        ({"flow": {0: MESH, 1: rotating_tetrahedra(5)}}, codims.DataError, "mesh"),
        ({"flow": replace(rotating_volume(), spacing=0)}, ValueError, "spacing"),
        ({"flow": replace(rotating_volume(), origin=(0, 0))}, ValueError, "origin"),
        ({"flow": replace(MESH, cells=MESH.cells + 1)}, codims.DataError, "not among the 64"),
        ({"flow": replace(MESH, cells=MESH.cells - 1)}, codims.DataError, "not among the 64"),
        ({"flow": replace(MESH, cells=MESH.cells * 1.0)}, TypeError, "integers"),
        ({"flow": replace(MESH, cells=MESH.cells[:, :2])}, ValueError, "no cell has 2 corners"),
        ({"flow": replace(MESH, cells=MESH.cells[:0])}, codims.DataError, "cells"),
        ({"flow": replace(MESH, cell_type="wedge")}, ValueError, "no wedge has 4 corners"),
        ({"flow": replace(MESH, points=MESH.points[:, :2])}, ValueError, "points must have"),
        ({"flow": replace(MESH, points=MESH.points + np.inf)}, codims.DataError, "coordinate"),
        ({"flow": replace(MESH, point_data={"U": SEEDS})}, ValueError, "each of the 64 points"),
        ({"field": "speed"}, codims.Error, "speed"),
        ({"step": 3}, codims.UsageError, 'did you mean "steps"'),
        ({"steps": 1.5}, codims.UsageError, "steps takes a whole number"),
        ({"dt": np.nan}, codims.UsageError, "dt takes a number"),
        ({"dt": {}}, TypeError, '"dt" cannot be a dict'),
        ({"ends": "no"}, codims.UsageError, "ends takes True or False"),
        ({"output": True}, TypeError, "str"),
    ],
)
def test_wrong_arguments_are_refused(db, arguments, kind, words):
    with pytest.raises(kind, match=words):
        db.trace(**{"flow": MESH, "seeds": SEEDS, **arguments})
    assert_rotates(db, MESH)
