// Traces the seeds, and keeps the paths in the scene.

import { download } from './dom.js';
import { attempt, attend } from './messages.js';
import { spanOf } from './numbers.js';
import { emit, scene, sceneTime } from './scene.js';
import { seedsAsSql } from './seeds.js';
import { Lane } from './server.js';
import { sqlName, sqlText } from './sql.js';
import { length, subtract } from './vectors.js';

const drawnSteps = 150_000;
const mostPoints = 400_000; // those, and both ends of each path
const lane = new Lane('paths');
const savingLane = new Lane('saving');

// `color` is "speed", "time" or a field's { name, components }. `frozen` asks for streamlines.
export const tracing = {};

export function resetTracing({ velocity }) {
  lane.cancel();
  Object.assign(tracing, {
    field: velocity,
    dt: null,
    steps: null,
    method: 'rk4',
    frozen: false,
    color: 'speed',
  });
}

// The relation of the paths, or null while there are no seeds.
export function traceRelation(every = 1) {
  const seeds = seedsAsSql(scene.seeds);
  if (!seeds) return null;
  const options = {
    field: sqlText(tracing.field),
    dt: tracing.dt,
    steps: tracing.steps,
    method: tracing.method === 'rk4' ? null : sqlText(tracing.method),
    frozen: tracing.frozen ? sceneTime() : null,
    sample: tracing.color.name ? sqlText(tracing.color.name) : null,
    every: every > 1 ? every : null,
  };
  const named = Object.entries(options)
    .filter(([, value]) => value !== null)
    .map((pair) => pair.join(' => '));
  return `trace(${sqlText(scene.path)}, ${named.join(', ')},\n    seeds => ${seeds})`;
}

function colorValue() {
  const { name, components } = tracing.color;
  if (name) return components > 1 ? `norm(${sqlName(name)})` : sqlName(name);
  if (tracing.color === 'time') return 'time';
  const hop = (from, to) =>
    `distance(${from('point')}, ${to('point')}) / abs(${to('time')} - ${from('time')})`;
  const [before, own, after] = [
    (column) => `lag(${column}) OVER path`,
    (column) => column,
    (column) => `lead(${column}) OVER path`,
  ];
  return `coalesce(${hop(before, own)},\n    ${hop(own, after)})`;
}

const coloredPaths = (every) => `SELECT part_id, step, time, point,
    ${colorValue()} AS value
  FROM tally(${traceRelation(every)})
  WINDOW path AS (PARTITION BY part_id ORDER BY step)`;

const fetchRows = (every) =>
  lane.table({
    sql: `SELECT part_id, time, point, value FROM (${coloredPaths(every)})`,
    limit: mostPoints,
  });

// The window holds its rows in memory, so they are counted first.
async function stepsPerPoint() {
  const { values } = await lane.table({
    sql: `SELECT sum(step) AS steps FROM ${traceRelation()} WHERE status IS NOT NULL`,
  });
  return Math.max(1, Math.ceil(values.steps[0] / drawnSteps));
}

// Each line is { points, times, values }.
function linesOf({ part_id: ids, time, point, value }) {
  const lines = new Map();
  ids.forEach((id, row) => {
    if (!lines.has(id)) lines.set(id, { points: [], times: [], values: [] });
    const line = lines.get(id);
    line.points.push(point[row]);
    line.times.push(time[row]);
    line.values.push(value[row] ?? NaN);
  });
  return [...lines.values()];
}

// That of nearly all of the paths' length, so that a few extreme points do not use up the colours.
function usualSpan(lines) {
  const hops = lines
    .flatMap(({ points, values }) =>
      points
        .slice(1)
        .map((point, i) => ({ value: values[i + 1], reach: length(subtract(point, points[i])) })),
    )
    .filter(({ value }) => Number.isFinite(value))
    .sort((a, b) => a.value - b.value);
  let total = 0;
  const passed = hops.map(({ reach }) => (total += reach));
  return spanOf(
    [0.002, 0.998].map((share) => hops[passed.findIndex((sum) => sum >= share * total)]?.value),
  );
}

async function fetchPaths() {
  const every = await stepsPerPoint();
  const table = await fetchRows(every);
  const lines = linesOf(table.values);
  const span = usualSpan(lines);
  const remarks = [...table.notes, ...table.warnings];
  if (every > 1) remarks.push(`One step in ${every} is drawn. A download has all.`);
  return {
    lines: lines.filter(({ points }) => points.length > 1),
    span,
    title: tracing.color.name ?? tracing.color,
    moveInTime: scene.data.times.length > 1 && !tracing.frozen,
    relation: traceRelation(),
    setQuery: `SELECT path_set(part_id, step, point, max(${span[0]}, min(value, ${span[1]})))\n  FROM (${coloredPaths(every)}) WHERE value IS NOT NULL`,
    remarks,
  };
}

let latest = Promise.resolve();
export const pathsAreReady = () => latest;

export function trace() {
  latest = attempt('paths', async () => {
    scene.paths = traceRelation() ? await attend('Tracing', lane, fetchPaths()) : null;
    emit('paths');
    emit('look');
  });
}

export const downloadPaths = (extension) =>
  attempt('save', async () => {
    await pathsAreReady();
    const answer = savingLane.call('download', {
      sql: `SELECT * FROM ${scene.paths.relation}`,
      extension,
    });
    download(`paths.${extension}`, (await attend('Saving', savingLane, answer)).blob);
  });
