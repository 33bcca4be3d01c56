// The nodes, their measured speed, and their tasks on a time line.

import { byId, element, fill, svgElement } from './dom.js';
import { duration, shortNumber } from './numbers.js';
import { scene } from './scene.js';
import { call } from './server.js';
import { quiet } from './widgets.js';

const windowSeconds = 5;
const mostTracks = 5; // a node has a few tasks queued at once
const pauseSeconds = 0.05; // stands for any idle time
let nodes = [];
let tries = [];
let drawn = '';

const sum = (list, of) => list.reduce((total, one) => total + of(one), 0);

// Queued tasks overlap, so each counts from the end of the one before.
function busySeconds(used) {
  let free = 0;
  return sum(
    used.toSorted((a, b) => a.end - b.end),
    ({ begin, end }) => {
      const seconds = end - Math.max(begin, free);
      free = end;
      return seconds;
    },
  );
}

// Units of work can be compared only within a query. So a node's speed is the time that its work
// would have taken at each query's mean pace, over the time that it did take.
function speedsByNode() {
  const totals = new Map();
  for (const used of Map.groupBy(
    tries.filter(({ state }) => state === 'used'),
    ({ query }) => query,
  ).values()) {
    const shares = [...Map.groupBy(used, ({ node }) => node)].map(([node, own]) => ({
      node,
      units: sum(own, ({ units }) => units),
      seconds: busySeconds(own),
    }));
    const pace = sum(shares, ({ seconds }) => seconds) / sum(shares, ({ units }) => units);
    for (const { node, units, seconds } of shares) {
      const [due, taken] = totals.get(node) ?? [0, 0];
      totals.set(node, [due + units * pace, taken + seconds]);
    }
  }
  return new Map(
    [...totals].map(([node, [due, taken]]) => [node, due / taken]).filter(([, speed]) => speed > 0),
  );
}

// The latest tries, on a clock that stands nearly still while no task runs.
function withoutIdleTime() {
  let [busyUntil, idle] = [0, 0];
  const all = tries.map((one) => {
    idle += Math.max(0, one.begin - busyUntil - pauseSeconds);
    busyUntil = Math.max(busyUntil, one.end);
    return { ...one, begin: one.begin - idle, end: one.end - idle };
  });
  const to = busyUntil - idle;
  const latest = all.filter(({ end }) => end >= to - windowSeconds);
  return { latest, from: latest[0]?.begin ?? 0, to };
}

function timeline(name, { latest, from, to }) {
  const freeAt = [];
  const placed = latest
    .filter(({ node }) => node === name)
    .map((one) => {
      const free = freeAt.findIndex((at) => at <= one.begin);
      const track =
        free >= 0
          ? free
          : freeAt.length < mostTracks
            ? freeAt.length
            : freeAt.indexOf(Math.min(...freeAt));
      freeAt[track] = one.end;
      return { ...one, track };
    });
  const share = (seconds) => (100 * seconds) / (to - from || 1);
  const pitch = 30 / freeAt.length;
  return svgElement(
    'svg',
    {},
    placed.map(({ state, duplicate, task, begin, end, track }) =>
      svgElement(
        'rect',
        {
          class: `try ${state} ${duplicate ? 'duplicate' : ''}`,
          x: `${share(begin - from)}%`,
          width: `${Math.max(0.25, share(end - begin) - 0.2)}%`,
          y: 5 + pitch * track,
          height: pitch - 2,
          rx: 1.5,
        },
        svgElement(
          'title',
          {},
          `Task ${task}${duplicate ? ', a duplicate' : ''}: ${state}, ${duration(1000 * (end - begin))}`,
        ),
      ),
    ),
  );
}

function nodeRow(node, speed, fastest, work) {
  const own = tries.filter((one) => one.node === node.name);
  const count = (name, test) =>
    element('td', { className: `count ${name}` }, String(own.filter(test).length));
  const state = node.up ? 'up' : 'down';
  return element(
    'tr',
    {},
    element(
      'td',
      { className: `light ${state}`, title: node.up ? node.address : node.reason },
      node.name,
      !node.up && element('span', { className: 'quiet' }, ' down'),
    ),
    element(
      'td',
      { title: 'Against the mean of the nodes, on the same queries' },
      speed
        ? [element('meter', { value: speed / fastest }), `${speed.toFixed(2)}×`]
        : element('span', { className: 'quiet' }, 'not measured'),
    ),
    count('done', (one) => one.state === 'used'),
    count('lost', (one) => one.state === 'failed'),
    count('again', (one) => one.duplicate),
    element('td', { className: 'timeline' }, timeline(node.name, work)),
  );
}

function draw() {
  // Redrawing would take a tooltip away.
  const state = JSON.stringify([nodes, tries]);
  if (state === drawn) return;
  drawn = state;
  // A query in the console may have run on the depots of another exNode.
  const others = [...new Set(tries.map(({ node }) => node))].filter(
    (name) => !nodes.some((node) => node.name === name),
  );
  const all = [...nodes, ...others.map((name) => ({ name, address: name, up: true }))];
  if (all.length === 0) {
    return fill(
      byId('grid-panel'),
      quiet(
        'All work runs on this machine. Open an exNode, or start codims view with --grid FILE, to see nodes and their tasks here.',
      ),
    );
  }
  const work = withoutIdleTime();
  const speeds = speedsByNode();
  const key = ['running', 'used', 'duplicate', 'discarded', 'failed'].map((kind) =>
    element('span', { className: `light ${kind}` }, kind),
  );
  fill(
    byId('grid-panel'),
    element(
      'table',
      {},
      element(
        'tr',
        {},
        ['Node', 'Speed'].map((text) => element('th', {}, text)),
        ['Used', 'Failed', 'Duplicates'].map((text) => element('th', { className: 'count' }, text)),
        element(
          'th',
          { className: 'timeline' },
          `Last ${shortNumber(work.to - work.from, 2)} s of work`,
          key,
        ),
      ),
      all.map((node) => nodeRow(node, speeds.get(node.name), Math.max(...speeds.values()), work)),
    ),
  );
}

// Asks again and again while the panel can be seen. Other requests report a server that has gone.
async function keepAsking(ms, ask) {
  for (;;) {
    const visible = !byId('grid-panel').hidden && !document.hidden;
    if (visible) await ask().then(draw, () => {});
    await new Promise((resolve) => setTimeout(resolve, visible ? ms : 100));
  }
}

export function startGridPanel() {
  keepAsking(250, async () => (tries = await call('tasks')));
  keepAsking(1500, async () => (nodes = await call('nodes', { path: scene.path ?? '' })));
}
