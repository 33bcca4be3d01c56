// Builds elements. Children that are strings become text nodes, so no name or value from a file is
// ever read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

// Replaces the children. Lists are flattened, and false and null are left out.
export function fill(parent, ...children) {
  const shown = children.flat(Infinity).filter((child) => child !== false && child != null);
  parent.replaceChildren(...shown);
}

// Calls `move` for each motion of the pointer that `start` pressed, and `end` on its release.
export function followPointer(target, start, move, end = () => {}) {
  const listening = new AbortController();
  const listen = (name, handle) =>
    target.addEventListener(name, (event) => event.pointerId === start.pointerId && handle(event), {
      signal: listening.signal,
    });
  target.setPointerCapture(start.pointerId);
  listen('pointermove', move);
  for (const name of ['pointerup', 'pointercancel']) {
    listen(name, (event) => {
      listening.abort();
      end(event);
    });
  }
}

// Clears a canvas and gives it a pixel for each of the screen's. Drawing is in CSS pixels.
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixels = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1])
    [canvas.width, canvas.height] = pixels;
  const context = canvas.getContext('2d');
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '12px system-ui, sans-serif';
  return { context, width, height };
}

export function download(name, contents) {
  const href = URL.createObjectURL(new Blob([contents]));
  element('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
