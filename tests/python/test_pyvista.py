import gc
import subprocess
import sys

import numpy as np
import pytest

import codims
from shapes import SEEDS, assert_rotates, ball, in_cube, rotated, rotation

pv = pytest.importorskip("pyvista")


def cube(size=5):
    return pv.ImageData(dimensions=(size,) * 3, origin=(-1,) * 3, spacing=(2 / (size - 1),) * 3)


def turned_image():
    image = pv.ImageData(spacing=(0.5, 0.6, 0.7), origin=(0.1, 0.2, 0.3))
    image.extent = (-4, 4, -3, 3, -3, 2)
    image.direction_matrix = rotated(np.eye(3), 0.4)
    return image


def polyhedra():
    grid = cube(3).cast_to_structured_grid().cast_to_unstructured_grid()
    cells = []
    for cell in grid.cell:
        faces = [number for face in cell.faces for number in (4, *face.point_ids)]
        cells += [1 + len(faces), 6, *faces]
    return pv.UnstructuredGrid(cells, [pv.CellType.POLYHEDRON] * grid.n_cells, grid.points)


def mixed():
    left, right = halves()
    return pv.merge([left.cast_to_unstructured_grid(), right.to_tetrahedra()], merge_points=False)


def halves():
    return [
        pv.ImageData(dimensions=(3, 3, 3), origin=(x, -1, -1), spacing=(0.5, 1, 1)) for x in (-1, 0)
    ]


def uniform_cells():
    mesh = cube().to_tetrahedra()
    return pv.UnstructuredGrid(mesh.cells_dict, mesh.points)


MESHES = {
    "image": cube,
    "turned image": turned_image,
    "rectilinear": lambda: pv.RectilinearGrid([-1.0, 0.3, 1], [-1.0, -0.2, 0.1, 1], [-1.0, 1]),
    "structured": lambda: cube().cast_to_structured_grid().rotate_z(10),
    "voxels": lambda: cube().cast_to_unstructured_grid(),
    "tetrahedra": lambda: cube().to_tetrahedra(),
    "cells of one size": uniform_cells,
    "mixed": mixed,
    "polyhedra": polyhedra,
    "plane": lambda: pv.Plane(i_size=2, j_size=2),
}


def with_flow(mesh):
    mesh.clear_data()
    mesh["velocity"] = rotation(np.asarray(mesh.points, float))
    return mesh


@pytest.mark.parametrize("name", MESHES)
def test_a_mesh_gives_the_exact_paths_and_those_of_its_file(db, name):
    mesh = with_flow(MESHES[name]())
    assert_rotates(db, mesh, pv.PolyData(SEEDS))
    extensions = {"ImageData": "vti", "RectilinearGrid": "vtr", "StructuredGrid": "vts"}
    extensions |= {"PolyData": "vtp", "UnstructuredGrid": "vtu"}
    path = f"flow.{extensions[type(mesh).__name__]}"
    mesh.save(path)
    ours, from_file = (db.trace(flow, SEEDS, dt=0.1, steps=9)["point"] for flow in (mesh, path))
    np.testing.assert_allclose(ours, from_file, atol=1e-6)


def test_other_kinds_of_mesh_are_cast(db):
    grid = pv.RectilinearGrid(*[[-1.0, 0, 1]] * 3).cast_to_structured_grid()
    assert_rotates(db, with_flow(grid.cast_to_explicit_structured_grid()))


def test_blocks_make_one_domain_and_surfaces_name_its_patches(db):
    left, right = (with_flow(half.cast_to_unstructured_grid()) for half in halves())
    blocks = pv.MultiBlock([left, None, pv.MultiBlock([right, pv.PolyData()])])
    assert_rotates(db, blocks, pv.PointSet(SEEDS))
    left["velocity"] = np.tile([1.0, 0, 0], (left.n_points, 1))
    outlet = pv.Plane(direction=(1, 0, 0), i_size=2, j_size=2, i_resolution=2, j_resolution=2)
    outlet.points = outlet.points.round()
    case = pv.MultiBlock({"fluid": left, "boundary": pv.MultiBlock({"outlet": outlet})})
    assert db.trace(case, (-0.5, 0.1, 0.2), dt=0.1, ends=True)["patch"].tolist() == ["outlet"]


def test_patches_keep_their_names_from_a_file_that_does_not_number_its_blocks(db, tmp_path):
    fluid = cube().cast_to_unstructured_grid()
    fluid["velocity"] = np.tile([1.0, 0, 0], (fluid.n_points, 1))
    fluid.save(tmp_path / "internal.vtu")
    surface = fluid.extract_surface(algorithm=None)
    for name, side in (("inlet", -1), ("outlet", 1)):
        elsewhere = surface.cell_centers().points[:, 0] != side
        surface.remove_cells(elsewhere).save(tmp_path / f"{name}.vtp")
    (tmp_path / "case.vtm").write_text("""
        <VTKFile type="vtkMultiBlockDataSet" version="1.0"><vtkMultiBlockDataSet>
        <DataSet name="internal" file="internal.vtu"/>
        <Block name="boundary">
        <DataSet name="inlet" file="inlet.vtp"/><DataSet name="outlet" file="outlet.vtp"/>
        </Block></vtkMultiBlockDataSet></VTKFile>""")
    ends = db.trace(pv.read(tmp_path / "case.vtm"), "patch:inlet:2", dt=0.1, steps=30, ends=True)
    assert ends["patch"].tolist() == ["outlet"] * 2


def test_a_list_takes_its_times_from_the_meshes(db):
    series = [with_flow(cube().to_tetrahedra()) for _ in range(2)]
    for mesh, time in zip(series, (2, 0), strict=True):
        mesh["velocity"] *= 2 * time
        mesh.field_data["TimeValue"] = [time]
    assert_rotates(db, series)


def test_the_active_field_and_fields_on_cells_are_known(db):
    mesh = cube()
    mesh["a"], mesh["b"] = np.ones((mesh.n_points, 3)), rotation(mesh.points)
    mesh["label"] = ["text"] * mesh.n_points
    mesh["flag"] = np.ones(mesh.n_points, bool)
    assert_rotates(db, mesh, field="b")
    mesh["along"], mesh["up"] = mesh.points[:, 0], mesh.points[:, 2]
    mesh.set_active_scalars("up")
    np.testing.assert_allclose(db.isosurface(mesh, 0.25).surface.points[:, 2], 0.25)
    mesh.cell_data["drift"] = np.tile([0, 0, 0.5], (mesh.n_cells, 1))
    ends = db.trace(mesh, SEEDS, field="drift", dt=0.1, steps=10, ends=True)
    np.testing.assert_allclose(ends["point"] - SEEDS, [[0, 0, 0.5]] * 3, atol=1e-6)


def test_a_damaged_mesh_is_refused(db):
    mesh = with_flow(cube().to_tetrahedra())
    mesh.GetPointData().GetArray("velocity").SetNumberOfTuples(7)
    with pytest.raises(codims.DataError, match='"velocity" has 21 values'):
        db.trace(mesh, SEEDS)
    mesh = with_flow(cube().to_tetrahedra())
    mesh.GetCells().GetConnectivityArray().SetValue(5, 10**6)
    with pytest.raises(codims.DataError, match="cell 1 uses a point"):
        db.trace(mesh, SEEDS)
    for empty in (pv.UnstructuredGrid(), pv.MultiBlock(), pv.ImageData()):
        with pytest.raises(ValueError, match="no points"):
            db.trace(empty, SEEDS)
    with pytest.raises(TypeError, match="no mesh or volume"):
        db.trace(pv.Table({"a": np.zeros(2)}), SEEDS)


def test_paths_become_lines_whatever_the_order_of_their_rows(db):
    paths = db.trace(with_flow(cube()), [[5, 5, 5], *SEEDS], dt=0.01, steps=100)
    by_step = db.query("SELECT * FROM paths ORDER BY step DESC", paths=paths)
    assert np.shares_memory(paths.to_pyvista().points, paths["point"])
    meshes = [paths.to_pyvista(), by_step.to_pyvista()]
    del paths, by_step
    gc.collect()
    for lines in meshes:
        assert (lines.n_verts, lines.n_lines) == (1, 3)
        assert lines.cell_data["status"].tolist() == ["seed_outside", "done", "done", "done"]
        assert lines["step"][lines.get_cell(2).point_ids].tolist() == list(range(101))
        lengths = lines.compute_cell_sizes()["Length"][1:]
        np.testing.assert_allclose(lengths, np.hypot(SEEDS[:, 0], SEEDS[:, 1]), rtol=1e-4)


def test_other_rows_become_points(db):
    sql = "SELECT i AS x, 0 AS y, 1 AS z, nullif(i, 1) AS n, 'w' AS w FROM range($n)"
    cloud = db.query(sql, n=2).to_pyvista()
    assert cloud.points.tolist() == [[0, 0, 1], [1, 0, 1]]
    np.testing.assert_array_equal(cloud["n"], [0, np.nan])
    assert db.query(sql, n=0).to_pyvista().n_points == 0
    with pytest.raises(ValueError, match="needs a VEC3"):
        db.query("SELECT 1").to_pyvista()


def test_an_isosurface_agrees_with_pyvista(db):
    image = cube(20)
    image["density"] = ball((20,) * 3).ravel("F")
    ours, theirs = db.isosurface(image, 0.4, blocks=3).to_pyvista(), image.contour([0.4])
    assert (ours.n_points, ours.n_open_edges) == (theirs.n_points, 0)
    assert ours.area == pytest.approx(theirs.area, rel=1e-3)
    series = {0: in_cube(ball()), 1: in_cube(ball() - 1)}
    assert [mesh.n_cells > 0 for mesh in db.isosurface(series, 0.4).to_pyvista()] == [True, False]


@pytest.mark.parametrize("imports", ["codims, pyvista", "pyvista, codims"])
def test_both_libraries_work_in_one_process_whichever_comes_first(imports):
    script = f"""
import {imports}
pyvista.Wavelet().contour([150]).save("theirs.vtk")
ours = codims.isosurface(pyvista.Wavelet(), 150).surface
print(len(ours.points) == len(codims.query("SELECT * FROM 'theirs.vtk'")))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("True\n", 0), done.stderr
