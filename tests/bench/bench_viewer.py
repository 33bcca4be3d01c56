"""The viewer in Chromium: pictures a second while dragging, and the full picture's time."""

import os
import statistics
import sys
from pathlib import Path

from harness import Row, check

sys.path.append(str(Path(__file__).parents[1] / "web"))
from chromium import Chromium
from viewer import Viewer

DRAG_SECONDS = 5
FRAMES = 12
RUNS = 7  # of which the page and the command each get the median

# The button is down. Moves come from within the page, once for each frame of the screen, as a
# mouse's do; WebDriver would spend much of a core on sending them.
DRAG = """
const [seconds, x, y] = arguments, began = performance.now(), widths = [];
one('#picture').addEventListener('picture', ({ target }) => widths.push(target.width));
while (performance.now() - began < 1000 * seconds) {
  const turn = (await new Promise(requestAnimationFrame) - began) / 1000;
  one('#overlay').dispatchEvent(new PointerEvent('pointermove', { pointerId: 1, buttons: 1,
    clientX: x + 300 * Math.sin(turn), clientY: y + 60 * Math.sin(2 * turn) }));
}
return [widths, (performance.now() - began) / 1000];
"""

# From a click on a page at rest to the full picture on the canvas.
RESET = """
await new Promise((resolve) => setTimeout(resolve, 200));
const shown = new Promise((resolve) =>
  one('#picture').addEventListener('picture', ({ detail }) => detail.full && resolve()));
const began = performance.now();
all('#view-buttons button').at(-1).click();
await shown;
return (performance.now() - began) / 1000;
"""


def warm_frame_seconds(bench, volume, view):
    """What one more frame adds to a command: those of a camera path that stands still."""
    camera = next(line for line in view.splitlines() if "<camera" in line)
    keys = "".join(camera.replace("<camera", f'<camera frame="{n}"') for n in (0, FRAMES))
    seconds = []
    for name, text in (("one", view), ("many", view.replace(camera, keys))):
        spec = bench.scratch / f"{name}.xml"
        spec.write_text(text)
        output = bench.scratch / f"{name}_{{frame}}.png"
        seconds.append(bench.run("render", volume, spec, "-o", output).seconds)
    return (seconds[1] - seconds[0]) / FRAMES


def viewer(bench):
    folder = bench.workload("volumes.py", "supernova", ["--size", 48])
    volume = folder / "volume.nhdr"
    arguments = [volume, folder / "view.xml", "--threads", bench.threads]
    with (
        Viewer(bench.codims, arguments, os.environ["CODIMS_HOME"]) as server,
        Chromium() as browser,
    ):
        browser.send("/url", url=server.address)
        browser.find("#transfer")
        browser.settle()
        x, y = map(round, browser.centre("#overlay"))
        browser.mouse({"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0})
        widths, seconds = browser.run(DRAG, DRAG_SECONDS, x, y)
        browser.mouse({"type": "pointerUp", "button": 0})
        browser.settle()
        browser.run(RESET)
        view = browser.save("spec", "volume.xml").decode()
        # They take turns, since a machine's speed drifts.
        turns = [(browser.run(RESET), warm_frame_seconds(bench, volume, view)) for _ in range(RUNS)]
        picture = browser.save("picture", "volume.png")
        size = browser.run("return `${one('#picture').width} x ${one('#picture').height}`")
    check(widths, "the drag showed no picture")
    full, frame = map(statistics.median, zip(*turns, strict=True))
    check(
        picture == (bench.scratch / "one_0.png").read_bytes(),
        "the page's picture is not the command's",
    )

    wide = f"{statistics.median(widths):.0f} pixels wide"
    yield Row(
        "viewer, dragging",
        f"{len(widths)} pictures",
        "",
        len(widths) / seconds,
        "/s",
        wide,
        at_least=20,
    )
    against = f"{frame:.3g} s, warm command"
    yield Row(
        "viewer, full picture",
        f"{full:.3g} s",
        against,
        full / frame,
        "x",
        f"identical, {size}",
        at_most=1.3,
    )


BENCHMARKS = {"drag": viewer}
