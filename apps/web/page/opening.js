// Opens a data set, a field of it, or a visSpec.

import { Camera } from './camera.js';
import { respanned } from './colors.js';
import { byId } from './dom.js';
import { attempt, attend, showWarnings } from './messages.js';
import { spanOf } from './numbers.js';
import { pictureLane } from './pictures.js';
import { emit, fieldChoices, scene, sceneTime } from './scene.js';
import { sqlBlocks } from './sql.js';
import { scaled } from './vectors.js';
import { VisSpec } from './vis_spec.js';

let latestLoad = 0;

// Work on the pictures' lane, which leaves the data warm for them.
async function load(label, action) {
  const own = ++latestLoad;
  scene.loading = true;
  emit('look');
  await attempt('data', () => attend(label, pictureLane, action()));
  if (own !== latestLoad) return;
  scene.loading = false;
  scene.shows.volume &&= scene.spec !== null;
  emit('spec');
  emit('look');
}

export function framingCamera(outward, up) {
  const { clientWidth, clientHeight } = byId('viewport');
  return Camera.framing(scene.data, outward, up, clientWidth / clientHeight);
}

function firstCamera({ flatNormal }) {
  if (!flatNormal) return framingCamera([0.6, -1, 0.55], [0, 0, 1]);
  const facesZ = Math.abs(flatNormal[2]) > 0.9;
  const camera = facesZ
    ? framingCamera([0, 0, 1], [0, 1, 0])
    : framingCamera(scaled(flatNormal, -1), [0, 0, 1]);
  camera.setOrthographic(true);
  return camera;
}

async function countValues(field, span = [null, null]) {
  const { values } = await pictureLane.table({
    sql: `SELECT low, high, count FROM histogram((SELECT * FROM ${sqlBlocks(scene.path, field)} WHERE time = $time),
          bins => 128${span[0] === null ? '' : ', low => $low, high => $high'})`,
    parameters: { time: sceneTime(), low: span[0], high: span[1] },
  });
  return { span: spanOf([...values.low, ...values.high]), counts: values.count };
}

// Over all values, unless a few stray ones would leave little room for those that are shown.
async function histogramFor(field, [low, high]) {
  const whole = await countValues(field);
  if (high - low > 0.25 * (whole.span[1] - whole.span[0])) return whole;
  const margin = (high - low) / 2;
  return countValues(
    field,
    spanOf([
      Math.max(whole.span[0], low - margin),
      low,
      high,
      Math.min(whole.span[1], high + margin),
    ]),
  );
}

// A source is { path } or { text }; without one, all comes from the data.
async function readSpec(field, source) {
  const given = source?.path ? 'visspec($view)' : source ? 'parse_visspec($view)' : 'visspec()';
  const { values, warnings } = await pictureLane.table({
    sql: `SELECT complete_visspec(block, ${given}, field => $field) AS text
          FROM ${sqlBlocks(scene.path, field)} WHERE time = $time LIMIT 1`,
    parameters: { field, time: sceneTime(), view: source?.path ?? source?.text },
  });
  showWarnings('spec', warnings);
  return new VisSpec(values.text[0]);
}

async function showVolume(field, source, takesCamera) {
  const spec = await readSpec(field, source);
  // One with only isosurfaces comes without the scale and colours that the controls need.
  if (source && (spec.scale.includes(null) || spec.colors.length === 0)) {
    const usual = await readSpec(field, null);
    if (spec.scale.includes(null)) spec.scale = usual.scale;
    if (spec.colors.length === 0) spec.colors = respanned(usual.colors, usual.scale, spec.scale);
  }
  const histogram = await histogramFor(field, spec.scale);
  Object.assign(scene, { field, spec, histogram });
  scene.shows.volume = true;
  if (source) scene.background = spec.background;
  if (takesCamera) [scene.camera, scene.homeCamera] = [spec.camera, spec.camera];
  if (spec.cameraCount > 1)
    showWarnings('camera', [
      'This visSpec has a camera path. The page keeps only its first camera.',
    ]);
}

// A visSpec names no data set, so this one may lack its field.
function fieldNamedIn(text) {
  const name = text.trimStart().startsWith('<') ? new VisSpec(text).field : null;
  const choices = [...fieldChoices().keys()];
  const found = choices.find((own) => own.toLowerCase() === name?.toLowerCase());
  const formatHasNames = choices.length !== 1 || choices[0] !== 'value';
  if (name && !found && formatHasNames) {
    showWarnings('field', [
      `The visSpec is for the field "${name}", which this data set lacks. It shows "${scene.field}".`,
    ]);
  }
  return found;
}

async function showSpec(source, field) {
  const text = source.text ?? (await pictureLane.call('file-text', source)).text;
  await showVolume(field ?? fieldNamedIn(text) ?? scene.field, source, true);
}

export const showField = (field) => load('Reading', () => showVolume(field, null, false));

export const openSpec = (source) =>
  load('Reading', async () => {
    if (!scene.data) throw new Error('open a data set first, and then its visSpec');
    await showSpec(source);
  });

export const openData = (path, { view, field } = {}) =>
  load('Opening', async () => {
    const data = await pictureLane.call('data', { path });
    showWarnings('data', data.warnings);
    const scalars = data.fields.filter(({ components }) => components === 1);
    const usual = scalars.find(({ preferred }) => preferred) ?? scalars[0] ?? data.fields[0];
    const showsFlow = data.velocity !== null && !view && !field;
    Object.assign(scene, {
      path,
      data,
      field: usual?.name ?? null,
      spec: null,
      timeIndex: 0,
      paths: null,
    });
    Object.assign(scene.shows, { volume: false, outline: showsFlow || !usual });
    scene.camera = firstCamera(data);
    scene.homeCamera = scene.camera.copy();
    emit('data', { showsFlow });
    if (view) await showSpec({ path: view }, field || null);
    else if (!showsFlow && usual) await showVolume(field || usual.name, null, true);
  });
