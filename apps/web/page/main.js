// Puts the page together, and opens what the command line named.

import { startConsole } from './console.js';
import { showDataPanel, startDataPanel } from './data_panel.js';
import { byId, element, followPointer } from './dom.js';
import { chooseFile } from './file_dialog.js';
import { startFlowPanel } from './flow_panel.js';
import { startGridPanel } from './grid_panel.js';
import { attempt } from './messages.js';
import { startNavigation } from './navigation.js';
import { openData, openSpec } from './opening.js';
import { startOverlay } from './overlay.js';
import { pictureLane } from './pictures.js';
import { startSaving } from './saving.js';
import { emit, on, scene } from './scene.js';
import { startScenePanel } from './scene_panel.js';
import { call } from './server.js';
import { sqlText } from './sql.js';
import { startTimeBar } from './time_bar.js';
import { startVolumePanel } from './volume_panel.js';
import { button, makeTabs } from './widgets.js';

async function openEntry({ path, kind }, options) {
  if (/\.xml$/i.test(path)) await openSpec({ path });
  else if (/\.sql$/i.test(path))
    await attempt('data', async () => emit('query', (await call('file-text', { path })).text));
  else if (kind === 'table') emit('query', `SELECT * FROM ${sqlText(path)}`);
  else await openData(path, options);
}

// Of the files on the browser's own machine, only small texts can be used.
const openOwnFile = (file) =>
  attempt('data', async () => {
    if (!/\.(xml|sql)$/i.test(file.name) || file.size > 4 << 20) {
      throw new Error(
        `"${file.name}" is no visSpec or query; data must lie in a folder that the server serves`,
      );
    }
    const text = await file.text();
    if (/\.sql$/i.test(file.name)) emit('query', text);
    else openSpec({ text });
  });

function startOpening() {
  const picker = element('input', {
    type: 'file',
    accept: '.xml,.sql',
    id: 'own-file',
    hidden: true,
  });
  picker.onchange = () => {
    byId('files').close();
    openOwnFile(picker.files[0]);
    picker.value = '';
  };
  const open = () =>
    chooseFile('Open', ['data', 'exNode', 'visSpec', 'table', 'query'], openEntry, [
      button('Upload a visSpec…', () => picker.click()),
      picker,
    ]);
  byId('open').onclick = byId('welcome').querySelector('button').onclick = open;
  byId('open').disabled = false;
  addEventListener(
    'dragover',
    (event) => event.dataTransfer.types.includes('Files') && event.preventDefault(),
  );
  addEventListener('drop', (event) => {
    if (event.dataTransfer.files.length === 0) return;
    event.preventDefault();
    openOwnFile(event.dataTransfer.files[0]);
  });
}

function startTabs() {
  const showSide = makeTabs(byId('side-tabs'), {
    shown(id) {
      scene.shows.seeds = id === 'flow-panel';
      emit('overlay');
      emit('camera');
      showDataPanel();
    },
  });
  const showDrawer = makeTabs(byId('drawer-tabs'), {
    closable: true,
    shown: (id) => (byId('drawer-grip').hidden = !id),
  });
  on('data', ({ showsFlow }) => {
    byId('welcome').hidden = true;
    showSide(showsFlow ? 'flow-panel' : 'volume-panel');
  });
  on('query', () => showDrawer('console'));
  byId('drawer-grip').onpointerdown = (start) =>
    followPointer(start.target, start, ({ clientY }) =>
      byId('drawer').style.setProperty(
        '--drawer-height',
        `${Math.max(100, innerHeight - clientY - 34)}px`,
      ),
    );
}

async function readColorMaps() {
  const { values } = await pictureLane.table({ sql: 'SELECT * FROM color_maps()' });
  values.name.forEach((name, i) => {
    const stop = {
      value: values.position[i],
      rgb: [values.red[i], values.green[i], values.blue[i]],
    };
    scene.colorMaps.set(name, [...(scene.colorMaps.get(name) ?? []), stop]);
  });
}

for (const start of [
  startNavigation,
  startOverlay,
  startVolumePanel,
  startFlowPanel,
  startScenePanel,
  startDataPanel,
  startTimeBar,
  startConsole,
  startGridPanel,
  startSaving,
  startTabs,
]) {
  start();
}

attempt('start', async () => {
  const [{ data, kind, view, field, folders }] = await Promise.all([
    call('start'),
    readColorMaps(),
  ]);
  scene.folders = folders;
  startOpening();
  if (data) await openEntry({ path: data, kind }, { view, field });
  byId('welcome').hidden = scene.data !== null;
});
