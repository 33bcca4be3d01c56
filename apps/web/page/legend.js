// A colour bar with its title and ticks.

import { colorAt, hexOfRgb } from './colors.js';
import { ticks } from './numbers.js';

const barWidth = 12;
const longestTitle = 22;

// Draws with its lower right corner at a point, in the context's colour. Returns its width.
export function drawLegend(context, { title, stops, span }, right, bottom, height) {
  const [low, high] = span;
  const marks = ticks(span, Math.max(2, Math.round(height / 42)));
  const name = title.length > longestTitle ? `${title.slice(0, longestTitle - 1)}…` : title;
  const widthOf = (text) => context.measureText(text).width;
  const width = Math.max(widthOf(name), ...marks.map(({ text }) => barWidth + 8 + widthOf(text)));
  const left = Math.round(right - width);

  context.save();
  context.textBaseline = 'middle';
  context.fillText(name, left, bottom - height - 16);
  for (const { value, text } of marks) {
    const y = Math.round(bottom - (height * (value - low)) / (high - low));
    context.fillRect(left + barWidth, Math.min(y, bottom - 1), 4, 1);
    context.fillText(text, left + barWidth + 8, y);
  }
  const gradient = context.createLinearGradient(0, bottom, 0, bottom - height);
  for (let i = 0; i <= 64; ++i)
    gradient.addColorStop(i / 64, hexOfRgb(colorAt(stops, low + ((high - low) * i) / 64)));
  context.fillStyle = gradient;
  context.fillRect(left, bottom - height, barWidth, height);
  context.restore();
  return width;
}
