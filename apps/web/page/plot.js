// A plot of one column of a result against another.

import { element, freshContext } from './dom.js';
import { shortNumber, spanOf, ticks } from './numbers.js';
import { isNumeric } from './result_table.js';
import { checkbox, quiet, select } from './widgets.js';

const margin = { top: 8, right: 18, bottom: 24 };

function padded([low, high]) {
  return [low - 0.03 * (high - low), high + 0.03 * (high - low)];
}

function logTicks(span, count) {
  const whole = ticks(span, count).filter(({ value }) => Number.isInteger(value));
  return (whole.length > 1 ? whole : ticks(span, count)).map(({ value }) => ({
    value,
    text: shortNumber(10 ** value, 3),
  }));
}

function draw(canvas, { x, y, joined, logarithmic }) {
  const { context, width, height } = freshContext(canvas);
  const ys = y.values.map((value) => (logarithmic && value !== null ? Math.log10(value) : value));
  const [xSpan, ySpan] = [x.values, ys].map((values) => padded(spanOf(values)));
  const yTicks = (logarithmic ? logTicks : ticks)(ySpan, Math.max(2, Math.round(height / 45)));
  const left = 20 + Math.max(0, ...yTicks.map(({ text }) => context.measureText(text).width));
  const [right, bottom] = [width - margin.right, height - margin.bottom];
  const xOf = (value) => left + ((right - left) * (value - xSpan[0])) / (xSpan[1] - xSpan[0]);
  const yOf = (value) =>
    bottom + ((margin.top - bottom) * (value - ySpan[0])) / (ySpan[1] - ySpan[0]);

  const rule = (box, text, place, textAlign) => {
    context.fillStyle = '#262c36';
    context.fillRect(...box.map(Math.round));
    Object.assign(context, { fillStyle: '#97a1b1', textAlign, textBaseline: 'middle' });
    context.fillText(text, ...place);
  };
  for (const { value, text } of yTicks)
    rule([left, yOf(value), right - left, 1], text, [left - 8, yOf(value)], 'right');
  for (const { value, text } of ticks(xSpan, Math.max(2, Math.round(width / 90)))) {
    rule(
      [xOf(value), margin.top, 1, bottom - margin.top],
      text,
      [xOf(value), bottom + 12],
      'center',
    );
  }

  Object.assign(context, {
    fillStyle: '#5aa5ffcc',
    strokeStyle: '#5aa5ff',
    lineWidth: 1.5,
    lineJoin: 'round',
  });
  const radius = ys.length > 2000 ? 1.1 : 2.5;
  let penIsDown = false;
  context.beginPath();
  ys.forEach((value, row) => {
    const isThere = Number.isFinite(value) && Number.isFinite(x.values[row]);
    const place = [xOf(x.values[row]), yOf(value)];
    if (isThere) context[joined && penIsDown ? 'lineTo' : 'moveTo'](...place);
    if (isThere && !joined) context.arc(...place, radius, 0, 2 * Math.PI);
    penIsDown = isThere;
  });
  if (joined) context.stroke();
  else context.fill();
}

export function resultPlot(columns) {
  const numeric = columns.filter(isNumeric);
  if (numeric.length === 0) return quiet('A plot needs a column of numbers.');
  const rowNumbers = { name: 'row number', values: numeric[0].values.map((_, row) => row + 1) };
  const [x, y] = numeric.length > 1 ? numeric : [rowNumbers, numeric[0]];
  const ascends =
    x.values.length > 1 && x.values.every((value, row) => row === 0 || value > x.values[row - 1]);
  const choice = { x, y, joined: ascends, logarithmic: false };
  const canvas = element('canvas', { id: 'plot', role: 'img', ariaLabel: 'Plot' });
  const choose = (name) => (value) => draw(canvas, Object.assign(choice, { [name]: value }));
  const named = (list) => list.map((column) => [column, column.name]);
  new ResizeObserver(() => canvas.isConnected && draw(canvas, choice)).observe(canvas);
  return element(
    'div',
    { className: 'plot' },
    element(
      'div',
      { className: 'toolbar' },
      select(named(numeric), y, choose('y'), { ariaLabel: 'Vertical axis' }),
      element('span', { className: 'quiet' }, 'against'),
      select(named([...numeric, rowNumbers]), x, choose('x'), { ariaLabel: 'Horizontal axis' }),
      element('span', { className: 'last' }),
      checkbox('Line', ascends, choose('joined')),
      checkbox('Log', false, choose('logarithmic')),
    ),
    canvas,
  );
}
