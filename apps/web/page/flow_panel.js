// The controls of a flow: its seeds, the trace, and how the paths look.

import { byId, element, fill } from './dom.js';
import { chooseFile } from './file_dialog.js';
import { emit, on, scene } from './scene.js';
import { firstSeeds, pointsOf, shapes } from './seeds.js';
import { resetTracing, trace, traceRelation, tracing } from './tracing.js';
import {
  button,
  checkbox,
  numberInput,
  quiet,
  row,
  section,
  segments,
  select,
  slider,
} from './widgets.js';

// A field cannot be sampled under the name of a column that paths already have.
const ownColumns = /^(part_id|step|time|point|x|y|z|status|patch)$/i;
const mostSeeds = 100_000;
const remarks = element('p', { className: 'quiet', id: 'trace-remarks' });

function retrace() {
  emit('overlay');
  trace();
}

// A control's handler, which sets a property and traces again.
const setting =
  (target, name, rebuilds = false) =>
  (value) => {
    target[name] = value;
    if (rebuilds) showPanel();
    retrace();
  };

const wholeUpTo = (most) => (value) => Number.isInteger(value) && value >= 1 && value <= most;

function shapeRows(seeds) {
  const points = pointsOf(seeds);
  const count = row(
    'Count',
    numberInput(seeds.count, setting(seeds, 'count'), {
      id: 'seed-count',
      accepts: wholeUpTo(mostSeeds),
    }),
  );
  if (seeds.shape === 'points') {
    return [
      quiet('Click in the picture to place a seed, and drag one to move it.'),
      button('Remove all', () => setting(seeds.points, 'points', true)([]), {
        disabled: points.length === 0,
      }),
    ];
  }
  if (seeds.shape === 'file') {
    const choose = () =>
      chooseFile('Seeds', ['table', 'data'], ({ path }) => setting(seeds, 'file', true)(path));
    return row('File', button(seeds.file?.split('/').at(-1) ?? 'Choose…', choose));
  }
  if (seeds.shape === 'patch')
    return [row('Patch', select(scene.data.patches, seeds.patch, setting(seeds, 'patch'))), count];
  return [
    shapes[seeds.shape].names.map((name, i) =>
      row(
        name,
        points[i].map((value, axis) =>
          numberInput(value, setting(points[i], axis), { title: 'xyz'[axis] }),
        ),
      ),
    ),
    seeds.shape === 'sphere' &&
      row(
        'Radius',
        numberInput(seeds.radius, setting(seeds, 'radius'), { accepts: (value) => value >= 0 }),
      ),
    count,
  ];
}

function seedSection(seeds) {
  const choices = Object.entries(shapes)
    .map(([name, { label }]) => [name, label])
    .filter(([name]) => name !== 'patch' || scene.data.patches.length > 0);
  return section(
    'Seeds',
    row('Shape', select(choices, seeds.shape, setting(seeds, 'shape', true), { id: 'seed-shape' })),
    shapeRows(seeds),
  );
}

function traceSection({ fields, velocity, times }) {
  const vectors = new Set([
    velocity,
    ...fields.filter(({ components }) => components === 3).map(({ name }) => name),
  ]);
  const auto = { placeholder: 'automatic' };
  return section(
    'Trace',
    row(
      'Velocity',
      select([...vectors].filter(Boolean), tracing.field, setting(tracing, 'field')),
      select(
        [
          ['rk4', 'RK4'],
          ['rk45', 'RK45'],
          ['euler', 'Euler'],
        ],
        tracing.method,
        setting(tracing, 'method'),
        { className: 'own', ariaLabel: 'Method' },
      ),
    ),
    times.length > 1 &&
      row(
        'Lines',
        segments(
          [
            [false, 'Pathlines'],
            [true, 'Streamlines'],
          ],
          tracing.frozen,
          setting(tracing, 'frozen'),
        ),
      ),
    row(
      'Time step',
      numberInput(tracing.dt, setting(tracing, 'dt'), {
        ...auto,
        id: 'dt',
        title: 'A negative step traces backward',
        accepts: (dt) => dt !== 0,
      }),
    ),
    row(
      'Steps',
      numberInput(tracing.steps, setting(tracing, 'steps'), {
        ...auto,
        id: 'steps',
        accepts: wholeUpTo(1e9),
      }),
    ),
    row(
      null,
      button('Trace', trace, { id: 'trace', className: 'primary' }),
      button(
        'Edit as a query',
        () => traceRelation() && emit('query', `SELECT *\nFROM ${traceRelation()}`),
      ),
    ),
    remarks,
  );
}

function lookSection({ fields }) {
  const look = scene.pathLook;
  const redrawing = (target, name) => (value, goesOn) => {
    target[name] = value;
    emit('look', goesOn);
  };
  const colors = [
    'speed',
    'time',
    ...fields
      .filter(({ name, components }) => components <= 3 && !ownColumns.test(name))
      .map((field) => [field, field.name]),
  ];
  return section(
    'Paths',
    row(
      'Colour by',
      select(colors, tracing.color, setting(tracing, 'color'), { id: 'path-color' }),
      select([...scene.colorMaps.keys()], look.map, redrawing(look, 'map')),
    ),
    row(
      'Width',
      slider(look.radius, [0.5, 5], redrawing(look, 'radius'))[0],
      checkbox('Show', scene.shows.paths, redrawing(scene.shows, 'paths')),
    ),
    row(
      'Volume',
      segments(
        [
          [true, 'Around paths'],
          [false, 'Behind paths'],
        ],
        look.inVolume,
        redrawing(look, 'inVolume'),
      ),
    ),
  );
}

function showPanel() {
  const { data, seeds } = scene;
  if (!seeds)
    return fill(
      byId('flow-panel'),
      quiet(data ? 'This data set has no velocity to trace.' : 'Nothing is open.'),
    );
  fill(byId('flow-panel'), seedSection(seeds), traceSection(data), lookSection(data));
}

export function startFlowPanel() {
  on('data', ({ showsFlow }) => {
    scene.seeds = scene.data.velocity === null ? null : firstSeeds(scene.path, scene.data);
    resetTracing(scene.data);
    // A flat field is an opaque sheet, which would hide the paths within it.
    scene.pathLook.inVolume = scene.data.flatNormal === null;
    remarks.textContent = '';
    showPanel();
    if (showsFlow) trace();
  });
  on('seeds', () => {
    showPanel();
    trace();
  });
  on('time', () => tracing.frozen && trace());
  on('paths', () =>
    fill(
      remarks,
      scene.paths?.remarks.map((line) => element('div', {}, line)),
    ),
  );
  showPanel();
}
