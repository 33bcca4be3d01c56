// Turns the pointer, the wheel, keys and the view buttons into moves of the camera and the seeds.

import { byId, fill, followPointer } from './dom.js';
import { framingCamera } from './opening.js';
import { clamp } from './numbers.js';
import { emit, scene } from './scene.js';
import { handlesOf, placeSeed } from './seeds.js';
import { axes, length, scaled, subtract } from './vectors.js';
import { button } from './widgets.js';

const surface = byId('overlay');
const touches = new Map(); // the places of the pointers that are down, by their ids

const placeOf = (event) => [event.offsetX, event.offsetY];
const lens = () => scene.camera.lens(surface.clientWidth, surface.clientHeight);
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function move(change) {
  if (!scene.camera) return;
  change(scene.camera);
  emit('look', true);
}

// The point under `place` stays where it is.
function zoomAt(camera, [x, y], wanted) {
  const { clientWidth: width, clientHeight: height } = surface;
  const size = length(subtract(scene.data.high, scene.data.low)) || 1;
  const factor =
    camera.span /
    clamp(
      camera.span / wanted,
      Math.min(camera.span, size * 1e-5),
      Math.max(camera.span, size * 100),
    );
  const share = 1 - 1 / factor;
  camera.pan((share * (x - width / 2)) / height, (share * (height / 2 - y)) / height);
  camera.zoom(factor);
}

function handleAt(place) {
  if (!scene.shows.seeds || !scene.seeds) return undefined;
  const { project, near } = lens();
  return handlesOf(scene.seeds, scene.camera).find(({ point }) => {
    const at = project(point);
    return at[2] > near && apart(at, place) < 10;
  });
}

function dragHandle(start, handle) {
  followPointer(
    surface,
    start,
    (event) => {
      handle.moveTo(lens().pointUnder(placeOf(event), handle.point, scene.data.flatNormal));
      emit('overlay');
    },
    () => emit('seeds'),
  );
}

function dragCamera(start) {
  let travelled = 0;
  touches.set(start.pointerId, placeOf(start));
  followPointer(
    surface,
    start,
    (event) => {
      const [from, to] = [touches.get(event.pointerId), placeOf(event)];
      const [x, y] = [0, 1].map((axis) => (to[axis] - from[axis]) / surface.clientHeight);
      const other = [...touches].find(([id]) => id !== event.pointerId)?.[1];
      touches.set(event.pointerId, to);
      travelled += apart(from, to);
      move((camera) => {
        if (other) zoomAt(camera, other, (apart(to, other) + 1) / (apart(from, other) + 1));
        else if (start.button !== 0 || event.shiftKey) camera.pan(-x, y);
        else if (event.ctrlKey || event.metaKey) camera.roll(-3 * x);
        else camera.orbit(-3.5 * x, 3.5 * y);
      });
    },
    (event) => {
      touches.delete(event.pointerId);
      const clicked = travelled < 4 && start.button === 0 && scene.shows.seeds && scene.seeds;
      if (
        clicked &&
        placeSeed(scene.seeds, (anchor) =>
          lens().pointUnder(placeOf(event), anchor, scene.data.flatNormal),
        )
      ) {
        emit('seeds');
      }
    },
  );
}

function setCamera(camera) {
  scene.camera = camera;
  emit('look');
  emit('camera');
}

// A second press looks from the other side.
function lookAlong(axis) {
  const usual = scaled(axes[axis], axis === 1 ? -1 : 1);
  const again = length(subtract(scene.camera.directions().forward, scaled(usual, -1))) < 1e-6;
  const camera = framingCamera(scaled(usual, again ? -1 : 1), axes[axis === 2 ? 1 : 2]);
  camera.setOrthographic(scene.camera.viewHeight !== null);
  setCamera(camera);
}

const goHome = () => setCamera(scene.homeCamera.copy());

const keys = {
  ArrowLeft: (camera) => camera.orbit(0.1, 0),
  ArrowRight: (camera) => camera.orbit(-0.1, 0),
  ArrowUp: (camera) => camera.orbit(0, -0.1),
  ArrowDown: (camera) => camera.orbit(0, 0.1),
  '+': (camera) => camera.zoom(1.2),
  '-': (camera) => camera.zoom(1 / 1.2),
};

export function startNavigation() {
  fill(
    byId('view-buttons'),
    [...'XYZ'].map((name, axis) =>
      button(name, () => lookAlong(axis), {
        title: `Look along ${name}; again for the other side`,
      }),
    ),
    button('Reset', goHome, { title: 'Back to the first view' }),
  );
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onpointerdown = (event) => {
    if (!scene.camera) return;
    const handle = handleAt(placeOf(event));
    if (handle) dragHandle(event, handle);
    else dragCamera(event);
  };
  surface.onpointermove = (event) => {
    if (event.buttons === 0) surface.style.cursor = handleAt(placeOf(event)) ? 'move' : '';
  };
  surface.addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
      const pixels = event.deltaY * (event.deltaMode === 0 ? 1 : 30) * (event.ctrlKey ? 5 : 1);
      move((camera) => zoomAt(camera, placeOf(event), Math.exp(-clamp(pixels, -300, 300) / 700)));
    },
    { passive: false },
  );
  surface.onkeydown = (event) => {
    if (event.key in keys && !event.ctrlKey && !event.metaKey) move(keys[event.key]);
  };
  new ResizeObserver(() => emit('look', true)).observe(surface);
}
