"""Time VTK from a real volume's file to a picture or a surface, and print one JSON line.

python peer_volume.py FILE (--view FOLDER -o out.png | --value V -o out.ply)
"""

import argparse
import importlib
import json
import time
from pathlib import Path

import numpy as np
from PIL import Image
from vtkmodules import vtkIOImage, vtkIOLegacy, vtkIOPLY, vtkIOXML
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkSMPTools, vtkVersion
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D, vtkMassProperties

from peer_render import vtk_peer
from volumes import View, Volume

READERS = {
    ".vtk": vtkIOLegacy.vtkStructuredPointsReader,
    ".vti": vtkIOXML.vtkXMLImageDataReader,
    ".mhd": vtkIOImage.vtkMetaImageReader,
    ".nrrd": vtkIOImage.vtkNrrdReader,
    ".nhdr": vtkIOImage.vtkNrrdReader,
    ".nii": vtkIOImage.vtkNIFTIImageReader,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time VTK on a real volume.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--view", type=Path)
    parser.add_argument("--value", type=float)
    parser.add_argument("--peer", choices=["vtk"], default="vtk")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    vtkSMPTools.SetBackend("TBB")
    vtkSMPTools.Initialize(args.threads)
    # Like the start of Python, loading VTK's libraries is left out of its time.
    for module in ("OpenGL2", "VolumeOpenGL2") if args.view else ():
        importlib.import_module(f"vtkmodules.vtkRendering{module}")
    args.output.unlink(missing_ok=True)

    start = time.perf_counter()
    reader = READERS[args.file.suffix](file_name=str(args.file))
    reader.Update()
    image = reader.GetOutput()
    if args.view:
        values = vtk_to_numpy(image.GetPointData().GetScalars())
        volume = Volume(values.reshape(image.GetDimensions()[::-1]), np.array(image.GetSpacing()))
        Image.fromarray(vtk_peer(volume, View(args.view), args.threads)[1]()).save(args.output)
    else:
        contour = vtkFlyingEdges3D(compute_normals=True, compute_scalars=False)
        contour.SetInputData(image)
        contour.SetValue(0, args.value)
        writer = vtkIOPLY.vtkPLYWriter(file_name=str(args.output))
        writer.SetInputConnection(contour.GetOutputPort())
        writer.Write()
    report = {
        "s": time.perf_counter() - start,
        "peer": "VTK",
        "version": vtkVersion.GetVTKVersion(),
    }
    if not args.view:
        measure = vtkMassProperties()
        measure.SetInputData(contour.GetOutput())
        report["area"] = measure.GetSurfaceArea()
    print(json.dumps(report))


if __name__ == "__main__":
    main()
