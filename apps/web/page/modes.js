// The ways to show a field. Each is only a visSpec of some form, so that it can be saved.

import { intervalsOf } from './opacity.js';
import { scene } from './scene.js';
import { along, axes, between, dot, scaled, subtract } from './vectors.js';

export const boneColor = [0.95, 0.9, 0.8];
export const modes = [['composite', 'Volume'], ['maximum', 'Maximum'], ['surfaces', 'Surface'], ['slice', 'Slice']];

// What a visSpec had before a mode took it away.
const setAside = new WeakMap();

export function modeOf(spec) {
  const { intervals, clips } = spec;
  if (intervals.length === 0) return 'surfaces';
  const isSlab = clips.length === 2 && dot(clips[0].normal, clips[1].normal) === -1;
  return isSlab && spec.lighting === null ? 'slice' : spec.option('mode') ?? 'composite';
}

export function addSurface(spec) {
  const [low, high] = spec.scale;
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
    return { point: along(middle, normal, 1.1 * spec.step * voxel), normal };
  });
}

export function setMode(spec, mode) {
  if (modeOf(spec) === 'surfaces' || modeOf(spec) === 'slice') {
    const intervals = intervalsOf(spec.scale.map((value, i) => ({ value, opacity: 0.05 * i })));
    Object.assign(spec, setAside.get(spec) ?? { intervals, clips: [] });
  }
  const { intervals, surfaces, clips, lighting } = spec;
  spec.setOption('mode', mode === 'maximum' ? mode : null);
  if (mode === 'surfaces') {
    setAside.set(spec, surfaces.length > 0 ? { intervals } : { intervals, surfaces });
    spec.intervals = [];
    if (surfaces.length === 0) addSurface(spec);
  } else if (mode === 'slice') {
    setAside.set(spec, { intervals, surfaces, clips, lighting });
    Object.assign(spec, { intervals: [{ from: -Infinity, to: Infinity, opacity: 1, opacityTo: 1 }], surfaces: [], lighting: null });
    const facing = scene.camera.directions().forward.map(Math.abs);
    const axis = facing.indexOf(Math.max(...facing));
    placeSlice(spec, axis, (scene.data.low[axis] + scene.data.high[axis]) / 2);
  }
}
