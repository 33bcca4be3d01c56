// A complete visSpec, as the server spells it out. It stays an XML document, so that what the page
// has no control for is saved as it came.

import { Camera } from './camera.js';

// The document is never shown, so none of its markup can run.
const xmlPolicy = globalThis.trustedTypes?.createPolicy('visspec', { createHTML: (text) => text });

const numbersOf = (node, name) =>
  node
    ?.getAttribute(name)
    ?.trim()
    .split(/[\s,]+/)
    .map(Number) ?? null;
const numberOf = (node, name) => numbersOf(node, name)?.[0] ?? null;

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, Array.isArray(value) ? value.join(' ') : value);
  }
}

function indented(node, margin = '') {
  const tag = new XMLSerializer().serializeToString(node.cloneNode(false));
  if (node.children.length === 0) return `${margin}${tag}\n`;
  const inner = [...node.children].map((child) => indented(child, `${margin}  `)).join('');
  return `${margin}${tag.slice(0, -2)}>\n${inner}${margin}</${node.tagName}>\n`;
}

// The schema fixes the order of these.
const raycastingOrder = ['scale', 'color_scheme', 'interval_range', 'clip', 'isosurface', 'paths'];

export class VisSpec {
  #root;

  constructor(text) {
    this.#root = new DOMParser().parseFromString(
      xmlPolicy?.createHTML(text) ?? text,
      'text/xml',
    ).documentElement;
  }

  #all(tag) {
    return [...this.#root.getElementsByTagName(tag)];
  }

  #one(tag) {
    return this.#all(tag)[0];
  }

  #replaceAll(parentTag, tag, list) {
    const parent = this.#one(parentTag);
    for (const old of this.#all(tag)) old.remove();
    const rank = (name) => raycastingOrder.indexOf(name);
    const next = [...parent.children].find((child) => rank(child.tagName) >= rank(tag));
    for (const attributes of list) {
      const node = parent.insertBefore(this.#root.ownerDocument.createElement(tag), next ?? null);
      setAttributes(node, attributes);
    }
  }

  // `coarseness` multiplies the step along each ray.
  text({ camera, width, height, background, coarseness = 1, pathStyle = null }) {
    const copy = new VisSpec(indented(this.#root));
    setAttributes(copy.#one('viewport_transform'), { width, height, background });
    const parallel = camera.viewHeight !== null;
    copy.#replaceAll('viewport_transform', 'camera', [
      {
        position: camera.position,
        look_at: camera.lookAt,
        up: camera.up,
        fov: parallel ? null : camera.fov,
        projection: parallel ? 'orthographic' : null,
        view_height: camera.viewHeight,
      },
    ]);
    if (pathStyle) copy.#replaceAll('raycasting', 'paths', [pathStyle]);
    copy.step = Math.min(100, this.step * coarseness);
    return indented(copy.#root);
  }

  get field() {
    return this.#one('data_specific')?.getAttribute('field');
  }

  get cameraCount() {
    return this.#all('camera').length;
  }

  get camera() {
    const node = this.#one('camera');
    return new Camera({
      position: numbersOf(node, 'position'),
      lookAt: numbersOf(node, 'look_at'),
      up: numbersOf(node, 'up'),
      fov: numberOf(node, 'fov') ?? undefined,
      viewHeight: numberOf(node, 'view_height'),
    });
  }

  get background() {
    return numbersOf(this.#one('viewport_transform'), 'background') ?? [0, 0, 0];
  }

  get step() {
    return numberOf(this.#one('raycasting'), 'step');
  }

  set step(step) {
    setAttributes(this.#one('raycasting'), { step });
  }

  // Of <raycasting>: "mode" or "interpolation".
  option(name) {
    return this.#one('raycasting').getAttribute(name);
  }

  setOption(name, value) {
    setAttributes(this.#one('raycasting'), { [name]: value });
  }

  get scale() {
    return ['min', 'max'].map((end) => numberOf(this.#one('scale'), end));
  }

  set scale([min, max]) {
    this.#replaceAll('raycasting', 'scale', [{ min, max }]);
  }

  get colors() {
    return this.#all('stop').map((stop) => ({
      value: numberOf(stop, 'value'),
      rgb: numbersOf(stop, 'rgb'),
    }));
  }

  set colors(stops) {
    this.#replaceAll('raycasting', 'color_scheme', [{}]);
    this.#replaceAll('color_scheme', 'stop', stops);
  }

  // { from, to, opacity, opacityTo }, where an end may be infinite.
  get intervals() {
    return this.#all('interval_range').map((node) => ({
      from: numberOf(node, 'from') ?? -Infinity,
      to: numberOf(node, 'to') ?? Infinity,
      opacity: numberOf(node, 'opacity'),
      opacityTo: numberOf(node, 'opacity_to') ?? numberOf(node, 'opacity'),
    }));
  }

  set intervals(intervals) {
    this.#replaceAll(
      'raycasting',
      'interval_range',
      intervals.map(({ from, to, opacity, opacityTo }) => ({
        from: Number.isFinite(from) ? from : null,
        to: Number.isFinite(to) ? to : null,
        opacity,
        opacity_to: opacityTo === opacity ? null : opacityTo,
      })),
    );
  }

  get surfaces() {
    return this.#all('isosurface').map((node) => ({
      value: numberOf(node, 'value'),
      rgb: numbersOf(node, 'rgb'),
      opacity: numberOf(node, 'opacity') ?? 1,
    }));
  }

  set surfaces(surfaces) {
    this.#replaceAll('raycasting', 'isosurface', surfaces);
  }

  get clips() {
    return this.#all('clip').map((node) => ({
      point: numbersOf(node, 'point'),
      normal: numbersOf(node, 'normal'),
    }));
  }

  set clips(clips) {
    this.#replaceAll('raycasting', 'clip', clips);
  }

  // The attributes of <lighting>, and its `lights`; null if the picture is unlit.
  get lighting() {
    const attributesOf = (node) =>
      Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value]));
    const node = this.#one('lighting');
    return node ? { ...attributesOf(node), lights: this.#all('light').map(attributesOf) } : null;
  }

  set lighting(lighting) {
    const { lights = [], ...attributes } = lighting ?? {};
    this.#replaceAll('viewing_parameters', 'lighting', lighting ? [attributes] : []);
    if (lighting) this.#replaceAll('lighting', 'light', lights);
  }
}
