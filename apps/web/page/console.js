// The query console: an editor on the left, and the result on the right.

import { byId, download, element, fill } from './dom.js';
import { Editor } from './editor.js';
import { examples } from './examples.js';
import { describeError } from './messages.js';
import { counted, duration } from './numbers.js';
import { resultPlot } from './plot.js';
import { flatColumns, resultTable } from './result_table.js';
import { on } from './scene.js';
import { Lane } from './server.js';
import { button, makeMenu, quiet, segments } from './widgets.js';

const mostRows = 50_000;
const formats = {
  csv: 'Table',
  jsonl: 'JSON lines',
  npy: 'NumPy array',
  sqlite: 'SQLite',
  vtp: 'Paths or a surface',
  png: 'Picture',
};

const lane = new Lane('console');
const editor = new Editor(run);
const errorBox = element('div', { id: 'query-error', hidden: true, role: 'alert' });
const remarksBox = element('div', { id: 'query-remarks', hidden: true });
const status = element('span', { id: 'query-status', className: 'quiet' });
const progress = element('progress', { hidden: true });
const cancelButton = button('Cancel', () => lane.cancel(), { id: 'cancel', hidden: true });
const resultBox = element('div', { id: 'result', className: 'result' }, quiet('Rows appear here.'));
const views = element('div');
const result = { sql: null, columns: null, plan: null };
let view = 'table';
let busy = null;
let example = ''; // the text, as long as the user has not changed it

// Gives the answer, or null once its error is shown.
async function ask(name, request) {
  const work = (busy = lane.call(name, request));
  errorBox.hidden = true;
  editor.mark();
  progress.hidden = cancelButton.hidden = false;
  lane.showProgress(work, progress);
  try {
    return await work;
  } catch (error) {
    if (busy !== work) return null;
    status.textContent = error.cancelled ? 'Cancelled' : 'Failed';
    fill(errorBox, describeError(error));
    errorBox.hidden = Boolean(error.cancelled);
    if (editor.text === request.sql) editor.mark(error);
    return null;
  } finally {
    if (busy === work) progress.hidden = cancelButton.hidden = true;
  }
}

function showView(wanted) {
  view = wanted;
  const choose = (chosen) => (chosen === 'plan' && !result.plan ? explain() : showView(chosen));
  fill(
    views,
    segments(
      [
        ['table', 'Table'],
        ['plot', 'Plot'],
        ['plan', 'Plan'],
      ],
      view,
      choose,
      { id: 'result-views' },
    ),
  );
  const { columns, plan } = result;
  if (view === 'plan') fill(resultBox, element('pre', {}, plan));
  else if (!columns)
    fill(resultBox, quiet(result.sql === null ? 'Rows appear here.' : 'No statement gave rows.'));
  else fill(resultBox, view === 'plot' ? resultPlot(columns) : resultTable(columns));
  resultBox.scrollTo(0, 0);
}

const planIn = ({ results }) => results.flatMap(({ plan }) => plan ?? []).join('\n');

async function explain() {
  const answer = await ask('rows', { sql: editor.text, explain: true });
  if (!answer) return showView(view);
  result.plan = planIn(answer);
  showView('plan');
  result.plan = null;
}

async function run() {
  const sql = editor.text;
  const began = performance.now();
  status.textContent = 'Running…';
  const answer = await ask('rows', { sql, limit: mostRows });
  if (!answer) return;
  const table = answer.results.findLast(({ columns }) => columns);
  const kept = table?.columns[0]?.values.length;
  const size = table
    ? `${kept < table.rows ? `First ${kept.toLocaleString('en')} of ` : ''}${counted(table.rows, 'row')}`
    : 'Done';
  status.textContent = `${size} in ${duration(performance.now() - began)}`;
  fill(
    remarksBox,
    answer.warnings.map((line) => element('div', {}, line)),
    answer.notes.map((line) => element('div', { className: 'quiet' }, line)),
  );
  remarksBox.hidden = remarksBox.textContent === '';
  Object.assign(result, {
    sql,
    columns: table && flatColumns(table.columns),
    plan: planIn(answer),
  });
  showView(result.plan ? 'plan' : view === 'plan' ? 'table' : view);
}

// The query runs again, so that the file has every row.
async function downloadResult(extension) {
  const answer = await ask('download', { sql: result.sql, extension });
  if (answer) download(`result.${extension}`, answer.blob);
}

const menu = (id, title, items) =>
  makeMenu(
    element('details', { id, className: 'menu' }, element('summary', {}, title), element('div')),
    items,
  );

export function startConsole() {
  const showExample = (text) => (editor.text = example = text);
  const exampleMenu = menu('examples', 'Examples', () =>
    examples().map(([text, sql]) => ({
      text,
      choose() {
        showExample(sql);
        run();
      },
    })),
  );
  const downloadMenu = menu('downloads', 'Download', () => [
    ...Object.entries(formats).map(([extension, text]) => ({
      id: `download-${extension}`,
      text,
      detail: `.${extension}`,
      disabled: !result.columns,
      choose: () => downloadResult(extension),
    })),
    { text: 'Query', detail: '.sql', choose: () => download('query.sql', editor.text) },
  ]);
  fill(
    byId('console'),
    element(
      'div',
      {},
      element(
        'div',
        { className: 'toolbar' },
        button('Run', run, { id: 'run', className: 'primary', title: 'Ctrl+Enter' }),
        exampleMenu,
        element('span', { className: 'last' }),
        progress,
        cancelButton,
      ),
      editor.element,
      errorBox,
    ),
    element(
      'div',
      {},
      element('div', { className: 'toolbar' }, views, status, downloadMenu),
      resultBox,
      remarksBox,
    ),
  );
  showView('table');
  showExample(examples()[0][1]);
  on('data', () => editor.text === example && showExample(examples()[0][1]));
  on('query', (text) => (editor.text = text));
}
