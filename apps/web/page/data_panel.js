// What the data set holds: a line in the header, and all that `codims info` says.

import { byId, element, fill } from './dom.js';
import { describeError } from './messages.js';
import { counted } from './numbers.js';
import { on, scene } from './scene.js';
import { Lane } from './server.js';
import { quiet, section } from './widgets.js';

const lane = new Lane('info');
let described = null;

// It reads every field, so it waits until the panel is opened.
export async function showDataPanel() {
  const panel = byId('data-panel');
  if (panel.hidden || (described && described === scene.data)) return;
  described = scene.data;
  fill(panel, quiet(scene.data ? 'Reading…' : 'Nothing is open.'));
  if (!scene.data) return;
  try {
    const { values } = await lane.table({
      sql: 'SELECT * FROM info($path)',
      parameters: { path: scene.path },
    });
    const facts = [
      ['file', scene.path],
      ...values.property.map((name, i) => [name, values.value[i]]),
    ];
    fill(
      panel,
      section(
        null,
        element(
          'dl',
          { className: 'facts' },
          facts.map(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]),
        ),
      ),
    );
  } catch (error) {
    if (!error.cancelled) fill(panel, section(null, describeError(error)));
  }
}

export function startDataPanel() {
  on('data', () => {
    const { size, cells, times } = scene.data;
    const name = scene.path.split('/').at(-1);
    document.title = `${name} · CoDIMS`;
    byId('data-name').textContent = name;
    byId('data-summary').textContent = [
      size ? `${size.join(' × ')} grid` : `mesh of ${counted(cells, 'cell')}`,
      times.length > 1 && counted(times.length, 'snapshot'),
    ]
      .filter(Boolean)
      .join(' · ');
    showDataPanel();
  });
}
