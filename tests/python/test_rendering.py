import zlib
from pathlib import Path

import numpy as np
import pytest

import codims
from shapes import ball, in_cube, rotating_tetrahedra, rotating_volume

VIEW = """<visSpec><viewing_parameters><viewport_transform width="64" height="48">
<camera position="0 -6 0" look_at="0 0 0" up="0 0 1"/></viewport_transform></viewing_parameters>
<raycasting><color_scheme><stop value="0" rgb="1 0 0"/></color_scheme>
<interval_range from="0.7" opacity="1"/></raycasting></visSpec>"""


@pytest.fixture
def view():
    Path("view.xml").write_text(VIEW)
    return Path("view.xml")


def write_nrrd(path, values):
    sizes, spacings = values.shape, [2 / (n - 1) for n in values.shape]
    directions = " ".join(str(tuple(row)).replace(" ", "") for row in np.diag(spacings).tolist())
    header = (
        f"NRRD0005\ntype: double\ndimension: 3\nsizes: {' '.join(map(str, sizes))}\n"
        f"space dimension: 3\nspace directions: {directions}\nspace origin: (-1,-1,-1)\n"
        "endian: little\nencoding: raw\n\n"
    )
    Path(path).write_bytes(header.encode() + values.tobytes("F"))


def test_a_ball_is_drawn_where_it_is(db, view):
    for layout in (np.ascontiguousarray, np.asfortranarray):
        pixels = np.asarray(db.render(in_cube(layout(ball(centre=(0.5, 0, -0.3)))), view).picture)
        assert pixels.shape == (48, 64, 3)
        rows, columns = np.nonzero(pixels[..., 0] > 128)
        per_unit = 24 / (6 * np.tan(np.radians(15)))
        expected = [23.5 + 0.3 * per_unit, 31.5 + 0.5 * per_unit]
        np.testing.assert_allclose([rows.mean(), columns.mean()], expected, atol=0.5)


def test_the_picture_is_that_of_the_command_line(db, command, view):
    write_nrrd("ball.nrrd", ball())
    command("render", "ball.nrrd", view, "-o", "theirs.png")
    theirs = Path("theirs.png").read_bytes()
    result = db.render(in_cube(np.asfortranarray(ball())), view)
    assert result._repr_png_() == result.picture._repr_png_() == theirs
    assert result._repr_html_() is None
    result.picture.save("saved.png")
    db.render("ball.nrrd", view, output="written.png")
    assert Path("saved.png").read_bytes() == Path("written.png").read_bytes() == theirs


def test_a_picture_of_other_pixels_is_encoded_or_refused():
    png = codims.Picture(np.zeros((2, 5, 3), np.uint8)).png()
    assert len(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :])) == 2 * (1 + 5 * 3)
    for pixels in (np.zeros((2, 5, 3)), np.zeros((2, 5, 4), np.uint8), np.zeros((0, 0, 3), "u1")):
        with pytest.raises(ValueError, match="three bytes"):
            codims.Picture(pixels).png()


def test_an_orbit_has_several_pictures(db, view):
    result = db.render(in_cube(ball()), view, orbit=3)
    assert result["frame"].tolist() == [0, 1, 2]
    assert len({picture.png() for picture in result.pictures}) == 3
    assert result._repr_png_() is None
    assert result._repr_html_().count("<img") == 3
    with pytest.raises(ValueError, match="3 pictures"):
        _ = result.picture


def test_a_view_as_text_and_paths_from_memory(db, view):
    volume = in_cube(ball())
    plain = db.render(volume, VIEW, save_view="whole.xml").picture
    assert plain.png() == db.render(volume, view).picture.png()
    assert plain.png() == db.render(volume, "whole.xml").picture.png()
    options = {"flow": rotating_volume(), "seeds": (0.9, 0, 0), "dt": 0.1, "steps": 70}
    db.trace(**options, output="paths.csv")
    with_paths = db.render(volume, VIEW, paths=db.trace(**options)).picture
    assert with_paths.png() == db.render(volume, VIEW, paths="paths.csv").picture.png()
    assert with_paths.png() != plain.png()


def test_a_mesh_in_memory_is_resampled(db):
    surface = db.isosurface(
        rotating_tetrahedra(), 0.3, field="height", resolution=(5, 6, 7)
    ).surface
    np.testing.assert_allclose(surface.points[:, 2], 0.3, atol=1e-6)
    assert len(surface.points) == 5 * 6


def test_a_volume_that_was_changed_in_place_is_drawn_anew(db, view):
    volume = in_cube(ball())
    assert db.render(volume, view).picture.pixels.any()
    volume.values[...] = 0
    assert not db.render(volume, view).picture.pixels.any()


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
def test_an_isosurface_is_one_closed_sphere(db, layout):
    surface = db.isosurface(in_cube(layout(ball())), 0.4, blocks=5).surface
    outward = surface.points - (0.2, -0.1, 0)
    np.testing.assert_allclose(np.linalg.norm(outward, axis=1), 0.6, atol=0.005)
    assert (surface.normals * outward / 0.6).sum(axis=1).min() > np.cos(np.radians(10))
    assert len(surface.points) - len(surface.triangles) / 2 == 2  # Euler's formula
    volume = np.linalg.det(outward[surface.triangles]).sum() / 6
    assert volume == pytest.approx(4 / 3 * np.pi * 0.6**3, rel=0.03)


def test_a_series_has_a_surface_for_each_time(db):
    series = {0.5: in_cube(ball()), 2: in_cube(ball() - 1)}
    early, late = db.isosurface(series, 0.4).surfaces
    assert (early.time, late.time) == (0.5, 2)
    assert len(early.triangles) > 0
    assert late.triangles.shape == late.points.shape == (0, 3)
    with pytest.raises(codims.QueryError, match="would be mixed"):
        _ = db.query("SELECT isosurface(block, 0.4) FROM blocks(series)", series=series).surface


def test_an_uploaded_array_is_read_back(db):
    values = (255 * ball().clip(0)).astype(np.uint8)
    assert "in 3 blocks" in db.upload(values, "ball.xnd", blocks=3).notes[0]
    back = db.query("SELECT * FROM 'ball.xnd'")
    assert len(back) == values.size
    np.testing.assert_array_equal(values[tuple(back["point"].astype(int).T)], back["values"])


def test_other_handles_are_described(db):
    result = db.query("SELECT block FROM blocks(v)", v=ball())
    assert result.types == {"block": "TEXT"}
    assert "block" in result["block"][0].lower()


def test_the_text_of_a_view_may_begin_with_a_byte_order_mark(db):
    values = np.arange(8.0).reshape(2, 2, 2)
    assert db.render(values, "\ufeff" + VIEW).picture.png() == db.render(values, VIEW).picture.png()
