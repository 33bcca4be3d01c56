"""Traces particles through a flow that is made in NumPy, and draws them and the flow's speed.

usage: python mixing.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np

import codims

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")

# The Arnold-Beltrami-Childress flow, in which orderly and chaotic paths lie side by side.
axis = np.linspace(0, 2 * np.pi, 48)
x, y, z = np.meshgrid(axis, axis, axis, indexing="ij")
a, b, c = np.sqrt([3, 2, 1])
velocity = np.stack(
    [a * np.sin(z) + c * np.cos(y), b * np.sin(x) + a * np.cos(z), c * np.sin(y) + b * np.cos(x)],
    axis=-1,
)
flow = codims.Volume(velocity, spacing=axis[1])
seeds = np.random.default_rng(0).uniform(0, 2 * np.pi, (2000, 3))

ends = codims.trace(flow, seeds, dt=0.01, steps=1000, ends=True)
print(codims.query("SELECT status, count(*), avg(time) FROM ends GROUP BY status", ends=ends))

lingering = seeds[np.argsort(ends["time"])[-100:]]
codims.draw_paths(flow, lingering, dt=0.01, steps=1000, color="time", output=folder / "paths.png")
codims.render(flow, output=folder / "speed.png")
print(f"Wrote paths.png and speed.png in {folder.resolve()}")
