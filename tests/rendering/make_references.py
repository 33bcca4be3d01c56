"""Remake the volumes, visSpecs and pictures in reference/ with the reference renderer.

PYTHONPATH=tests/bench python tests/rendering/make_references.py
"""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from reference_render import render
from volumes import Array, View, Volume

FOLDER = Path(__file__).parent / "reference"
SIZES = (23, 19, 14)
SPACING = (1.0, 1.25, 1.75)

# The stored values that stand for 0 and 1.
RANGES = {"uint8": (0, 255), "int16": (-20000, 30000), "float32": (-1e-3, 3e-3)}

LIGHTING = """
    <lighting ambient="0.25" diffuse="0.8">
      <light direction="0.3 -0.7 0.65" intensity="0.8"/>
      <light direction="-2 0 1" intensity="0.3"/>
    </lighting>"""

# Lighting, camera, step and background.
VIEWS = {
    "lit": (LIGHTING, 'position="45 -38 37" up="0 0 1" fov="30"', 0.5, "0 0 0"),
    "unlit": ("", 'position="-20 50 -14" up="1 0.2 0" fov="42"', 0.8, "0.2 0.5 1"),
    "inside": (LIGHTING, 'position="3 19.5 4" up="0 0 1" fov="100"', 0.3, "1 1 1"),
}


def field() -> Array:
    """A rippled ball and a small dense one, with noise, from 0 to 1."""
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in SIZES[::-1]), indexing="ij")
    ripple = 0.15 * np.sin(5 * x + 1) * np.cos(4 * y) * np.sin(3 * z + 2)
    ball = 1.05 - np.sqrt(x * x + y * y + z * z) + ripple
    spot = np.exp(-12 * ((x - 0.7) ** 2 + (y + 0.6) ** 2 + (z - 0.7) ** 2))
    noise = np.random.default_rng(1).uniform(0, 0.02, x.shape)
    return (np.maximum(ball, spot) + noise).clip(0, 1)


def vis_spec(view: str, low: float, high: float) -> str:
    lighting, camera, step, background = VIEWS[view]

    def at(share: float) -> str:
        return f'"{low + share * (high - low):.6g}"'

    return f"""<visSpec version="1">
  <viewing_parameters>{lighting}
    <viewport_transform width="50" height="37" background="{background}">
      <camera look_at="11 11 11.5" {camera}/>
    </viewport_transform>
  </viewing_parameters>
  <raycasting step="{step}">
    <scale min={at(0)} max={at(1)}/>
    <color_scheme>
      <stop value={at(0.2)} rgb="0.1 0.4 1"/>
      <stop value={at(0.5)} rgb="1 0.3 0"/>
      <stop value={at(0.8)} rgb="1 1 0.8"/>
    </color_scheme>
    <interval_range from={at(0.15)} to={at(0.25)} opacity="0" opacity_to="0.15"/>
    <interval_range from={at(0.25)} to={at(0.3)} opacity="0.05"/>
    <interval_range from={at(0.5)} to={at(1.1)} opacity="0.2" opacity_to="1"/>
  </raycasting>
</visSpec>
"""


def write_volume(name: str, data: Array) -> None:
    header = (
        f"NRRD0004\ntype: {name.removesuffix('32')}\ndimension: 3\n"
        f"sizes: {' '.join(map(str, SIZES))}\nspacings: {' '.join(map(str, SPACING))}\n"
        "centers: node node node\nendian: little\nencoding: raw\n\n"
    )
    (FOLDER / f"{name}.nrrd").write_bytes(header.encode() + data.tobytes())


def main() -> None:
    for name, (low, high) in RANGES.items():
        data = (low + field() * (high - low)).astype(name)
        write_volume(name, data)
        for view in VIEWS:
            xml = vis_spec(view, low, high)
            (FOLDER / f"{name}_{view}.xml").write_text(xml)
            with tempfile.TemporaryDirectory() as workload:
                (Path(workload) / "view.xml").write_text(xml)
                picture = render(Volume(data, np.array(SPACING)), View(Path(workload)), 1)
            Image.fromarray(picture).save(FOLDER / f"{name}_{view}.ppm")


if __name__ == "__main__":
    main()
