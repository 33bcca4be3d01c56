"""Slow float64 ray caster that defines what a correct picture is.

    python reference_render.py WORKLOAD_DIR [--every N] [-o out.png] [--compare a.png]

* One ray goes through each pixel centre; fov is vertical; row 0 is the top.
* Samples lie at (k + 0.5) * step from the eye, k = 0, 1, ..., and count when they
  are inside the box spanned by the vertices. Step and opacity are measured in units
  of the smallest voxel spacing.
* The value is interpolated trilinearly, then classified, with
  alpha = 1 - (1 - opacity) ** step.
* The normal n is the normalised exact gradient of the trilinear field, or zero where
  that vanishes. A lit colour is colour * (ambient + diffuse * sum(intensity * |n.l|)).
* Compositing is front to back over the background, without early termination.
* The result is clamped to [0, 1] and rounded to 8 bits, without gamma.

`--every N` renders only the pixels whose row and column are multiples of N.
"""

import argparse
import json
import math
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from volumes import Array, View, Volume, read_volume, unit


def ray_directions(view: View, every: int) -> Array:
    """Unit directions indexed [row, column, xyz]."""
    forward = unit(view.look_at - view.position)
    right = unit(np.cross(forward, view.up))
    up = np.cross(right, forward)
    pixel = 2 * math.tan(math.radians(view.fov) / 2) / view.height
    u = (np.arange(0, view.width, every) + 0.5 - view.width / 2) * pixel
    v = (view.height / 2 - np.arange(0, view.height, every) - 0.5) * pixel
    return unit(forward + u[None, :, None] * right + v[:, None, None] * up)


def interpolate(volume: Volume, points: Array) -> tuple[Array, Array]:
    """Trilinear value and world-space gradient at points given in index space."""
    cell = np.minimum(points.astype(np.int64), np.array(volume.data.shape[::-1]) - 2)
    x, y, z = cell.T
    wx, wy, wz = ((1 - f, f) for f in (points - cell).T)
    sign = (-1, 1)
    value, gradient = np.zeros(len(points)), np.zeros(points.shape)
    for i, j, k in product((0, 1), repeat=3):
        corner = volume.data[z + k, y + j, x + i].astype(np.float64)
        value += corner * wx[i] * wy[j] * wz[k]
        gradient[:, 0] += corner * sign[i] * wy[j] * wz[k]
        gradient[:, 1] += corner * wx[i] * sign[j] * wz[k]
        gradient[:, 2] += corner * wx[i] * wy[j] * sign[k]
    return value, gradient / volume.spacing


def brightness(view: View, gradient: Array) -> Array:
    length = np.linalg.norm(gradient, axis=1, keepdims=True)
    normal = gradient / np.where(length > 1e-12, length, np.inf)
    result = np.full(len(normal), view.ambient)
    for direction, intensity in view.lights:
        result += view.diffuse * intensity * np.abs(normal @ direction)
    return result


def cast_ray(volume: Volume, view: View, direction: Array) -> Array:
    last = np.array(volume.data.shape[::-1]) - 1
    step = view.step * volume.spacing.min()
    half = last * volume.spacing / 2
    middle, radius = (half - view.position) @ direction, np.linalg.norm(half)
    k = np.arange(max(0, (middle - radius) // step), (middle + radius) // step + 1)
    points = (view.position + np.outer((k + 0.5) * step, direction)) / volume.spacing
    points = points[((points >= 0) & (points <= last)).all(axis=1)]
    value, gradient = interpolate(volume, points)
    alpha = 1 - (1 - view.opacity(value)) ** view.step
    through = np.cumprod(np.concatenate(([1], 1 - alpha)))
    weight = through[:-1] * alpha * brightness(view, gradient)
    return weight @ view.color(value) + through[-1] * view.background


def render(volume: Volume, view: View, every: int) -> Array:
    rows = ray_directions(view, every)
    image = np.array([[cast_ray(volume, view, d) for d in row] for row in rows])
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)


def compare(reference: Array, image: Array) -> dict[str, float]:
    """PSNR over all channels (99 for equal pictures) and the largest 8-bit error."""
    error = np.abs(reference.astype(np.float64) - image)
    mse = np.mean(error**2)
    psnr = 10 * math.log10(255**2 / mse) if mse else 99.0
    return {"psnr_db": round(psnr, 2), "max_error": int(error.max())}


def main() -> None:
    parser = argparse.ArgumentParser(description="Render the reference picture.")
    parser.add_argument("workload", type=Path)
    parser.add_argument("--every", type=int, default=8)
    parser.add_argument("--compare", type=Path, nargs="+", default=[], metavar="PNG")
    parser.add_argument("-o", "--output", type=Path)
    args = parser.parse_args()
    if args.every < 1:
        parser.error("--every must be at least 1")
    view = View(args.workload)
    images = {path: Image.open(path).convert("RGB") for path in args.compare}
    for path, image in images.items():
        if image.size != (view.width, view.height):
            parser.error(f"{path} is not {view.width}x{view.height}")
    reference = render(read_volume(args.workload), view, args.every)
    if args.output:
        Image.fromarray(reference).save(args.output)
    for path, image in images.items():
        subset = np.asarray(image)[:: args.every, :: args.every]
        print(json.dumps({"image": str(path)} | compare(reference, subset)))


if __name__ == "__main__":
    main()
