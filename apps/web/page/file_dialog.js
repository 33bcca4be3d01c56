// Chooses a file under the folders that the server serves.

import { byId, element, fill } from './dom.js';
import { describeError } from './messages.js';
import { byteSize } from './numbers.js';
import { scene } from './scene.js';
import { call } from './server.js';
import { button, quiet, select } from './widgets.js';

const collator = new Intl.Collator(undefined, { numeric: true });
let lastFolder = null;

// Files that differ only in their last number get one pattern, and themselves go to the end. No
// series is offered if its pattern would also match other files.
function withSeries(entries, names) {
  const patternOf = ({ kind, path }) =>
    kind === 'data' && !/[*?[]/.test(path) ? path.replace(/\d+(?=\.[a-z.]+$)/i, '[0-9]*') : path;
  const [first, last] = [[], []];
  for (const [path, files] of Map.groupBy(entries, patternOf)) {
    const [head, tail] = path.split('/').at(-1).split('[0-9]*');
    const matches = (name) =>
      name.startsWith(head) && /\d/.test(name[head.length]) && name.endsWith(tail);
    const isSeries = files.length > 1 && names.filter(matches).length === files.length;
    if (isSeries)
      first.push({
        kind: 'data',
        path,
        name: `${head}*${tail}`,
        note: `series of ${files.length} files`,
      });
    (isSeries ? last : first).push(...files);
  }
  return [...first, ...last];
}

// `chosen` gets { path, kind }; a typed path has no kind. `extras` are further buttons.
export function chooseFile(title, kinds, chosen, extras = []) {
  const dialog = byId('files');
  const heading = element('h2');
  const list = element('div', { className: 'entries' });
  const typed = element('input', {
    type: 'text',
    id: 'typed-path',
    placeholder: 'A path, or a pattern such as step_*.vtu',
    spellcheck: false,
  });
  const choose = (entry) => {
    dialog.close();
    chosen(entry);
  };
  const entryButton = (entry) =>
    button(
      [
        element('span', { className: `kind ${entry.kind}` }, entry.kind),
        element('span', {}, entry.name),
        element(
          'span',
          { className: 'quiet' },
          entry.note ?? (entry.bytes == null ? '' : byteSize(entry.bytes)),
        ),
      ],
      () => (entry.kind === 'folder' ? enter(entry.path) : choose(entry)),
      { title: entry.name },
    );

  async function enter(folder) {
    try {
      const { path, parent, entries, complete } = await call('folder', { path: folder });
      const wanted = entries
        .filter(({ kind }) => kind === 'folder' || kinds.includes(kind))
        .sort(
          (a, b) =>
            (b.kind === 'folder') - (a.kind === 'folder') || collator.compare(a.name, b.name),
        );
      lastFolder = path;
      fill(heading, `${title} `, element('span', { className: 'quiet' }, path));
      fill(
        list,
        parent && entryButton({ kind: 'folder', name: '..', path: parent }),
        withSeries(
          wanted,
          entries.map(({ name }) => name),
        ).map(entryButton),
        wanted.length === 0 && quiet('Nothing here can be opened.'),
        !complete &&
          quiet('This folder has more files than are listed. Type the path of one below.'),
      );
    } catch (error) {
      lastFolder = null;
      fill(list, element('p', {}, describeError(error)));
    }
  }

  const openTyped = () => {
    const path = typed.value.trim();
    const isHere = path.startsWith('/') || !lastFolder || lastFolder === scene.folders[0];
    if (path) choose({ path: isHere ? path : `${lastFolder}/${path}` });
  };
  typed.onkeyup = ({ key }) => key === 'Enter' && openTyped();
  fill(
    dialog,
    element(
      'div',
      { className: 'bar' },
      heading,
      scene.folders.length > 1 &&
        select(scene.folders, lastFolder, enter, { ariaLabel: 'Served folder' }),
      button('Close', () => dialog.close()),
    ),
    list,
    element(
      'div',
      { className: 'bar' },
      typed,
      button('Open', openTyped, { id: 'open-typed', className: 'primary' }),
      extras,
    ),
  );
  dialog.showModal();
  enter(lastFolder ?? scene.folders[0]);
}
