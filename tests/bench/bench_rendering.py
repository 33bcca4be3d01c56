"""Volume rendering: the picture against the reference, and speed against VTK and OSPRay."""

from functools import partial

from harness import check, speedup


def peer_seconds(report):
    return report["load_s"] + report["setup_s"] + report["frame_s"]


def against_peers(name, bench):
    folder = bench.workload("volumes.py", name, ["--size", 48])
    picture = bench.scratch / f"{name}.png"
    run = bench.best("render", folder / "volume.nhdr", folder / "view.xml", "-o", picture)
    psnr = bench.script("reference_render.py", folder, "--compare", picture)["psnr_db"]
    check(psnr >= 55, f"the picture is only {psnr} dB from the reference")
    peer = bench.faster_peer(
        "peer_render.py", ["vtk", "ospray"], peer_seconds, folder, "--frames", 1
    )
    yield speedup(f"{name}, speed-up", run.seconds, peer, f"{psnr:.1f} dB", 5)


BENCHMARKS = {name: partial(against_peers, name) for name in ("supernova", "fog", "ct")}
