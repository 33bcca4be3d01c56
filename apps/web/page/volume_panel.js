// The controls of a volume: its field, transfer function, isosurfaces and clipping.

import { respanned } from './colors.js';
import { byId, fill } from './dom.js';
import { addSurface, boneColor, modeOf, modes, placeSlice, setMode } from './modes.js';
import { spanOf } from './numbers.js';
import { curveOf, intervalsOf, thickened } from './opacity.js';
import { showField } from './opening.js';
import { emit, fieldChoices, on, scene } from './scene.js';
import { TransferEditor } from './transfer_editor.js';
import { axes, between, dot, scaled, unit } from './vectors.js';
import {
  button,
  checkbox,
  colorInput,
  numberInput,
  quiet,
  row,
  section,
  segments,
  select,
  slider,
} from './widgets.js';

const mostSurfaces = 16;
const axisChoices = [
  [0, 'X'],
  [1, 'Y'],
  [2, 'Z'],
];

let editor;

const changed = (goesOn = false) => emit('look', goesOn);

function rebuild() {
  showPanel();
  changed();
}

function fieldSection() {
  const show = (wanted) => {
    scene.shows.volume = wanted;
    if (wanted && !scene.spec) showField(scene.field);
    else rebuild();
  };
  return section(
    null,
    row(
      'Field',
      select([...fieldChoices()], scene.field, showField, { id: 'field' }),
      checkbox('Show', scene.shows.volume, show, { id: 'show-volume' }),
    ),
    scene.shows.volume &&
      scene.spec &&
      segments(modes, modeOf(scene.spec), chooseMode, { id: 'mode' }),
  );
}

function chooseMode(mode) {
  setMode(scene.spec, mode);
  rebuild();
}

function changeCurve(spec, change) {
  if (spec.intervals.length > 0)
    spec.intervals = intervalsOf(change(curveOf(spec.intervals, spec.scale)));
}

function transferSection(spec) {
  const recolor = (stops) => {
    spec.colors = stops;
    editor.reload();
    changed();
  };
  const setEnd = (end) => (value) => {
    const scale = spec.scale.with(end, value);
    spec.colors = respanned(spec.colors, spec.scale, scale);
    changeCurve(spec, (curve) => respanned(curve, spec.scale, scale));
    spec.scale = scale;
    editor.reload();
    changed();
  };
  const thicken = (factor) => () => {
    changeCurve(spec, (curve) => thickened(curve, factor));
    editor.reload();
    changed();
  };
  const own = spec.colors;
  const ownScale = spec.scale;
  const chooseMap = (name) =>
    recolor(
      name
        ? respanned(scene.colorMaps.get(name), [0, 1], spec.scale)
        : respanned(own, ownScale, spec.scale),
    );
  const reverse = () =>
    recolor(respanned(spec.colors, spec.scale, spec.scale.toReversed()).reverse());
  return section(
    'Transfer function',
    editor.elements,
    row(
      'Colours',
      select([[null, 'As opened'], ...scene.colorMaps.keys()], null, chooseMap, {
        id: 'color-map',
      }),
      button('Reverse', reverse, { className: 'own' }),
    ),
    row(
      'Range',
      numberInput(spec.scale[0], setEnd(0), { accepts: (value) => value < spec.scale[1] }),
      numberInput(spec.scale[1], setEnd(1), { accepts: (value) => value > spec.scale[0] }),
    ),
    modeOf(spec) !== 'maximum' &&
      row(
        'Opacity',
        button('Less', thicken(1 / 1.6)),
        button('More', thicken(1.6)),
        button('Reset', () => showField(scene.field), {
          title: 'Derive the whole look from the data again',
        }),
      ),
  );
}

function surfaceRows(spec, surface, at) {
  const edit =
    (name) =>
    (value, goesOn = true) => {
      spec.surfaces = spec.surfaces.with(at, { ...spec.surfaces[at], [name]: value });
      editor.reload();
      changed(goesOn);
    };
  const remove = () => {
    spec.surfaces = spec.surfaces.toSpliced(at, 1);
    if (spec.surfaces.length === 0 && modeOf(spec) === 'surfaces') chooseMode('composite');
    else rebuild();
  };
  const span = spanOf([...scene.histogram.span, ...spec.scale]);
  return [
    row(
      'Isovalue',
      slider(surface.value, span, edit('value'), { id: `isovalue-${at}`, unbounded: true }),
    ),
    row(
      'Opacity',
      slider(surface.opacity, [0, 1], edit('opacity'))[0],
      colorInput(surface.rgb ?? boneColor, edit('rgb')),
      button('Remove', remove, { className: 'own' }),
    ),
  ];
}

function surfaceSection(spec) {
  const add = () => {
    addSurface(spec);
    rebuild();
  };
  return section(
    'Isosurfaces',
    spec.surfaces.map((surface, at) => surfaceRows(spec, surface, at)),
    button('Add an isosurface', add, {
      id: 'add-surface',
      disabled: spec.surfaces.length >= mostSurfaces,
    }),
  );
}

// The page moves the visSpec's first plane, and leaves any others.
function clipSection(spec) {
  const [plane, ...others] = spec.clips;
  const { low, high } = scene.data;
  const set = (clip) => (spec.clips = clip ? [clip, ...others] : others);
  const axis = plane
    ? axes.findIndex((own) => Math.abs(dot(own, unit(plane.normal))) > 1 - 1e-9)
    : null;
  const choose = (wanted) => {
    // The side that faces the camera goes.
    const side = wanted !== null && (-Math.sign(scene.camera.directions().forward[wanted]) || 1);
    set(side && { point: between(low, high, 0.5), normal: scaled(axes[wanted], side) });
    rebuild();
  };
  const flip = () => {
    set({ ...spec.clips[0], normal: scaled(spec.clips[0].normal, -1) });
    changed();
  };
  const move = (value, goesOn) => {
    set({ ...spec.clips[0], point: plane.point.with(axis, value) });
    changed(goesOn);
  };
  return section(
    'Clipping',
    row(
      'Plane',
      segments([[null, 'None'], ...axisChoices], axis, choose, { id: 'clip' }),
      button('Flip', flip, { className: 'own', disabled: !plane }),
    ),
    plane &&
      axis >= 0 &&
      row(
        'Position',
        slider(plane.point[axis], spanOf([low[axis], high[axis]]), move, { unbounded: true }),
      ),
  );
}

function sliceSection(spec) {
  const { low, high } = scene.data;
  const [first, second] = spec.clips;
  const axis = first.normal.map(Math.abs).indexOf(Math.max(...first.normal.map(Math.abs)));
  const choose = (wanted) => {
    placeSlice(spec, wanted, (low[wanted] + high[wanted]) / 2);
    rebuild();
  };
  const move = (value, goesOn) => {
    placeSlice(spec, axis, value);
    changed(goesOn);
  };
  return section(
    'Slice',
    row('Across', segments(axisChoices, axis, choose, { id: 'slice' })),
    row(
      'Position',
      slider((first.point[axis] + second.point[axis]) / 2, spanOf([low[axis], high[axis]]), move, {
        unbounded: true,
      }),
    ),
  );
}

function showPanel() {
  const { data, spec } = scene;
  if (!data?.fields.length)
    return fill(
      byId('volume-panel'),
      quiet(data ? 'This data set has no fields.' : 'Nothing is open.'),
    );
  if (!scene.shows.volume || !spec) {
    return fill(
      byId('volume-panel'),
      fieldSection(),
      quiet('Show a field to see it as a volume, with isosurfaces and clipping.'),
    );
  }
  editor = new TransferEditor(spec, scene.histogram, changed);
  const sections = {
    composite: [transferSection, surfaceSection, clipSection],
    maximum: [transferSection, clipSection],
    surfaces: [surfaceSection, clipSection],
    slice: [sliceSection, transferSection],
  };
  fill(
    byId('volume-panel'),
    fieldSection(),
    sections[modeOf(spec)].map((make) => make(spec)),
  );
}

export function startVolumePanel() {
  on('data', showPanel);
  on('spec', showPanel);
  showPanel();
}
