"""Times the first call of one job in this process, and prints a line of JSON.

usage: python_call.py THREADS command NAME [ARGUMENTS, OPTIONS]
       python_call.py THREADS pyvista WORKLOAD SEEDS MARKS LOCATOR
       python_call.py THREADS codims WORKLOAD SEEDS MARKS

PyVista steps by length and CoDIMS by time. So PyVista leaves in MARKS the seed and the place of a
late point on each line, and the error is its distance from our line of that seed.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

import codims


def timed(job):
    start = time.perf_counter()
    result = job()
    return result, {"seconds": time.perf_counter() - start}


def run_command(threads, name, given):
    arguments, options = json.loads(given)
    result, report = timed(lambda: getattr(codims, name)(*arguments, threads=threads, **options))
    return report | {"rows": len(result), "sum_of_x": result["x"].sum() if "x" in result else None}


def load(workload, count):
    import pyvista

    folder = Path(workload)
    spec = json.loads((folder / "workload.json").read_text())
    seeds = np.loadtxt(folder / spec["seeds"], delimiter=",", skiprows=1, max_rows=int(count))
    return spec, pyvista.read(folder / spec["data"]), pyvista.PolyData(seeds[:, -3:])


def run_pyvista(threads, workload, count, marks, locator):
    import pyvista
    from vtkmodules.vtkCommonCore import vtkSMPTools

    vtkSMPTools.Initialize(int(threads))
    spec, mesh, seeds = load(workload, count)
    lines, report = timed(
        lambda: mesh.streamlines_from_source(
            seeds,
            vectors=spec["field"],
            integrator_type=4,
            integration_direction="forward",
            step_unit="l",
            initial_step_length=spec["mean_step_length"],
            max_steps=spec["steps"],
            max_length=1e9,
            compute_vorticity=False,
            interpolator_type=locator,
        )
    )
    cells = lines.GetLines()
    starts = pyvista.convert_array(cells.GetOffsetsArray())[:-1]
    ids = pyvista.convert_array(cells.GetConnectivityArray())
    in_time = np.asarray(lines["IntegrationTime"])[ids] < 0.95 * spec["dt"] * spec["steps"]
    late = ids[starts + np.add.reduceat(in_time, starts, dtype=int) - 1]
    np.save(marks, np.column_stack([lines.cell_data["SeedIds"], lines.points[late]]))
    return report | {"version": pyvista.__version__}


def distance_from_line(point, line):
    along, to_point = np.diff(line, axis=0), point - line[:-1]
    shares = ((to_point * along).sum(axis=1) / (along * along).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(to_point - shares[:, None] * along, axis=1).min()


def run_codims(threads, workload, count, marks):
    spec, mesh, seeds = load(workload, count)
    options = {name: spec[name] for name in ("field", "dt", "steps")}
    lines, report = timed(
        lambda: codims.trace(mesh, seeds, threads=threads, **options).to_pyvista()
    )
    paths = np.asarray(lines.points).reshape(int(count), spec["steps"] + 1, 3)
    marks = np.load(marks)
    errors = [distance_from_line(mark[1:], paths[int(mark[0])]) for mark in marks]
    median, high = np.percentile(errors, [50, 99])
    return report | {"lines": lines.n_lines, "median": median, "high": high}


if __name__ == "__main__":
    jobs = {"command": run_command, "pyvista": run_pyvista, "codims": run_codims}
    print(json.dumps(jobs[sys.argv[2]](sys.argv[1], *sys.argv[3:])))
