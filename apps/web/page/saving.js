// The Save menu. Everything goes to the browser's downloads.

import { hexOfRgb } from './colors.js';
import { byId, download, element } from './dom.js';
import { attempt } from './messages.js';
import { drawOverlay } from './overlay.js';
import { pictureIsReady, renderOptions, shown, specText } from './pictures.js';
import { emit, scene, showsPaths, showsVolume } from './scene.js';
import { call } from './server.js';
import { downloadPaths, pathsAreReady } from './tracing.js';
import { makeMenu } from './widgets.js';

const stem = () =>
  scene.path
    .split('/')
    .at(-1)
    .split('.')[0]
    .replace(/\[0-9]|[*?]/g, '') || 'view';

// After a picture that failed or was cancelled, the screen still shows an earlier scene.
async function requirePicture() {
  await pictureIsReady();
  if (showsVolume() && !shown.full)
    throw new Error('there is no picture to save: the last was not finished');
}

async function savePicture() {
  await requirePicture();
  download(`${stem()}.png`, shown.blob);
}

async function saveFigure() {
  await pathsAreReady();
  await requirePicture();
  const overlay = drawOverlay({ seeds: false });
  const { width, height } = overlay;
  const figure = element('canvas', { width, height });
  const context = figure.getContext('2d');
  context.fillStyle = hexOfRgb(scene.background);
  context.fillRect(0, 0, width, height);
  for (const layer of [byId('picture'), overlay]) context.drawImage(layer, 0, 0, width, height);
  emit('overlay');
  figure.toBlob((blob) => download(`${stem()}-figure.png`, blob));
}

// The one whose rows are what the page shows.
async function sceneQuery() {
  if (showsVolume()) return (await call('query-text', { render: renderOptions() })).text;
  return `SELECT *\nFROM ${scene.paths.relation}`;
}

async function saveQuery() {
  const command = `codims query -f FILE -o ${showsVolume() ? 'picture.png' : 'paths.vtp'}`;
  download(
    `${stem()}.sql`,
    `-- In the folder that was served, run: ${command}\n${await sceneQuery()};\n`,
  );
}

export function startSaving() {
  const item = (id, text, detail, possible, save) => ({
    id,
    text,
    detail,
    disabled: !possible,
    choose: () => attempt('save', save),
  });
  makeMenu(byId('save'), () => [
    item('save-spec', 'visSpec', '.xml', showsVolume(), () =>
      download(`${stem()}.xml`, specText()),
    ),
    item('save-picture', 'Picture of the volume', '.png', showsVolume(), savePicture),
    item('save-figure', 'Figure, with legend and axes', '.png', scene.data, saveFigure),
    item(
      'save-query',
      'Query behind the picture',
      '.sql',
      showsVolume() || showsPaths(),
      saveQuery,
    ),
    item('save-paths', 'Paths, for ParaView', '.vtp', showsPaths(), () => downloadPaths('vtp')),
    item('save-path-table', 'Paths, as a table', '.csv', showsPaths(), () => downloadPaths('csv')),
  ]);
}
