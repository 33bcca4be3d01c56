// Draws paths as shaded tubes, with a depth for each pixel. It needs no WebGL, which remote
// desktops and locked-down browsers often lack.

import { colorAt } from './colors.js';
import { cornersOf } from './vectors.js';

const shades = 256;
const fog = 0.45; // of the background, in what is furthest away

export class Tubes {
  #canvas = document.createElement('canvas');
  #image;
  #depths;

  // The look is { stops, span, background, radius, bounds }, with the radius in pixels. With a
  // `time`, each particle also shows as a ball where it then is. Returns a canvas.
  draw(lens, lines, look, { time = null, shortest }) {
    const { width, height } = lens;
    if (this.#image?.width !== width || this.#image.height !== height) {
      Object.assign(this.#canvas, { width, height });
      this.#image = new ImageData(width, height);
      this.#depths = new Float32Array(width * height);
    }
    this.#image.data.fill(0);
    this.#depths.fill(Infinity);
    const painter = makePainter(lens, this.#image.data, this.#depths, look);
    for (const line of lines) {
      drawLine(painter, lens, line, look.radius, shortest);
      if (time !== null) drawParticle(painter, lens, line, 2.8 * look.radius, time);
    }
    this.#canvas.getContext('2d').putImageData(this.#image, 0, 0);
    return this.#canvas;
  }
}

// Gives a function that paints one pixel. `bulge` runs from 0 at a tube's rim to 1 on its crest.
function makePainter(lens, pixels, depths, { stops, span: [low, high], background, bounds }) {
  const palette = Array.from({ length: shades }, (_, i) => colorAt(stops, i / (shades - 1)));
  const reach = cornersOf(bounds.low, bounds.high).map((corner) => lens.project(corner)[2]);
  const nearest = Math.min(...reach);
  const fogRate = fog / Math.max(Math.max(...reach) - nearest, lens.near * 200);
  const { width, height } = lens;
  return (x, y, depth, value, bulge, light) => {
    const at = y * width + x;
    if (x < 0 || x >= width || y < 0 || y >= height || depth - nearest >= depths[at]) return;
    depths[at] = depth - nearest;
    const shade = Math.round(((value - low) / (high - low)) * (shades - 1));
    const rgb = palette[shade > 0 ? Math.min(shade, shades - 1) : 0];
    const haze = Math.max(0, (depth - nearest) * fogRate);
    const lit = (0.35 + 0.72 * bulge * light) * (1 - haze);
    const glint = Math.max(0, bulge * light - 0.93) * 2 * (1 - haze);
    for (let part = 0; part < 3; ++part) {
      pixels[4 * at + part] = 255 * (rgb[part] * lit + glint + background[part] * haze);
    }
    pixels[4 * at + 3] = 255;
  };
}

// Points that fall within `shortest` pixels of the last one drawn are passed over.
function drawLine(paint, lens, { points, values }, radius, shortest) {
  let from = lens.project(points[0]);
  let to = [0, 0, 0];
  let fromValue = values[0];
  for (let i = 1; i < points.length; ++i) {
    lens.project(points[i], to);
    if (Math.abs(to[0] - from[0]) + Math.abs(to[1] - from[1]) < shortest && i + 1 < points.length)
      continue;
    if (from[2] > lens.near && to[2] > lens.near)
      drawSegment(paint, lens, from, to, fromValue, values[i], radius);
    [from, to] = [to, from];
    fromValue = values[i];
  }
}

// Goes along the screen's axis that the segment follows most, and paints across it.
function drawSegment(paint, lens, from, to, fromValue, toValue, radius) {
  const steep = Math.abs(to[1] - from[1]) > Math.abs(to[0] - from[0]);
  const major = steep ? 1 : 0;
  const run = to[major] - from[major];
  const rise = to[1 - major] - from[1 - major];
  if (run === 0) return;
  const onScreen = Math.hypot(run, rise);
  const pixelsPerUnit = lens.pixelsPerUnit(from[2]);
  // A tube that points at the viewer catches less light.
  const light = 0.45 + (0.55 * onScreen) / Math.hypot(onScreen, (to[2] - from[2]) * pixelsPerUnit);
  const half = (radius * onScreen) / Math.abs(run);
  const first = Math.max(0, Math.floor(Math.min(from[major], to[major]) - 0.5));
  const last = Math.min(steep ? lens.height : lens.width, Math.max(from[major], to[major]) + 0.5);
  for (let step = first; step < last; ++step) {
    const share = (step + 0.5 - from[major]) / run;
    const middle = from[1 - major] + share * rise;
    const within = Math.min(1, Math.max(0, share));
    const depth = from[2] + within * (to[2] - from[2]);
    const value = fromValue + within * (toValue - fromValue);
    for (let across = Math.ceil(middle - half - 0.5); across + 0.5 < middle + half; ++across) {
      const offset = (across + 0.5 - middle) / half;
      const bulge = Math.sqrt(Math.max(0, 1 - offset * offset));
      paint(
        steep ? across : step,
        steep ? step : across,
        depth - (bulge * radius) / pixelsPerUnit,
        value,
        bulge,
        light,
      );
    }
  }
}

function drawParticle(paint, lens, { points, times, values }, radius, time) {
  const next = times.findIndex((own, i) => i > 0 && (own - time) * (times[i - 1] - time) <= 0);
  if (next < 0) return;
  const share = (time - times[next - 1]) / (times[next] - times[next - 1]) || 0;
  const [x, y, depth] = lens.project(
    points[next - 1].map((own, axis) => own + share * (points[next][axis] - own)),
  );
  if (depth <= lens.near || Math.abs(x) + Math.abs(y) > 1e6) return;
  for (let row = Math.floor(y - radius); row <= y + radius; ++row) {
    for (let column = Math.floor(x - radius); column <= x + radius; ++column) {
      const bulge = Math.sqrt(1 - ((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2) / radius ** 2);
      if (bulge > 0)
        paint(
          column,
          row,
          depth - (bulge * radius) / lens.pixelsPerUnit(depth),
          values[next],
          bulge,
          1.15,
        );
    }
  }
}
