// A result as a table, whose rows are added as they are scrolled to.

import { element } from './dom.js';
import { shortNumber } from './numbers.js';

const rowsAtOnce = 100;

export const isNumeric = ({ type }) => type === 'INTEGER' || type === 'REAL';

// A VEC3 becomes three columns, with the names that they have in a CSV file.
export const flatColumns = (columns) =>
  columns.flatMap((column) =>
    column.type !== 'VEC3'
      ? [column]
      : [...'xyz'].map((axis, i) => ({
          name: column.name === 'point' ? axis : `${column.name}_${axis}`,
          type: 'REAL',
          values: column.values.map((vector) => vector?.[i] ?? null),
        })),
  );

function cell(column, value) {
  const className = isNumeric(column) ? 'numeric' : '';
  if (value === null) return element('td', { className: `${className} quiet` }, 'NULL');
  if (column.type === 'IMAGE')
    return element('td', {}, element('img', { src: value, alt: column.name }));
  const isReal = column.type === 'REAL' && typeof value === 'number';
  return element('td', { className, title: value }, isReal ? shortNumber(value, 7) : String(value));
}

export function resultTable(columns) {
  const count = columns[0]?.values.length ?? 0;
  const body = element('tbody');
  const watcher = new IntersectionObserver(([last]) => last.isIntersecting && addRows());
  function addRows() {
    watcher.disconnect();
    const first = body.children.length;
    for (let row = first; row < Math.min(count, first + rowsAtOnce); ++row) {
      body.append(
        element(
          'tr',
          {},
          columns.map((column) => cell(column, column.values[row])),
        ),
      );
    }
    if (body.children.length < count) watcher.observe(body.children[body.children.length - 20]);
  }
  addRows();
  const heading = (column) =>
    element(
      'th',
      { className: isNumeric(column) ? 'numeric' : '', title: column.type },
      column.name,
    );
  return element('table', {}, element('thead', {}, element('tr', {}, columns.map(heading))), body);
}
