// The edges at which a smooth wall turns away from the viewer. Creases alone would show a pipe by
// its two ends.

import { dot, subtract } from './vectors.js';

const bendsBySkin = new WeakMap();

// The edges between two faces that are not in one plane, as { ends, normals }.
function bendsOf({ points, faces }) {
  const firstNormals = new Map();
  const bends = [];
  for (const [normal, corners] of faces) {
    corners.forEach((from, i) => {
      const to = corners.at(i - 1);
      const edge = Math.min(from, to) * points.length + Math.max(from, to);
      const other = firstNormals.get(edge);
      if (!other) firstNormals.set(edge, normal);
      else if (dot(other, normal) < 1 - 1e-9)
        bends.push({ ends: [points[from], points[to]], normals: [normal, other] });
    });
  }
  return bends;
}

export function silhouetteOf(skin, camera) {
  if (!bendsBySkin.has(skin)) bendsBySkin.set(skin, bendsOf(skin));
  const { forward } = camera.directions();
  return bendsBySkin
    .get(skin)
    .filter(({ ends, normals }) => {
      const sight = camera.viewHeight === null ? subtract(ends[0], camera.position) : forward;
      return dot(normals[0], sight) * dot(normals[1], sight) < 0;
    })
    .map(({ ends }) => ends);
}
