// Keeps the picture up with the scene. While something moves, small pictures follow one another as
// fast as they come. At rest the full one is asked for, and any change cancels it.

import { byId } from './dom.js';
import { attend, dismiss, showError, showWarnings } from './messages.js';
import { modeOf, mostCoarseness } from './modes.js';
import { clamp, duration } from './numbers.js';
import { emit, on, scene, sceneTime, showsPaths, showsVolume } from './scene.js';
import { Lane } from './server.js';

const wantedMs = 33; // for each moving picture
const restMs = 140;
const mostPixels = 5e6;
const fewestPixels = 2e4;

export const pictureLane = new Lane('pictures');

// Of the picture on the screen, so that what is drawn over it stays in place.
export const shown = { camera: null, blob: null, full: false, holdsPaths: false };

const canvas = byId('picture');
const screen = canvas.getContext('bitmaprenderer');
let version = 0; // of the scene
let moving = false;
let restTimer;
let running = null; // the request that is out: { version, coarse }
let answered = null; // the last that came back
let drawn = 0; // its number
let requests = 0;
let movingPixels = 1e5;
let lastWarning = null;
let waiting = [];

function fullSize() {
  const { clientWidth, clientHeight } = canvas;
  const scale = Math.min(devicePixelRatio, Math.sqrt(mostPixels / (clientWidth * clientHeight)));
  return [clientWidth * scale, clientHeight * scale];
}

// The page draws the paths over a moving picture, so that they need not be traced for each.
const holdsPaths = (coarse) =>
  !coarse && showsPaths() && scene.pathLook.inVolume && modeOf(scene.spec) !== 'maximum';

export function specText(coarse = false) {
  const size = fullSize();
  const scale = coarse ? Math.min(1, Math.sqrt(movingPixels / (size[0] * size[1]))) : 1;
  const [width, height] = size.map((side) => Math.max(1, Math.round(side * scale)));
  const coarseness = Math.min(mostCoarseness, Math.round(1 / scale));
  const { camera, background, pathLook } = scene;
  const pathStyle = holdsPaths(coarse) && {
    radius: (pathLook.radius * camera.span) / canvas.clientHeight,
    color_scheme: pathLook.map,
  };
  return scene.spec.text({ camera, background, width, height, coarseness, pathStyle });
}

// As `codims render` takes them.
export const renderOptions = (coarse = false) => ({
  data: scene.path,
  field: scene.field,
  time: scene.data.times.length > 1 ? sceneTime() : null,
  view_text: specText(coarse),
  path_set: holdsPaths(coarse) ? scene.paths.setQuery : null,
});

function settle() {
  byId('viewport').ariaBusy = false;
  for (const resolve of waiting.splice(0)) resolve();
}

// Resolves once the full picture of the present scene is on the screen, or has failed.
export const pictureIsReady = () =>
  byId('viewport').ariaBusy === 'true'
    ? new Promise((resolve) => waiting.push(resolve))
    : Promise.resolve();

async function draw(request, blob, ms) {
  const bitmap = await createImageBitmap(blob, { colorSpaceConversion: 'none' });
  if (request.number < drawn || !showsVolume()) return;
  drawn = request.number;
  byId('picture-status').textContent = `${bitmap.width} × ${bitmap.height} in ${duration(ms)}`;
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  screen.transferFromImageBitmap(bitmap);
  Object.assign(shown, {
    camera: request.camera,
    blob,
    full: !request.coarse,
    holdsPaths: request.holdsPaths,
  });
  canvas.dispatchEvent(new CustomEvent('picture', { detail: { full: shown.full, ms } }));
  emit('overlay');
}

async function fetchPicture() {
  const request = {
    number: ++requests,
    version,
    coarse: moving,
    camera: scene.camera.copy(),
    holdsPaths: holdsPaths(moving),
  };
  const began = performance.now();
  running = request;
  try {
    const answer = pictureLane.call('picture', { render: renderOptions(request.coarse) });
    const { blob, warning } = await attend('Drawing', pictureLane, answer);
    const ms = performance.now() - began;
    if (request.coarse) {
      const [width, height] = fullSize();
      movingPixels = clamp(
        movingPixels * clamp(wantedMs / ms, 0.5, 1.3) ** 0.7,
        fewestPixels,
        width * height,
      );
    }
    if (warning && warning !== lastWarning) showWarnings('picture', [(lastWarning = warning)]);
    dismiss('picture');
    // The server makes the next picture while this one is decoded.
    [running, answered] = [null, request];
    catchUp();
    await draw(request, blob, ms);
  } catch (error) {
    if (running !== request) return;
    showError('picture', error);
    shown.full = false;
    [running, answered] = [null, request];
    catchUp();
  }
  if (request.version === version && !request.coarse) settle();
}

function catchUp() {
  if (scene.loading || !showsVolume()) return;
  // A moving picture is never cancelled, or a steady drag would show none.
  if (running && (running.coarse || running.version === version)) return;
  if (answered?.version !== version || (answered.coarse && !moving)) fetchPicture();
}

on('look', (goesOn = false) => {
  ++version;
  byId('viewport').ariaBusy = true;
  moving = goesOn;
  clearTimeout(restTimer);
  if (moving) restTimer = setTimeout(rest, restMs);
  if (!showsVolume()) {
    if (running && !scene.loading) pictureLane.cancel();
    running = null;
    screen.transferFromImageBitmap(null);
    Object.assign(shown, { camera: null, blob: null, full: !moving, holdsPaths: false });
    byId('picture-status').textContent = '';
    emit('overlay');
    if (!moving && !scene.loading) settle();
  }
  catchUp();
});

function rest() {
  moving = false;
  if (showsVolume()) catchUp();
  else emit('look');
}
