// The opacity curve and the colour stops, over the histogram.

import { colorAt, hexOfRgb } from './colors.js';
import { element, fill, followPointer, svgElement } from './dom.js';
import { clamp, spanOf, ticks } from './numbers.js';
import { curveOf, intervalsOf, opacityAt } from './opacity.js';
import { button, colorInput, numberInput, quiet, row } from './widgets.js';

const width = 300;
const plotHeight = 124;
const barTop = plotHeight + 7;
const barBottom = barTop + 12;
const height = barBottom + 28;

// Useful opacities run from a thousandth to one, so the axis is their cube root.
const yOf = (opacity) => plotHeight * (1 - Math.cbrt(opacity));
const opacityOfY = (y) => clamp(1 - y / plotHeight, 0, 1) ** 3;

export class TransferEditor {
  #svg = svgElement('svg', {
    class: 'transfer',
    viewBox: `0 0 ${width} ${height}`,
    tabindex: 0,
    id: 'transfer',
  });
  #details = element('div');
  #chosen = null; // a knot or a stop
  #spec;
  #histogram;
  #changed;
  #curve;
  #stops;
  #span;

  // `changed` is told whether a drag goes on.
  constructor(spec, histogram, changed) {
    [this.#spec, this.#histogram, this.#changed] = [spec, histogram, changed];
    this.elements = [this.#svg, this.#details];
    this.#svg.onpointerdown = (event) => this.#press(event);
    this.#svg.oncontextmenu = (event) => event.preventDefault();
    this.#svg.onkeydown = ({ key }) => {
      if (key === 'Delete' || key === 'Backspace') this.#remove();
    };
    this.reload();
  }

  // After the visSpec was changed from elsewhere.
  reload() {
    const spec = this.#spec;
    // A projection of the maximum has colours, but no opacities.
    this.#curve = spec.option('mode') === 'maximum' ? [] : curveOf(spec.intervals, spec.scale);
    this.#stops = spec.colors;
    this.#span = spanOf([...this.#histogram.span, ...spec.scale]);
    this.#chosen = null;
    this.#draw();
    this.#showDetails();
  }

  #xOf(value) {
    const [low, high] = this.#span;
    return (width * (value - low)) / (high - low);
  }

  #valueOf(x) {
    const [low, high] = this.#span;
    return low + (high - low) * clamp(x / width, 0, 1);
  }

  #listOf(point) {
    return point.rgb ? this.#stops : this.#curve;
  }

  #placeOf({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
  }

  #add({ x, y }) {
    const value = this.#valueOf(x);
    const point =
      y > barTop - 2 || this.#curve.length === 0
        ? { value, rgb: colorAt(this.#stops, value) }
        : { value, opacity: opacityOfY(y) };
    const list = this.#listOf(point);
    list.splice(list.findLastIndex((other) => other.value <= value) + 1, 0, point);
    this.#store(point, true);
    return point;
  }

  #press(start) {
    const place = this.#placeOf(start);
    const known = start.target.point;
    if (!known && (start.button !== 0 || place.y > barBottom)) return;
    const point = (this.#chosen = known ?? this.#add(place));
    if (start.button !== 0) return this.#remove();
    this.#draw();
    this.#showDetails();
    followPointer(this.#svg, start, (event) => {
      const { x, y } = this.#placeOf(event);
      if (!point.rgb) point.opacity = opacityOfY(y);
      this.#move(point, this.#valueOf(x), true);
      this.#showDetails();
    });
  }

  // A point stays between its neighbours.
  #move(point, value, goesOn) {
    const list = this.#listOf(point);
    const at = list.indexOf(point);
    point.value = clamp(value, list[at - 1]?.value ?? -Infinity, list[at + 1]?.value ?? Infinity);
    this.#store(point, goesOn);
  }

  #remove() {
    const point = this.#chosen;
    const list = point && this.#listOf(point);
    if (!list || list.length <= 2) return;
    list.splice(list.indexOf(point), 1);
    this.#chosen = null;
    this.#store(point, false);
    this.#showDetails();
  }

  #store(point, goesOn) {
    if (point.rgb) this.#spec.colors = this.#stops;
    else this.#spec.intervals = intervalsOf(this.#curve);
    this.#draw();
    this.#changed(goesOn);
  }

  #showDetails() {
    const point = this.#chosen;
    if (!point) {
      const hint = quiet('Drag a point or a colour, or click to add one.');
      hint.style.lineHeight = '26px';
      return fill(this.#details, hint);
    }
    const edit = (name, goesOn) => (value) => {
      point[name] = value;
      this.#store(point, goesOn);
    };
    fill(
      this.#details,
      row(
        point.rgb ? 'Colour at' : 'Point at',
        numberInput(point.value, (value) => this.#move(point, value, false), { title: 'Value' }),
        point.rgb
          ? colorInput(point.rgb, edit('rgb', true))
          : numberInput(Number(point.opacity.toPrecision(3)), edit('opacity', false), {
              title: 'Opacity',
              accepts: (own) => own >= 0 && own <= 1,
            }),
        button('Remove', () => this.#remove(), {
          className: 'own',
          disabled: this.#listOf(point).length <= 2,
        }),
      ),
    );
  }

  #histogramPath() {
    const {
      counts,
      span: [low, high],
    } = this.#histogram;
    const tallest = Math.log1p(Math.max(1, ...counts));
    const xOfBin = (bin) => this.#xOf(low + ((high - low) * bin) / counts.length);
    const tops = counts.map(
      (count, bin) =>
        `V${plotHeight * (1 - (0.95 * Math.log1p(count)) / tallest)}H${xOfBin(bin + 1)}`,
    );
    return `M${xOfBin(0)} ${plotHeight}${tops.join('')}V${plotHeight}Z`;
  }

  // Sampled, because the axis bends each straight piece.
  #curvePoints() {
    if (this.#curve.length === 0) return '';
    const samples = Array.from({ length: width / 2 + 1 }, (_, i) => this.#valueOf(2 * i)).map(
      (value) => ({ value, opacity: opacityAt(this.#curve, value) }),
    );
    return [...this.#curve.filter((knot) => this.#isInView(knot)), ...samples]
      .sort((a, b) => a.value - b.value)
      .map(({ value, opacity }) => `${this.#xOf(value)},${yOf(opacity)}`)
      .join(' ');
  }

  #isInView({ value }) {
    return Math.abs(this.#xOf(value) - width / 2) <= width / 2 + 0.5;
  }

  #handle(tag, kind, point, attributes) {
    const made = svgElement(tag, {
      class: `${kind} ${point === this.#chosen ? 'chosen' : ''}`,
      ...attributes,
    });
    return this.#isInView(point) && Object.assign(made, { point });
  }

  #draw() {
    const shade = (_, i) =>
      svgElement('stop', {
        offset: i / 100,
        'stop-color': hexOfRgb(colorAt(this.#stops, this.#valueOf((width * i) / 100))),
      });
    const curve = this.#curvePoints();
    const fillsWithColors = { fill: 'url(#transfer-colors)' };
    fill(
      this.#svg,
      svgElement(
        'linearGradient',
        { id: 'transfer-colors', gradientUnits: 'userSpaceOnUse', x2: width },
        Array.from({ length: 101 }, shade),
      ),
      svgElement('rect', { class: 'ground', width, height: plotHeight }),
      svgElement('path', { class: 'histogram', d: this.#histogramPath() }),
      svgElement('polygon', {
        class: 'area',
        points: `0,${plotHeight} ${curve} ${width},${plotHeight}`,
        ...fillsWithColors,
      }),
      svgElement('polyline', { class: 'curve', points: curve }),
      this.#spec.surfaces
        .filter((surface) => this.#isInView(surface))
        .map(({ value }) =>
          svgElement('path', { class: 'level', d: `M${this.#xOf(value)} 0V${plotHeight}` }),
        ),
      svgElement('rect', {
        class: 'bar',
        y: barTop,
        width,
        height: barBottom - barTop,
        ...fillsWithColors,
      }),
      ticks(this.#span, 5).map(({ value, text }) =>
        svgElement(
          'text',
          { x: clamp(this.#xOf(value), 3 * text.length, width - 3 * text.length), y: height - 3 },
          text,
        ),
      ),
      this.#stops.map((stop) =>
        this.#handle('path', 'stop', stop, {
          d: `M${this.#xOf(stop.value)} ${barBottom - 1}l5 6v6h-10v-6z`,
          fill: hexOfRgb(stop.rgb),
        }),
      ),
      this.#curve.map((knot) =>
        this.#handle('circle', 'knot', knot, {
          cx: this.#xOf(knot.value),
          cy: yOf(knot.opacity),
          r: 4.5,
        }),
      ),
    );
  }
}
