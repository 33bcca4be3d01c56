"""The data sets of PyVista and VTK as pieces, which share their arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from codims._arrays import Array, numbers_of, packed
from codims._meshes import Field, Piece, image_piece, lattice_piece
from codims._native import PieceKind

_POLYHEDRON = 42


def is_vtk(value: object) -> bool:
    return hasattr(type(value), "IsA") and hasattr(type(value), "GetFieldData")


def _array(array: Any) -> Array:
    from vtkmodules.util.numpy_support import vtk_to_numpy

    return packed(numbers_of(vtk_to_numpy(array), f'the array "{array.GetName()}"'))


def _fields(data: Any) -> list[Field]:
    fields = []
    for attributes, on_cells in ((data.GetPointData(), False), (data.GetCellData(), True)):
        # PyVista makes the first array the active scalars, even if it is a vector.
        active = (attributes.GetScalars(), attributes.GetVectors())
        by_components = {a.GetNumberOfComponents(): a.GetName() for a in active if a is not None}
        preferred = set(by_components.values())
        for array in map(attributes.GetArray, range(attributes.GetNumberOfArrays())):
            # As from a file, arrays of text and of bits are left out.
            if array is not None and not array.IsA("vtkBitArray"):
                name = array.GetName()
                fields.append(Field(name or "values", _array(array), on_cells, name in preferred))
    return fields


def _lists(cells: Any, ends: str, items: str) -> dict[str, Array]:
    return {ends: _array(cells.GetOffsetsArray())[1:], items: _array(cells.GetConnectivityArray())}


def _face_stream(mesh: Any) -> dict[str, Array]:
    """Before 9.4, VTK has one array of faces and where each cell starts; a file has the ends."""
    if mesh.GetFaces() is None:
        return {}
    stream, ends = _array(mesh.GetFaces()), _array(mesh.GetFaceLocations()).copy()
    ends[ends >= 0] = np.append(ends[ends >= 0][1:], len(stream))
    return {"faces": stream, "faceoffsets": ends}


def _faces(mesh: Any) -> dict[str, Array]:
    if not hasattr(mesh, "GetPolyhedronFaces"):
        return _face_stream(mesh)
    if mesh.GetPolyhedronFaces() is None:
        return {}
    faces = _lists(mesh.GetPolyhedronFaces(), "face_offsets", "face_connectivity")
    owners = mesh.GetPolyhedronFaceLocations()
    return faces | _lists(owners, "polyhedron_offsets", "polyhedron_to_faces")


def _unstructured_cells(mesh: Any) -> dict[str, Array]:
    if mesh.GetNumberOfCells() == 0:
        return {}
    try:
        types = _array(mesh.GetCellTypes())
    except TypeError:  # before VTK 9.6
        types = _array(mesh.GetCellTypesArray())
    cells = {"types": types} | _lists(mesh.GetCells(), "offsets", "connectivity")
    return cells | _faces(mesh) if _POLYHEDRON in types else cells


def _polygonal_cells(mesh: Any) -> dict[str, Array]:
    cells: dict[str, Array] = {}
    for section in ("Verts", "Lines", "Polys", "Strips"):
        if getattr(mesh, f"GetNumberOf{section}")() > 0:
            lists = getattr(mesh, f"Get{section}")()
            cells |= _lists(lists, f"{section} offsets", f"{section} connectivity")
    return cells


def _lattice(grid: Any) -> tuple[int, ...]:
    extent = grid.GetExtent()
    return tuple(last - first + 1 for first, last in zip(extent[::2], extent[1::2], strict=True))


def _image(image: Any) -> Piece:
    element, lattice = image.GetDirectionMatrix().GetElement, _lattice(image)
    spacing = [
        1 if n == 1 and s == 0 else s for n, s in zip(lattice, image.GetSpacing(), strict=True)
    ]
    axes = np.array([[spacing[axis] * element(i, axis) for i in range(3)] for axis in range(3)])
    origin = np.array(image.GetOrigin()) + np.array(image.GetExtent()[::2]) @ axes
    return image_piece(lattice, origin, axes, _fields(image))


def _piece(data: Any) -> Piece:
    if data.IsA("vtkImageData"):
        return _image(data)
    if data.IsA("vtkRectilinearGrid"):
        piece = lattice_piece(PieceKind.rectilinear, _lattice(data), _fields(data))
        axes = (data.GetXCoordinates(), data.GetYCoordinates(), data.GetZCoordinates())
        piece.coordinates = [_array(axis) for axis in axes]
        return piece
    if data.IsA("vtkStructuredGrid"):
        piece = lattice_piece(PieceKind.curvilinear, _lattice(data), _fields(data))
    else:
        piece = Piece(
            PieceKind.polygonal, data.GetNumberOfPoints(), data.GetNumberOfCells(), _fields(data)
        )
        if data.IsA("vtkUnstructuredGrid"):
            piece.kind, piece.cells = PieceKind.unstructured, _unstructured_cells(data)
        elif data.IsA("vtkPolyData"):
            piece.cells = _polygonal_cells(data)
        elif hasattr(data, "cast_to_unstructured_grid") and piece.cell_count > 0:
            return _piece(data.cast_to_unstructured_grid())
        elif piece.cell_count > 0:
            raise TypeError(f"a {type(data).__name__} must first be cast to an unstructured grid")
    if data.GetPoints() is None:
        raise ValueError(f"the {type(data).__name__} has no points")
    piece.coordinates = [_array(data.GetPoints().GetData())]
    return piece


def _names(data: Any, children: list[Any]) -> list[str | None]:
    names = [
        data.GetMetaData(index).Get(data.NAME()) if data.HasMetaData(index) else None
        for index in range(len(children))
    ]
    # Of a .vtm that does not number its blocks, as foamToVTK's, VTK 9.7 leaves the names on empty
    # blocks and appends the data without them.
    spare = [name for name, child in zip(names, children, strict=True) if name and child is None]
    first = len(names) - len(spare)
    if not any(names[first:]) and all(child is not None for child in children[first:]):
        names[first:] = spare
    return names


def _leaves(data: Any, name: str) -> Iterator[tuple[str, Any]]:
    if data is None:
        return
    if data.IsA("vtkDataSet"):
        yield name, data
        return
    if data.IsA("vtkMultiBlockDataSet"):
        children = list(map(data.GetBlock, range(data.GetNumberOfBlocks())))
    elif data.IsA("vtkPartitionedDataSet"):
        children = list(map(data.GetPartition, range(data.GetNumberOfPartitions())))
    else:
        raise TypeError(f"a {type(data).__name__} is no mesh or volume that CoDIMS reads")
    for child, own in zip(children, _names(data, children), strict=True):
        yield from _leaves(child, own or name)


def pieces_of(data: Any) -> list[Piece]:
    pieces = []
    for index, (name, leaf) in enumerate(_leaves(data, "")):
        if leaf.GetNumberOfPoints() > 0:
            pieces.append(_piece(leaf))
            pieces[-1].block = name or f"block {index}"
    return pieces


def stated_time(data: Any) -> float | None:
    array = data.GetFieldData().GetArray("TimeValue")
    return (
        float(array.GetTuple1(0)) if array is not None and array.GetNumberOfValues() == 1 else None
    )
