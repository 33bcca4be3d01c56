// Where particles start: the shapes, the handles that move them, and their query text.

import { sqlText, sqlVector } from './sql.js';
import { add, along, between, cornersOf, length, subtract } from './vectors.js';

// Round numbers keep the query readable. They are finer than any pixel.
const rounded = (value, size) =>
  Number(value.toFixed(Math.max(0, Math.min(100, Math.ceil(4 - Math.log10(size))))));

// Each shape has the names of its points, the edges that show it, and its relation.
export const shapes = {
  box: {
    label: 'Box',
    names: ['Corner', 'Opposite'],
    edges([low, high]) {
      const corners = cornersOf(low, high);
      return corners.flatMap((corner, i) =>
        [1, 2, 4].filter((bit) => !(i & bit)).map((bit) => [corner, corners[i | bit]]),
      );
    },
    sql([a, b], { count }) {
      const [low, high] = [Math.min, Math.max].map((end) =>
        sqlVector(a.map((own, i) => end(own, b[i]))),
      );
      return `seed_box(${low}, ${high}, ${count})`;
    },
  },
  sphere: {
    label: 'Sphere',
    names: ['Centre'],
    edges([centre], { radius }, camera) {
      const { right, above } = camera.directions();
      const rim = (i) =>
        along(
          along(centre, right, radius * Math.cos((i * Math.PI) / 24)),
          above,
          radius * Math.sin((i * Math.PI) / 24),
        );
      return Array.from({ length: 48 }, (_, i) => [rim(i), rim(i + 1)]);
    },
    sql: ([centre], { radius, count }) => `seed_sphere(${sqlVector(centre)}, ${radius}, ${count})`,
  },
  line: {
    label: 'Line',
    names: ['From', 'To'],
    edges: (ends) => [ends],
    sql: (ends, { count }) => `seed_line(${ends.map(sqlVector).join(', ')}, ${count})`,
  },
  plane: {
    label: 'Plane',
    names: ['Corner', 'First side', 'Second side'],
    edges([origin, a, b]) {
      const far = add(a, subtract(b, origin));
      return [
        [origin, a],
        [origin, b],
        [a, far],
        [b, far],
      ];
    },
    sql(corners, { count }) {
      const side = Math.max(2, Math.round(Math.sqrt(count)));
      return `seed_plane(${corners.map(sqlVector).join(', ')}, ${side}, ${side})`;
    },
  },
  points: {
    label: 'Clicked points',
    sql: (points) =>
      points.length > 0 &&
      `(SELECT * FROM (VALUES ${points.map((point) => `(${point.join(', ')})`).join(', ')}) AS clicked (x, y, z))`,
  },
  patch: {
    label: 'Boundary patch',
    sql: (_, { path, patch, count }) => `seed_patch(${sqlText(path)}, ${sqlText(patch)}, ${count})`,
  },
  file: { label: 'File', sql: (_, { file }) => file && sqlText(file) },
};

export function firstSeeds(path, { low, high, flatNormal, patches }) {
  const sides = subtract(high, low);
  const size = length(sides) || 1;
  const [long, middle, short] = [0, 1, 2].sort((a, b) => sides[b] - sides[a]);
  // From shares of the longest, the middle and the shortest side. A flat flow has only its middle.
  const at = (...shares) =>
    low.map((own, axis) => {
      const share =
        axis === long ? shares[0] : axis === middle ? shares[1] : flatNormal ? 0.5 : shares[2];
      return flatNormal && axis === short
        ? own + sides[axis] / 2
        : rounded(own + share * sides[axis], size);
    });
  return {
    path,
    size,
    shape: 'box',
    count: 150,
    radius: rounded(sides[middle] / 6 || size / 10, size),
    patch: patches.find((name) => /inlet|inflow/i.test(name)) ?? patches[0],
    file: null,
    centre: at(0.5, 0.5, 0.5),
    points: {
      box: [at(0.05, 0.05, 0.05), at(0.95, 0.95, 0.95)],
      sphere: [at(0.5, 0.5, 0.5)],
      line: [at(0.3, 0.1, 0.5), at(0.3, 0.9, 0.5)],
      plane: [
        at(0.3, 0.2, 0.2),
        at(0.3, 0.8, 0.2),
        flatNormal ? at(0.6, 0.2, 0.2) : at(0.3, 0.2, 0.8),
      ],
      points: [],
      patch: [],
      file: [],
    },
  };
}

export const pointsOf = (seeds) => seeds.points[seeds.shape];
export const edgesOf = (seeds, camera) =>
  shapes[seeds.shape].edges?.(pointsOf(seeds), seeds, camera) ?? [];

// False or null while there are none.
export const seedsAsSql = (seeds) => shapes[seeds.shape].sql(pointsOf(seeds), seeds);

// A coordinate that a drag has hardly changed, such as that across a flat flow, stays as it was.
const snapped = (point, before, { size }) =>
  point.map((own, axis) =>
    Math.abs(own - before[axis]) < size * 1e-9 ? before[axis] : rounded(own, size),
  );

// Each is { point, moveTo, whole }.
export function handlesOf(seeds, camera) {
  const points = pointsOf(seeds);
  const start = [...points];
  const handles = start.map((point, i) => ({
    point,
    moveTo: (to) => (points[i] = snapped(to, point, seeds)),
  }));
  if (seeds.shape === 'sphere') {
    handles[0].whole = true;
    handles.push({
      point: along(points[0], camera.directions().right, seeds.radius),
      moveTo: (to) => (seeds.radius = rounded(length(subtract(to, points[0])), seeds.size)),
    });
  } else if (shapes[seeds.shape].edges) {
    // That of a box is on an edge, away from where people take hold of the scene to turn it.
    const longest = edgesOf(seeds, camera).reduce((a, b) =>
      length(subtract(...b)) > length(subtract(...a)) ? b : a,
    );
    const middle = between(...(seeds.shape === 'box' ? longest : points.slice(-2)), 0.5);
    const moveTo = (to) =>
      start.forEach(
        (point, i) => (points[i] = snapped(add(point, subtract(to, middle)), point, seeds)),
      );
    handles.push({ point: middle, moveTo, whole: true });
  }
  return handles;
}

// For a click in the picture. `pointBeside` gives its point at the depth of another.
export function placeSeed(seeds, pointBeside) {
  if (seeds.shape !== 'points') return false;
  const anchor = seeds.points.points.at(-1) ?? seeds.centre;
  seeds.points.points.push(snapped(pointBeside(anchor), anchor, seeds));
  return true;
}
