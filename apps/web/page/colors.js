// Colours are [red, green, blue] from 0 to 1. A colour scheme is a list of { value, rgb } stops, by
// ascending value.

import { between, dot } from './vectors.js';

export const hexOfRgb = (rgb) =>
  `#${rgb
    .map((part) =>
      Math.round(255 * part)
        .toString(16)
        .padStart(2, '0'),
    )
    .join('')}`;

export const rgbOfHex = (hex) => [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16) / 255);

export const isLight = (rgb) => dot(rgb, [0.3, 0.6, 0.1]) > 0.55;

export function colorAt(stops, value) {
  const next = stops.findIndex((stop) => stop.value > value);
  if (next <= 0) return stops.at(next).rgb;
  const [from, to] = [stops[next - 1], stops[next]];
  return between(from.rgb, to.rgb, (value - from.value) / (to.value - from.value));
}

// The same points or stops, moved from one span of values to another.
export const respanned = (points, [low, high], [newLow, newHigh]) =>
  points.map((point) => ({
    ...point,
    value: newLow + ((point.value - low) / (high - low)) * (newHigh - newLow),
  }));
