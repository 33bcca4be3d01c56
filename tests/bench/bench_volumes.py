"""Real volumes, from the file to a picture and to a surface, against VTK doing the same."""

import sys
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np
from PIL import Image

from harness import HERE, Bench, Row, check, quoted, speedup
from volumes import Array

VOLUMES = HERE.parents[2] / "shared" / "data" / "volumes"

# The value of the surface, which is also where the picture begins to be opaque.
REAL_VOLUMES = {
    "ironProt.vtk": 60.5,
    "vase_1comp.vti": 50.5,
    "HeadMRVolume.mhd": 50.5,
    "frogtissue.mhd": 0.5,
    "headsq/quarter.nhdr": 1150.5,
    "statue-leg.nrrd": 60.5,
    "BallBinary30x30x30_gz.nrrd": 128.5,
    "anatomical.nii": 9000.5,
}


def write_view(folder: Path, low: Array, high: Array, value: float, greatest: float) -> Path:
    centre = (low + high) / 2
    eye = centre + np.linalg.norm(high - low) * np.array([1.0, -1.5, 0.7])
    position, look_at = (" ".join(map(str, point)) for point in (eye, centre))
    (folder / "view.xml").write_text(f"""<visSpec version="1">
  <viewing_parameters>
    <lighting ambient="0.3" diffuse="0.7">
      <light direction="0.3 -0.7 0.65" intensity="1"/>
    </lighting>
    <viewport_transform width="800" height="800" background="0 0 0">
      <camera position="{position}" look_at="{look_at}" up="0 0 1" fov="30"/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="0.5">
    <scale min="0" max="{greatest}"/>
    <color_scheme>
      <stop value="0" rgb="1 0.5 0.3"/><stop value="{greatest}" rgb="1 1 1"/>
    </color_scheme>
    <interval_range from="{value}" to="{greatest}" opacity="0.1" opacity_to="0.5"/>
  </raycasting>
</visSpec>""")
    return folder / "view.xml"


def covered_share(picture: Path) -> float:
    return float((np.asarray(Image.open(picture).convert("L")) > 8).mean())


def real_volume(bench: Bench, name: str, value: float) -> Iterator[Row]:
    path, scratch = VOLUMES / name, bench.scratch
    target = 1 if path.suffix == ".vtk" else 2
    blocks = f"FROM blocks({quoted(path)})"
    query = f"SELECT low, high, max_value, surface_area(isosurface(block, {value})) {blocks}"
    row = np.array(bench.run("query", query).output.split()[-1].split(","), float)
    low, high, (greatest, area) = row[:3], row[3:6], row[6:]

    def peer(*job: object) -> tuple[float, str]:
        return bench.faster_peer("peer_volume.py", ["vtk"], itemgetter("s"), path, *job)

    # VTK's readers leave out the volume's place, and may mirror it.
    write_view(scratch, 0 * low, high - low, value, greatest)
    theirs = peer("--view", scratch, "-o", scratch / "vtk.png")
    view = write_view(scratch, low, high, value, greatest)
    ours = bench.best_of_short("render", path, view, output=scratch / "ours.png")
    error = abs(covered_share(scratch / "ours.png") / covered_share(scratch / "vtk.png") - 1)
    check(error < 0.1, f"{name} covers {error:.0%} more or less of the picture than in VTK's")
    yield speedup(f"{name}, picture", ours, theirs, f"cover within {error:.1%}", target)

    job = ["--value", value, "-o", scratch / "surface.ply"]
    error = abs(area / bench.script("peer_volume.py", path, *job)["area"] - 1)
    check(error < 0.02, f"the area in {name} is {error:.1%} from that of Flying Edges")
    ours = bench.best_of_short("isosurface", path, "--value", value, output=scratch / "ours.ply")
    yield speedup(f"{name}, surface", ours, peer(*job), f"area within {error:.2%}", target)


def real_volumes(bench: Bench) -> Iterator[Row]:
    if not VOLUMES.exists():
        print(f"Skipped, since there is no {VOLUMES}", file=sys.stderr)
        return
    for name, value in REAL_VOLUMES.items():
        yield from real_volume(bench, name, value)


BENCHMARKS = {"real-volumes": real_volumes}
