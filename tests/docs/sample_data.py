"""Small files under the names that the manual's examples use."""

import os
import shutil
import subprocess
import sys

from pages import ROOT

COPIES = {
    "vortex.pvd": ["flow.pvd", "artery.pvd", "wake.pvd"],
    "vortex_0.vtu": ["flow.vtu"],
    "seeds.csv": ["inlet.csv"],
    "knot.nrrd": ["scan.nrrd", "head.nrrd", "volume.nrrd", "step_0.nrrd", "step_1.nrrd"],
}

TEXTS = {
    "view.xml": '<visSpec><viewing_parameters><viewport_transform width="96" height="96"/>'
    "</viewing_parameters></visSpec>",
    "probes.csv": "probe,u,v,speed\na,3,4,5\nb,0.3,0,0.3\n",
    "probes.txt": "1;2\n3;4\n",
    "outlets.csv": "name,x,y,z\nend,1,0.5,0.5\n",
    "nodes.csv": "point_id,x,y,z,u,v,w\n0,-3,-3,0,0,0,1\n1,6,0,0,0,0,1\n2,0,6,0,0,0,1\n"
    "3,0,0,6,0,0,1\n",
    "residence.sql": "SELECT part_id, time FROM trace('flow.vtu', seeds => 'seeds.csv',"
    " dt => $dt, ends => true);",
    "series.pvd": '<VTKFile type="Collection"><Collection><DataSet timestep="0" file="at_0.vti"/>'
    '<DataSet timestep="10" file="at_10.vti"/></Collection></VTKFile>',
}

BALL = """SELECT point, exp(-length(point) * {sharpness}) AS density
          FROM seed_lattice(vec3(-1, -1, -1), vec3(1, 1, 1), vec3(12, 12, 12))"""

QUERIES = f"""
COPY ({BALL.format(sharpness=1)}) TO 'at_0.vti';
COPY ({BALL.format(sharpness=2)}) TO 'at_10.vti';
COPY (SELECT 0 AS p0, 1 AS p1, 2 AS p2, 3 AS p3) TO 'pipe.db' (table => 'cells');
COPY trace('flow.vtu', seeds => 'seeds.csv', dt => 0.01, steps => 5) TO 'paths.csv';
COPY trace('flow.vtu', seeds => 'seeds.csv', dt => 0.01, steps => 5, ends => true) TO 'ends.csv';
"""

# A duct of one cell, with a flow along x.
FOAM_CASE = {
    "constant/polyMesh/points": (
        "vectorField",
        "8((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1))",
    ),
    "constant/polyMesh/faces": (
        "faceList",
        "6(4(0 4 7 3) 4(1 2 6 5) 4(0 1 5 4) 4(3 7 6 2) 4(0 3 2 1) 4(4 5 6 7))",
    ),
    "constant/polyMesh/owner": ("labelList", "6(0 0 0 0 0 0)"),
    "constant/polyMesh/neighbour": ("labelList", "0()"),
    "constant/polyMesh/boundary": (
        "polyBoundaryMesh",
        """3(inlet { type patch; nFaces 1; startFace 0; }
             outlet { type patch; nFaces 1; startFace 1; }
             sides { type patch; nFaces 4; startFace 2; })""",
    ),
    "0/U": (
        "volVectorField",
        """dimensions [0 1 -1 0 0 0 0]; internalField uniform (20 0 0);
           boundaryField { inlet { type zeroGradient; } outlet { type zeroGradient; }
                           sides { type zeroGradient; } }""",
    ),
}


def write_samples(folder, program):
    subprocess.run([sys.executable, ROOT / "examples/demo/generate.py", folder], check=True)
    for original, names in COPIES.items():
        for name in names:
            shutil.copy(folder / original, folder / name)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    (folder / "case.foam").touch()
    for name, (kind, text) in FOAM_CASE.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"FoamFile {{ version 2.0; format ascii; class {kind}; object {path.name}; }}\n{text}\n"
        )
    environment = os.environ | {"CODIMS_HOME": str(folder.parent / "home")}
    subprocess.run([program, "query", QUERIES], cwd=folder, env=environment, check=True)
