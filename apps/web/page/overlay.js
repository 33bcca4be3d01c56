// What the page draws over the server's picture: outline, paths, seeds, axes and legends.

import { hexOfRgb, isLight, respanned } from './colors.js';
import { byId, freshContext } from './dom.js';
import { drawLegend } from './legend.js';
import { modeOf } from './modes.js';
import { shown } from './pictures.js';
import { on, scene, sceneTime, showsPaths, showsVolume } from './scene.js';
import { edgesOf, handlesOf } from './seeds.js';
import { silhouetteOf } from './silhouette.js';
import { Tubes } from './tubes.js';
import { axes, between, dot } from './vectors.js';

const seedColor = '#f2a93b';
const axisColors = ['#f0705a', '#55c28c', '#5aa5ff'];

// One for each fineness, so that their buffers keep their sizes.
const tubes = { moving: new Tubes(), resting: new Tubes() };
let scheduled = false;

const pathColors = () => scene.colorMaps.get(scene.pathLook.map);

function strokeEdges(context, lens, edges) {
  context.beginPath();
  for (const ends of edges) {
    const depths = ends.map((end) => lens.project(end)[2]);
    if (Math.max(...depths) <= lens.near) continue;
    const cut = () => between(ends[0], ends[1], (lens.near - depths[0]) / (depths[1] - depths[0]));
    const [from, to] = ends.map((end, i) => lens.project(depths[i] < lens.near ? cut() : end));
    context.moveTo(from[0], from[1]);
    context.lineTo(to[0], to[1]);
  }
  context.stroke();
}

function drawPaths(context, camera, width, height) {
  const fineness = shown.full ? Math.max(2, devicePixelRatio) : 1;
  const { lines, span, moveInTime } = scene.paths;
  const canvas = tubes[shown.full ? 'resting' : 'moving'].draw(
    camera.lens(Math.round(width * fineness), Math.round(height * fineness)),
    lines,
    {
      stops: pathColors(),
      radius: scene.pathLook.radius * fineness,
      span,
      background: scene.background,
      bounds: scene.data,
    },
    { time: moveInTime ? sceneTime() : null, shortest: shown.full ? 4 : 7 },
  );
  context.drawImage(canvas, 0, 0, width, height);
}

function drawSeeds(context, lens, camera) {
  context.save();
  context.strokeStyle = seedColor;
  context.setLineDash([5, 4]);
  strokeEdges(context, lens, edgesOf(scene.seeds, camera));
  context.setLineDash([]);
  context.lineWidth = 2;
  for (const { point, whole } of handlesOf(scene.seeds, camera)) {
    const [x, y, depth] = lens.project(point);
    if (depth <= lens.near) continue;
    context.beginPath();
    context.arc(x, y, whole ? 6.5 : 5, 0, 2 * Math.PI);
    [context.fillStyle, context.strokeStyle] = whole ? [seedColor, '#fff'] : ['#fff', seedColor];
    context.fill();
    context.stroke();
  }
  context.restore();
}

function drawAxes(context, camera, x, y) {
  const { right, above } = camera.directions();
  context.save();
  Object.assign(context, {
    lineWidth: 2,
    lineCap: 'round',
    textAlign: 'center',
    textBaseline: 'middle',
  });
  axes.forEach((axis, i) => {
    const [across, up] = [dot(axis, right), dot(axis, above)];
    if (Math.hypot(across, up) < 0.05) return;
    const tip = (reach) => [x + reach * across, y - reach * up];
    context.strokeStyle = context.fillStyle = axisColors[i];
    context.beginPath();
    context.moveTo(x, y);
    context.lineTo(...tip(28));
    context.stroke();
    context.fillText('xyz'[i], ...tip(28 + 9 / Math.hypot(across, up)));
  });
  context.restore();
}

const usesColors = (spec) =>
  modeOf(spec) !== 'surfaces' || spec.surfaces.some(({ rgb }) => rgb === null);

function legends() {
  const all = [];
  if (showsVolume() && usesColors(scene.spec))
    all.push({ title: scene.field, stops: scene.spec.colors, span: scene.spec.scale });
  if (showsPaths()) {
    const { title, span } = scene.paths;
    all.push({ title, span, stops: respanned(pathColors(), [0, 1], span) });
  }
  return all;
}

// Returns the canvas.
export function drawOverlay({ seeds = scene.shows.seeds } = {}) {
  const canvas = byId('overlay');
  const { context, width, height } = freshContext(canvas);
  byId('viewport').style.background = hexOfRgb(scene.background);
  if (!scene.camera) return canvas;
  const camera = shown.camera ?? scene.camera;
  const lens = camera.lens(width, height);
  const ink = isLight(scene.background) ? '#20242b' : '#dfe4ec';
  context.fillStyle = ink;
  context.strokeStyle = `${ink}70`;
  if (scene.shows.outline)
    strokeEdges(context, lens, [...scene.data.outline, ...silhouetteOf(scene.data.skin, camera)]);
  if (showsPaths() && !shown.holdsPaths) drawPaths(context, camera, width, height);
  if (seeds && scene.seeds) drawSeeds(context, lens, camera);
  if (scene.shows.axes) drawAxes(context, camera, 52, height - 52);
  let right = width - 20;
  for (const legend of scene.shows.legend ? legends() : []) {
    right -=
      26 +
      drawLegend(context, legend, right, height - 24, Math.max(30, Math.min(200, height - 120)));
  }
  return canvas;
}

function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    drawOverlay();
  });
}

export function startOverlay() {
  for (const event of ['overlay', 'seeds']) on(event, redraw);
}
