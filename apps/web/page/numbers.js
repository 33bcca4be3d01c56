// Numbers as people read them.

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export function shortNumber(value, digits = 4) {
  const size = Math.abs(value);
  if (value === 0 || (size >= 1e-3 && size < 1e6)) {
    return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
  }
  return value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
}

export const counted = (count, noun) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const duration = (ms) =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export function byteSize(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${shortNumber(bytes / 1000 ** power, 3)} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

// The least and greatest finite values, moved apart if they are one.
export function spanOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  const margin = low < high ? 0 : Math.abs(low) / 2 || 1;
  return [low - margin, high + margin];
}

// About `count` round values within a span, as { value, text }.
export function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough / 1.4);
  const size = Math.max(Math.abs(low), Math.abs(high));
  const digits = clamp(Math.ceil(Math.log10(size / step)) + 1, 1, 15) || 1;
  const first = Math.ceil(low / step - 1e-9);
  const length = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 3 * count) || 0;
  return Array.from({ length }, (_, i) => (first + i) * step).map((value) => ({
    value,
    text: shortNumber(value, digits),
  }));
}
