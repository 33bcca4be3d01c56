// Vectors are arrays of three numbers.

export const axes = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const add = (a, b) => a.map((own, i) => own + b[i]);
export const subtract = (a, b) => a.map((own, i) => own - b[i]);
export const scaled = (a, factor) => a.map((own) => own * factor);
export const along = (point, direction, distance) => add(point, scaled(direction, distance));
export const between = (a, b, share) => along(a, subtract(b, a), share);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a) => Math.hypot(...a);
export const unit = (a) => scaled(a, 1 / length(a));
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

// Anticlockwise about an axis of unit length.
export function turned(vector, axis, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return along(
    along(scaled(vector, cos), cross(axis, vector), sin),
    axis,
    dot(axis, vector) * (1 - cos),
  );
}

// Corner i has the high value on each axis whose bit is set in i.
export const cornersOf = (low, high) =>
  Array.from({ length: 8 }, (_, i) => low.map((own, axis) => ((i >> axis) & 1 ? high[axis] : own)));
