"""Time an existing CPU volume renderer on a workload and print one JSON line.

    python peer_render.py WORKLOAD_DIR [--peer NAME] [--frames N] [-o out.png]

load_s reads the file. setup_s is everything else that happens once (the time to the
first picture minus one frame). frame_s is the fastest of N later frames; if it is well
above frame_cpu_s / threads, the machine was probably busy. Both libraries take the
view's samples per ray and one ray per pixel. Neither has two-sided lighting as the
reference defines it, so each light is paired with an opposite one.

The peers are vtk, ospray and ospray-unlit. The last ignores the view's lighting, so on
a lit view it gives a lower bound on OSPRay's time and not a comparable picture. With
some builds of OSPRay 3.2, rays that meet a lit surface from behind come out white.

Needs NumPy, Pillow, OSPRay's shared library (3.2), VTK (9.7) and, for VTK, OSMesa.
"""

import argparse
import ctypes as ct
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from volumes import Array, View, Volume, read_volume, unit

TABLE_SIZE = 1024
Peer = tuple[str, Callable[[], Array]]  # version, function that renders a frame


class Ospray:
    """The few calls of OSPRay's C interface that are needed here."""

    UCHAR, INT, FLOAT, VEC3F, BOX1F = 2500, 4000, 6000, 6002, 10000
    DATA, INSTANCE, LIGHT = 0x8000064, 0x800006C, 0x800006D
    TRANSFER_FUNCTION, VOLUMETRIC_MODEL = 0x8000071, 0x8000073
    FB_RGBA8, FB_COLOR, TASK_FINISHED = 1, 1, 100000

    def __init__(self, threads: int) -> None:
        bundled = Path(sys.prefix, "lib", "libospray.so")
        self.lib = ct.CDLL(str(bundled) if bundled.exists() else bundled.name)
        self.shared: list[Array] = []  # OSPRay reads these arrays in place
        options = ["", f"--osp:num-threads={threads}", "--osp:error-output=cerr"]
        argv = (ct.c_char_p * len(options))(*map(str.encode, options))
        if self.lib.ospInit(ct.byref(ct.c_int(len(options))), argv):
            raise RuntimeError("OSPRay did not start")

    def call(self, name: str, *args: object) -> ct.c_void_p:
        function = getattr(self.lib, "osp" + name)
        function.restype = ct.c_void_p
        return ct.c_void_p(function(*args))

    def version(self) -> str:
        device = self.call("GetCurrentDevice")
        return ".".join(str(self.lib.ospDeviceGetProperty(device, i)) for i in (1, 2, 3))

    def data(self, kind: int, array: Array, *counts: int) -> tuple[int, ct.c_void_p]:
        self.shared.append(array)
        padded = (*(counts or [len(array)]), 1, 1)[:3]
        layout = [ct.c_int64(v) for count in padded for v in (count, 0)]
        address = ct.c_void_p(array.ctypes.data)
        return self.DATA, self.call("NewSharedData", address, kind, *layout, None, None)

    def objects(self, kind: int, *handles: ct.c_void_p) -> tuple[int, ct.c_void_p]:
        return self.data(kind, np.array([h.value for h in handles], np.uintp))

    def new(self, kind: str, argument: object = None, **params: Any) -> ct.c_void_p:
        """Create and commit an object. A tuple parameter is (type, handle)."""
        handle = self.call("New" + kind, argument)
        for name, value in params.items():
            if isinstance(value, tuple):
                code, memory = value[0], bytes(value[1])
            elif isinstance(value, int):
                code, memory = self.INT, bytes(ct.c_int(value))
            else:
                code = {1: self.FLOAT, 2: self.BOX1F, 3: self.VEC3F}[np.size(value)]
                memory = np.asarray(value, np.float32).tobytes()
            self.call("SetParam", handle, name.encode(), code, memory)
        self.call("Commit", handle)
        return handle


def ospray_peer(volume: Volume, view: View, threads: int, shade: bool = True) -> Peer:
    """Only the scivis renderer shades by gradient; ao is the faster one otherwise."""
    osp, lit = Ospray(threads), shade and view.lit
    # OSPRay leaves samples with short gradients unlit; a small world lengthens them.
    shrink = 1 / (volume.spacing.min() * max(volume.data.shape))
    values = np.linspace(*view.scale, TABLE_SIZE)
    extinction = -np.log1p(-view.opacity(values).clip(max=0.9999))
    transfer = osp.new(
        "TransferFunction",
        b"piecewiseLinear",
        color=osp.data(osp.VEC3F, view.color(values).astype(np.float32)),
        opacity=osp.data(osp.FLOAT, extinction.astype(np.float32)),
        value=view.scale,
    )
    voxel = osp.UCHAR if volume.data.dtype == np.uint8 else osp.FLOAT
    grid = osp.new(
        "Volume",
        b"structuredRegular",
        data=osp.data(voxel, volume.data, *volume.data.shape[::-1]),
        gridSpacing=volume.spacing * shrink,
        background=view.scale[0],  # the default, NaN, spoils gradients at the faces
    )
    model = osp.new(
        "VolumetricModel",
        grid,
        transferFunction=(osp.TRANSFER_FUNCTION, transfer),
        densityScale=float(max(volume.data.shape)),
        gradientShadingScale=float(lit),
    )
    group = osp.new("Group", volume=osp.objects(osp.VOLUMETRIC_MODEL, model))
    lights = [osp.new("Light", b"ambient", intensity=view.ambient)]
    for direction, intensity in view.lights:
        power = np.pi * view.diffuse * intensity
        for d in (direction, -direction):
            lights.append(osp.new("Light", b"distant", direction=d, intensity=power))
    world = osp.new(
        "World",
        instance=osp.objects(osp.INSTANCE, osp.new("Instance", group)),
        light=osp.objects(osp.LIGHT, *lights),
    )
    camera = osp.new(
        "Camera",
        b"perspective",
        position=view.position * shrink,
        direction=view.look_at - view.position,
        up=view.up,
        fovy=view.fov,
        aspect=view.width / view.height,
    )
    # At rate 1 OSPRay advances one voxel along a ray's main axis, not along the ray.
    stride = 1 / np.abs(unit(view.look_at - view.position) / volume.spacing).max()
    renderer = osp.new(
        "Renderer",
        b"scivis" if lit else b"ao",
        pixelSamples=1,
        pixelFilter=0,
        aoSamples=0,
        minContribution=0.01,
        volumeSamplingRate=stride / (view.step * volume.spacing.min()),
        backgroundColor=view.background,
    )
    frame = osp.call("NewFrameBuffer", view.width, view.height, osp.FB_RGBA8, osp.FB_COLOR)

    def render() -> Array:
        future = osp.call("RenderFrame", frame, renderer, camera, world)
        osp.call("Wait", future, osp.TASK_FINISHED)
        osp.call("Release", future)
        mapped = osp.call("MapFrameBuffer", frame, osp.FB_COLOR)
        pixels = ct.string_at(mapped, 4 * view.width * view.height)
        osp.call("UnmapFrameBuffer", mapped, frame)
        rgba = np.frombuffer(pixels, np.uint8).reshape(view.height, view.width, 4)
        return rgba[::-1, :, :3]

    return osp.version(), render


def vtk_peer(volume: Volume, view: View, threads: int) -> Peer:
    """vtkFixedPointVolumeRayCastMapper; it needs OpenGL (OSMesa) only to show its image."""
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
    import vtkmodules.vtkRenderingOpenGL2
    import vtkmodules.vtkRenderingVolumeOpenGL2  # noqa: F401
    from vtkmodules import vtkRenderingCore as core
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkUnsignedCharArray, vtkVersion
    from vtkmodules.vtkCommonDataModel import vtkPiecewiseFunction
    from vtkmodules.vtkRenderingVolume import vtkFixedPointVolumeRayCastMapper

    from peer_isosurface import vtk_image

    mapper = vtkFixedPointVolumeRayCastMapper()
    mapper.SetInputData(vtk_image(volume))
    mapper.SetNumberOfThreads(threads)
    mapper.AutoAdjustSampleDistancesOff()
    mapper.LockSampleDistanceToInputSpacingOff()
    mapper.IntermixIntersectingGeometryOff()
    mapper.SetImageSampleDistance(1)
    mapper.SetSampleDistance(view.step * volume.spacing.min())

    color, opacity = core.vtkColorTransferFunction(), vtkPiecewiseFunction()
    for value, rgb in zip(view.stop_values, view.stop_colors, strict=True):
        color.AddRGBPoint(value, *rgb)
    values = np.linspace(*view.scale, TABLE_SIZE)
    for value, alpha in zip(values, view.opacity(values), strict=True):
        opacity.AddPoint(value, alpha)
    actor = core.vtkVolume(mapper=mapper)
    look = actor.GetProperty()
    look.SetColor(color)
    look.SetScalarOpacity(opacity)
    look.SetScalarOpacityUnitDistance(volume.spacing.min())
    look.SetInterpolationTypeToLinear()
    look.SetShade(view.lit)
    look.SetAmbient(view.ambient)
    look.SetDiffuse(view.diffuse)
    look.SetSpecular(0)

    renderer = core.vtkRenderer(background=view.background, two_sided_lighting=False)
    renderer.AddVolume(actor)
    for direction, intensity in view.lights:
        for d in (direction, -direction):
            light = core.vtkLight(position=d, intensity=intensity)
            light.SetAmbientColor([0.5 / (len(view.lights) * intensity)] * 3)
            renderer.AddLight(light)
    camera = renderer.GetActiveCamera()
    camera.SetPosition(view.position)
    camera.SetFocalPoint(view.look_at)
    camera.SetViewUp(view.up)
    camera.SetViewAngle(view.fov)
    renderer.ResetCameraClippingRange()
    window = core.vtkRenderWindow(off_screen_rendering=True, multi_samples=0)
    window.SetSize(view.width, view.height)
    window.AddRenderer(renderer)

    def render() -> Array:
        window.Render()
        pixels = vtkUnsignedCharArray()
        window.GetPixelData(0, 0, view.width - 1, view.height - 1, 1, pixels, 0)
        return vtk_to_numpy(pixels).reshape(view.height, view.width, 3)[::-1]

    return vtkVersion.GetVTKVersion(), render


def main() -> None:
    peers: dict[str, Callable[[Volume, View, int], Peer]] = {
        "ospray": ospray_peer,
        "ospray-unlit": partial(ospray_peer, shade=False),
        "vtk": vtk_peer,
    }
    parser = argparse.ArgumentParser(description="Time a peer volume renderer.")
    parser.add_argument("workload", type=Path)
    parser.add_argument("--peer", choices=peers, default="ospray")
    parser.add_argument("--frames", type=int, default=3)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("-o", "--output", type=Path)
    args = parser.parse_args()
    if min(args.frames, args.threads) < 1:
        parser.error("--frames and --threads must be at least 1")

    start = time.perf_counter()
    volume, view = read_volume(args.workload), View(args.workload)
    loaded = time.perf_counter()
    version, render = peers[args.peer](volume, view, args.threads)
    ends, cpu_ends = [], []
    for _ in range(1 + args.frames):
        image = render()
        ends.append(time.perf_counter())
        cpu_ends.append(time.process_time())
    frame_s = float(np.diff(ends).min())
    if args.output:
        Image.fromarray(image).save(args.output)
    report = {
        "peer": args.peer,
        "version": version,
        "threads": args.threads,
        "load_s": round(loaded - start, 3),
        "setup_s": round(max(0.0, ends[0] - loaded - frame_s), 3),
        "frame_s": round(frame_s, 3),
        "frame_cpu_s": round(float(np.diff(cpu_ends).min()), 3),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
