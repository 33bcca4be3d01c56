"""Prints probes.txt: what VTK's probe filter finds in the shared flows, on a small lattice.

Usage: python probes.py ../shared/data > probes.txt
"""

import sys
from pathlib import Path

import numpy as np
import vtk
from vtk.util.numpy_support import vtk_to_numpy

SIZE = (7, 6, 5)
FIELDS = {
    "disk_tets.vtu": "Temp",
    "office.binary.vtk": "vectors",
    "RectGrid2.vtk": "scalars",
    "carotid.vtk": "vectors",
    "pitzDaily/pitz_282/internal.vtu": "U",
    "elbow/elbow_200/internal.vtu": "p",
    "multicomb/multicomb_1.vts": "Density",
}


def main() -> None:
    for name, field in FIELDS.items():
        path = Path(sys.argv[1]) / "flows" / name
        legacy = path.suffix == ".vtk"
        reader = vtk.vtkDataSetReader() if legacy else vtk.vtkXMLGenericDataObjectReader()
        reader.SetFileName(str(path))
        reader.Update()
        mesh = reader.GetOutput()
        mesh.GetCellData().Initialize()
        low, high = np.reshape(mesh.GetBounds(), (3, 2)).T
        # No point is to lie on a wall, where the two may round differently.
        low, high = low + 0.037 * (high - low), high - 0.053 * (high - low)
        lattice = vtk.vtkImageData(
            dimensions=SIZE, origin=low, spacing=(high - low) / np.subtract(SIZE, 1)
        )
        probe = vtk.vtkProbeFilter(compute_tolerance=False, tolerance=1e-12)
        probe.SetInputData(lattice)
        probe.SetSourceData(mesh)
        probe.Update()
        found = probe.GetOutput().GetPointData()
        values = vtk_to_numpy(found.GetArray(field)).astype(float)
        if values.ndim > 1:
            values = np.linalg.norm(values, axis=1)
        values[vtk_to_numpy(found.GetArray("vtkValidPointMask")) == 0] = np.nan
        print(name, field, *low, *high, *(f"{value:.6g}" for value in values))


if __name__ == "__main__":
    main()
