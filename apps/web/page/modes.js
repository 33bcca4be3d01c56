// The ways to show a field. Each is only a visSpec of some form, so that it can be saved.

import { intervalsOf } from './opacity.js';
import { scene } from './scene.js';
import { along, axes, between, dot, scaled, subtract } from './vectors.js';

export const boneColor = [0.95, 0.9, 0.8];
export const modes = [
  ['composite', 'Volume'],
  ['maximum', 'Maximum'],
  ['surfaces', 'Surface'],
  ['slice', 'Slice'],
];

// A moving picture's step along a ray is up to this many times the visSpec's.
export const mostCoarseness = 3;
const sliceStep = 0.1;

// What a visSpec had before a mode took it away.
const setAside = new WeakMap();

export function modeOf(spec) {
  const { intervals, clips } = spec;
  if (spec.option('mode') === 'maximum') return 'maximum';
  if (intervals.length === 0) return 'surfaces';
  const isSlab = clips.length === 2 && dot(clips[0].normal, clips[1].normal) === -1;
  return isSlab && spec.lighting === null ? 'slice' : 'composite';
}

export function addSurface(spec) {
  const [low, high] = spec.scale;
  spec.setOption('interpolation', null); // a surface needs smooth values
  const count = spec.surfaces.length;
  const value = low + (high - low) * ((0.5 + 0.382 * count) % 1);
  spec.surfaces = [...spec.surfaces, { value, rgb: count === 0 ? boneColor : null, opacity: 1 }];
}

// A slice is an unlit, opaque slab, just so thick that no ray of a moving picture steps over it.
export function placeSlice(spec, axis, at) {
  const { low, high, size } = scene.data;
  const sides = subtract(high, low);
  const spacings = sides.map((side, i) => side / (size?.[i] - 1)).filter((spacing) => spacing > 0);
  const voxel = spacings.length > 0 ? Math.min(...spacings) : Math.max(...sides) / 100;
  const middle = between(low, high, 0.5).with(axis, at);
  spec.clips = [1, -1].map((side) => {
    const normal = scaled(axes[axis], side);
    return { point: along(middle, normal, 0.55 * mostCoarseness * spec.step * voxel), normal };
  });
}

// A visSpec that was opened in a mode has nothing set aside, and gets a plain ramp.
function leaveMode(spec) {
  Object.assign(
    spec,
    setAside.get(spec) ?? (modeOf(spec) === 'slice' && { intervals: [], clips: [] }),
  );
  setAside.delete(spec);
  spec.setOption('mode', null);
  if (spec.surfaces.length > 0) spec.setOption('interpolation', null);
  if (spec.intervals.length > 0) return;
  spec.intervals = intervalsOf(spec.scale.map((value, i) => ({ value, opacity: 0.05 * i })));
}

export function setMode(spec, mode) {
  leaveMode(spec);
  const replace = (parts) => {
    setAside.set(spec, Object.fromEntries(Object.keys(parts).map((name) => [name, spec[name]])));
    Object.assign(spec, parts);
  };
  if (mode === 'maximum') {
    replace({ surfaces: [] });
    spec.setOption('mode', mode);
  } else if (mode === 'surfaces') {
    replace(spec.surfaces.length > 0 ? { intervals: [] } : { intervals: [], surfaces: [] });
    if (spec.surfaces.length === 0) addSurface(spec);
  } else if (mode === 'slice') {
    const intervals = [{ from: -Infinity, to: Infinity, opacity: 1, opacityTo: 1 }];
    replace({ intervals, surfaces: [], clips: [], lighting: null, step: sliceStep });
    const facing = scene.camera.directions().forward.map(Math.abs);
    const axis = facing.indexOf(Math.max(...facing));
    placeSlice(spec, axis, (scene.data.low[axis] + scene.data.high[axis]) / 2);
  }
}
