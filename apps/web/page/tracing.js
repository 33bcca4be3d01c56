// Traces the seeds, and keeps the paths in the scene.

import { download } from './dom.js';
import { attempt, attend } from './messages.js';
import { spanOf } from './numbers.js';
import { emit, scene, sceneTime } from './scene.js';
import { seedsAsSql } from './seeds.js';
import { Lane } from './server.js';
import { sqlName, sqlText } from './sql.js';

const mostPoints = 250_000;
const lane = new Lane('paths');

// `color` is "speed", "time" or a field's { name, components }. `frozen` asks for streamlines.
export const tracing = {};

export function resetTracing({ velocity }) {
  lane.cancel();
  Object.assign(tracing, { field: velocity, dt: null, steps: null, method: 'rk4', frozen: false, color: 'speed' });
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
  const named = Object.entries(options).filter(([, value]) => value !== null).map((pair) => pair.join(' => '));
  return `trace(${sqlText(scene.path)},\n           seeds => ${seeds},\n           ${named.join(', ')})`;
}

function fetchRows(every) {
  const { name, components } = tracing.color;
  const value = !name ? '' : `, ${components > 1 ? 'norm' : ''}(${sqlName(name)}) AS value`;
  return lane.table({ sql: `SELECT part_id, time, point${value} FROM tally(${traceRelation(every)})`, limit: mostPoints });
}

// Each line is { points, times, values }.
function linesOf({ part_id: ids, time, point, value }) {
  const lines = new Map();
  ids.forEach((id, row) => {
    if (!lines.has(id)) lines.set(id, { points: [], times: [], values: [] });
    const line = lines.get(id);
    line.points.push(point[row]);
    line.times.push(time[row]);
    line.values.push(value ? value[row] ?? NaN : time[row]);
  });
  return [...lines.values()];
}

function speedsAlong({ points, times }) {
  return points.map((_, i) => {
    const [a, b] = [Math.max(0, i - 1), Math.min(points.length - 1, i + 1)];
    return Math.hypot(...points[a].map((own, axis) => own - points[b][axis])) / Math.abs(times[b] - times[a]);
  });
}

// A few extreme points must not use up the colours.
function usualSpan(lines) {
  const sorted = Float64Array.from(lines.flatMap(({ values }) => values.filter(Number.isFinite))).sort();
  return spanOf([0.002, 0.998].map((share) => sorted[Math.round(share * (sorted.length - 1))]));
}

async function fetchPaths() {
  let every = 1;
  let table = await fetchRows(every);
  if (table.rows > mostPoints) {
    every = Math.ceil((1.5 * table.rows) / mostPoints);
    table = await fetchRows(every);
  }
  const lines = linesOf(table.values);
  if (tracing.color === 'speed') for (const line of lines) line.values = speedsAlong(line);
  const remarks = [...table.notes, ...table.warnings];
  if (every > 1) remarks.push(`One step in ${every} is drawn. A download has all.`);
  if (table.rows > mostPoints) remarks.push('Only the first paths are drawn.');
  return {
    lines: lines.filter(({ points }) => points.length > 1),
    span: usualSpan(lines),
    title: tracing.color.name ?? tracing.color,
    moveInTime: scene.data.times.length > 1 && !tracing.frozen,
    relation: traceRelation(),
    remarks,
  };
}

let latest = Promise.resolve();
export const pathsAreReady = () => latest;

export function trace() {
  latest = attempt('paths', async () => {
    scene.paths = traceRelation() ? await attend('Tracing', lane, fetchPaths()) : null;
    emit('paths');
  });
}

export const downloadPaths = (extension) =>
  attempt('save', async () => {
    const answer = lane.call('download', { sql: `SELECT * FROM ${scene.paths.relation}`, extension });
    download(`paths.${extension}`, (await attend('Saving', lane, answer)).blob);
  });
