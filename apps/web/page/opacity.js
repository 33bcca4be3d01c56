// An opacity curve is a list of { value, opacity } knots by ascending value. It is linear between
// them and constant beyond them, and two knots at one value make a jump. A visSpec has intervals.

// Just below the value if `side` is negative, and else just above it.
function opacityBeside(intervals, value, side) {
  const interval = intervals.findLast(({ from, to }) =>
    side < 0 ? from < value && value <= to : from <= value && value < to,
  );
  if (!interval) return 0;
  const { from, to, opacity, opacityTo } = interval;
  return opacity === opacityTo
    ? opacity
    : opacity + ((opacityTo - opacity) * (value - from)) / (to - from);
}

// `scale` places the knots of a curve that is the same everywhere.
export function curveOf(intervals, scale) {
  const ends = [...new Set(intervals.flatMap(({ from, to }) => [from, to]))].filter(
    Number.isFinite,
  );
  return (ends.length > 0 ? ends : [...scale])
    .sort((a, b) => a - b)
    .flatMap((value) => {
      const [below, above] = [-1, 1].map((side) => opacityBeside(intervals, value, side));
      return (Math.abs(below - above) < 1e-12 ? [above] : [below, above]).map((opacity) => ({
        value,
        opacity,
      }));
    });
}

export function intervalsOf(curve) {
  const knots = [{ ...curve[0], value: -Infinity }, ...curve, { ...curve.at(-1), value: Infinity }];
  const intervals = knots
    .slice(1)
    .map((to, i) => ({
      from: knots[i].value,
      to: to.value,
      opacity: knots[i].opacity,
      opacityTo: to.opacity,
    }))
    .filter(({ from, to, opacity, opacityTo }) => from < to && opacity + opacityTo > 0);
  // With no interval at all, a visSpec would get the default ones.
  return intervals.length > 0
    ? intervals
    : [{ from: -Infinity, to: Infinity, opacity: 0, opacityTo: 0 }];
}

export function opacityAt(curve, value) {
  const next = curve.findIndex((knot) => knot.value > value);
  if (next <= 0) return curve.at(next).opacity;
  const [from, to] = [curve[next - 1], curve[next]];
  return (
    from.opacity + ((to.opacity - from.opacity) * (value - from.value)) / (to.value - from.value)
  );
}

// As if each layer were `factor` times as thick.
export const thickened = (curve, factor) =>
  curve.map(({ value, opacity }) => ({
    value,
    opacity: 1 - (1 - Math.min(opacity, 0.999)) ** factor,
  }));
